#pragma once

#include <boost/container/small_vector.hpp>

#include <bursar/service.hpp>

#include "actors/context.hpp"
#include "persistence/gate.hpp"

namespace bursar::actors {

/// How many unfinished calls name an account.
using call_count = std::shared_ptr<std::atomic<std::size_t>>;

/// A request on its way through the engine. It is answered exactly once: by its account, by its deadline or,
/// if it is dropped with a mailbox, by its destructor.
class call : public persistence::gate {
 public:
  /// Takes over one of `context::pending`.
  call(context_ptr, bursar::request, service::callback);
  call(const call&) = delete;
  call& operator=(const call&) = delete;
  ~call();

  [[nodiscard]] const bursar::request& request() const { return request_; }
  [[nodiscard]] instant deadline() const;
  /// Whether so little time is left that it would only hold up its batch.
  [[nodiscard]] bool is_nearly_late(instant now) const;

  // For whichever actor has the call.

  /// Counts it against an account until it is finished.
  void occupy(call_count);
  void finish(result);
  /// Finishes with `unavailable`, or with `unknown` if it may have been committed.
  void fail(error_code, std::string_view message);

  /// For the router, while another actor has the call. Answers like `fail`, unless it has been answered.
  /// True if the answer was `unknown`, which it also is for a `twin_in_doubt`.
  bool give_up(error_code, std::string_view message, bool twin_in_doubt = false);

 private:
  void vacate();
  void answer(result);

  context_ptr context_;
  bursar::request request_;
  service::callback done_;
  instant arrived_;
  boost::container::small_vector<call_count, 1> counts_;
  bool vacated_ = false;
};

using call_ptr = std::shared_ptr<call>;

/// Counts the result, and runs the caller's callback, whatever that throws.
void deliver(context&, const request&, const service::callback&, result) noexcept;

}  // namespace bursar::actors
