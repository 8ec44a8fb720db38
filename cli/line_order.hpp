#pragma once

#include <unordered_map>

#include <bursar/service.hpp>

#include "actors/failure_order.hpp"
#include "economy/request/requests.hpp"

namespace bursar::cli {

/// Keeps each account's lines behind one of them that has failed, so that none is refused for lack of it.
class line_order {
 public:
  enum class rule {
    none,
    /// For a file: running it again gives each account its lines in order.
    until_the_end,
    /// For a pipe, whose writer may be reading the results.
    until_resent
  };

  struct turn {
    actors::sender from;
    /// Of a write under `until_resent`.
    std::string identity{};
    bool is_resend = false;
    /// Whether all that was sent before must be answered first, since it could overtake the resend.
    bool must_wait = false;
  };

  explicit line_order(rule chosen) : rule_(chosen) {}

  turn turn_of(const request& asked) {
    turn next{{.order = rule_ == rule::none ? nullptr : failures_, .paces_itself = true}};
    if (rule_ != rule::until_resent) return next;
    if (economy::may_store(asked)) next.identity = economy::resend_identity(asked);
    const std::scoped_lock lock{mutex_};
    const auto earlier = failed_.extract(next.identity);
    next.is_resend = !earlier.empty();
    // A resend takes its old place, ahead of what failed behind it.
    next.from.request_id = next.is_resend ? earlier.mapped() : ++last_id_;
    next.must_wait = std::exchange(previous_id_, next.from.request_id) >= next.from.request_id;
    return next;
  }

  /// Just before the request is sent, with the callback that this returns. The order must outlive that call.
  service::callback begin(const turn& next, service::callback done) {
    if (rule_ != rule::until_resent) return done;
    const auto id = next.from.request_id;
    if (next.is_resend) failures_->reopen(id);
    return [this, id, identity = next.identity, done = std::move(done)](result reply) {
      if (economy::has_failed(reply)) note_failure(id, identity);
      done(std::move(reply));
    };
  }

 private:
  void note_failure(std::uint64_t id, const std::string& identity) {
    // Nothing is refused for lack of a read.
    if (identity.empty()) return failures_->release(id);
    const std::scoped_lock lock{mutex_};
    if (failed_.size() >= actors::failure_order::max_blocks) return;
    // Of two copies, the earlier stands for both.
    const auto [known, is_new] = failed_.try_emplace(identity, id);
    if (!is_new) failures_->release(std::max(id, std::exchange(known->second, std::min(id, known->second))));
  }

  rule rule_;
  std::shared_ptr<actors::failure_order> failures_ = std::make_shared<actors::failure_order>();
  std::uint64_t last_id_ = 0;
  /// Of the line before.
  std::uint64_t previous_id_ = 0;
  std::mutex mutex_;
  /// The id of each failed write that has yet to be resent, up to the bound on blocks.
  std::unordered_map<std::string, std::uint64_t> failed_;
};

}  // namespace bursar::cli
