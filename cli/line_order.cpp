#include "cli/line_order.hpp"

#include "economy/request/requests.hpp"

namespace bursar::cli {

line_order::turn line_order::turn_of(const request& asked) {
  turn next{{.order = rule_ == rule::none ? nullptr : failures_, .paces_itself = true}};
  if (rule_ != rule::until_resent) return next;
  if (economy::is_write(asked)) next.identity = asked.account + '\n' + economy::unique_key(asked);
  // A periodic one has neither a key nor a source.
  if (const auto* claim = std::get_if<reward>(&asked.op)) next.identity += '\n' + claim->reward;
  const std::scoped_lock lock{mutex_};
  const auto earlier = failed_.extract(next.identity);
  next.is_resend = !earlier.empty();
  // A resend takes its old place, ahead of what failed behind it.
  next.from.request_id = next.is_resend ? earlier.mapped() : ++last_id_;
  next.must_wait = std::exchange(previous_id_, next.from.request_id) >= next.from.request_id;
  return next;
}

service::callback line_order::begin(const turn& next, service::callback done) {
  if (rule_ != rule::until_resent) return done;
  const auto id = next.from.request_id;
  if (next.is_resend) failures_->reopen(id);
  return [this, id, identity = next.identity, done = std::move(done)](result reply) {
    if (economy::has_failed(reply)) note_failure(id, identity);
    done(std::move(reply));
  };
}

void line_order::note_failure(std::uint64_t id, const std::string& identity) {
  // Nothing is refused for lack of a read.
  if (identity.empty()) return failures_->release(id);
  const std::scoped_lock lock{mutex_};
  if (failed_.size() >= actors::failure_order::max_blocks) return;
  // Of two copies, the earlier stands for both.
  const auto [known, is_new] = failed_.try_emplace(identity, id);
  if (!is_new) failures_->release(std::max(id, std::exchange(known->second, std::min(id, known->second))));
}

}  // namespace bursar::cli
