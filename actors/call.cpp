#include "actors/call.hpp"

namespace bursar::actors {

call::call(context_ptr shared, bursar::request asked, service::callback done)
    : context_(std::move(shared)),
      request_(std::move(asked)),
      done_(std::move(done)),
      arrived_(context_->now()) {}

call::~call() {
  fail(error_code::stopping, "the engine is stopping");
}

instant call::deadline() const {
  // A timer fires a little late, and the answer is due by the deadline.
  const auto allowed = context_->settings.deadline;
  return arrived_ + allowed - std::min(allowed / 20, std::chrono::milliseconds{50});
}

bool call::is_nearly_late(instant now) const {
  return now - arrived_ > context_->settings.deadline * 9 / 10;
}

void call::occupy(call_count count) {
  ++*count;
  counts_.push_back(std::move(count));
}

void call::vacate() {
  if (std::exchange(vacated_, true)) return;
  for (const auto& count : counts_) --*count;
  --context_->pending;
}

void call::finish(result reply) {
  // First, so that a callback that submits the next request finds room.
  vacate();
  if (close() != closing::too_late) answer(std::move(reply));
}

void call::answer(result reply) {
  context_->instruments.request_seconds.Observe(
      std::chrono::duration<double>{context_->now() - arrived_}.count());
  deliver(*context_, request_, std::exchange(done_, {}), std::move(reply));
}

void call::fail(error_code error, std::string_view message) {
  vacate();
  give_up(error, message);
}

bool call::give_up(error_code error, std::string_view message, bool twin_in_doubt) {
  const auto closed = close();
  if (closed == closing::too_late) return false;
  const bool in_doubt = (closed == closing::may_land || twin_in_doubt) && economy::is_write(request_);
  answer(in_doubt ? economy::reply_to(request_, error_code::in_doubt,
                                      "the commit is in doubt: send the same request again")
                  : economy::reply_to(request_, error, std::string{message}));
  return in_doubt;
}

void deliver(context& shared, const request& asked, const service::callback& done, result reply) noexcept {
  try {
    shared.instruments.count_result(asked.op.index(), reply);
    if (done) done(std::move(reply));
  } catch (const std::exception& cause) {
    shared.log.write(log_level::error, "callback", std::string{"a callback threw: "} + cause.what());
  } catch (...) {
    shared.log.write(log_level::error, "callback", "a callback threw");
  }
}

}  // namespace bursar::actors
