#include "actors/call.hpp"

namespace bursar::actors {

call::call(context_ptr shared, bursar::request&& asked, service::callback done, actors::sender from)
    : context_(std::move(shared)),
      request_(std::move(asked)),
      other_parties_(economy::other_parties(request_)),
      done_(std::move(done)),
      sender_(std::move(from)),
      arrived_(context_->now()) {
  const auto catalog = context_->catalogs.latest();
  work_ = economy::work_of(request_, catalog->terms);
  weight_ = std::max(work_, economy::weight(request_, {.shop = catalog->terms.index.shop_size}));
}

call::~call() {
  if (pending_) fail(error_code::stopping, "the engine is stopping");
}

bool call::names(std::string_view account) const {
  return account == request_.account || std::ranges::binary_search(other_parties_, account, std::less{});
}

instant call::deadline() const {
  // A timer fires a little late, and the answer is due by the deadline.
  const auto allowed = context_->settings.deadline;
  return arrived_ + allowed - std::min(allowed / 20, std::chrono::milliseconds{50});
}

bool call::is_nearly_late(instant now) const {
  return now - arrived_ > context_->settings.deadline * 9 / 10;
}

bool call::enter() {
  auto turned_away = context_->admission.enter(*this);
  pending_ = !turned_away;
  if (turned_away) deliver(*context_, request_, std::exchange(done_, {}), std::move(*turned_away));
  return pending_;
}

void call::leave() {
  if (std::exchange(pending_, false)) context_->admission.leave(*this);
}

void call::finish(result&& reply) {
  const auto now = context_->now();
  const bool is_first = context_->admission.complete(*this, reply.replayed, now);
  // Before the answer, so that a callback that submits the next request finds room.
  leave();
  if (is_first) answer(std::move(reply), now);
}

void call::answer(result&& reply, instant now) {
  context_->instruments.request_seconds.Observe(std::chrono::duration<double>{now - arrived_}.count());
  deliver(*context_, request_, std::exchange(done_, {}), std::move(reply));
}

bool call::fail_if_barred(const result& reply) {
  if (!context_->admission.bars(*this, reply)) return false;
  fail(error_code::database, failure_order::failure_behind(request_, error_code::database).message, "");
  return true;
}

void call::fail(error_code error, std::string_view message, culprit cause) {
  auto ended = context_->admission.fail(*this, error, message, cause);
  leave();
  answer_all(std::move(ended));
}

void call::give_up(error_code error, std::string_view message) {
  answer_all(context_->admission.fail(*this, error, message));
}

void call::answer_all(admission::failures ended) {
  for (auto& each : ended) each.failed->answer(std::move(each.reply), each.failed->context_->now());
}

void deliver(context& shared, const request& asked, const service::callback& done, result&& reply) noexcept {
  try {
    if (!asked.dry_run) shared.instruments.count_result(asked.op.index(), reply);
    if (done) done(std::move(reply));
  } catch (const std::exception& cause) {
    shared.log.write(log_level::error, "callback", std::string{"a callback threw: "} + cause.what());
  } catch (...) {
    shared.log.write(log_level::error, "callback", "a callback threw");
  }
}

}  // namespace bursar::actors
