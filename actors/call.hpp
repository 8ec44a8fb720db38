#pragma once

#include <bursar/service.hpp>

#include "actors/context.hpp"
#include "actors/failure_order.hpp"
#include "economy/work.hpp"
#include "persistence/jobs/gate.hpp"

namespace bursar::actors {

enum class call_number : std::uint64_t {};

/// A request on its way through the engine. It is answered exactly once: by its account, by its deadline,
/// with a failed call before it or, if it is dropped with a mailbox, by its destructor.
class call : public persistence::gate, public std::enable_shared_from_this<call> {
 public:
  call(context_ptr, bursar::request&&, service::callback, actors::sender);
  call(const call&) = delete;
  call& operator=(const call&) = delete;
  ~call();

  [[nodiscard]] const bursar::request& request() const { return request_; }
  void for_each_account(const auto& visit) const {
    visit(request_.account);
    for (const auto& other : other_parties_) visit(other);
  }
  [[nodiscard]] bool names(std::string_view account) const;
  [[nodiscard]] const actors::sender& sender() const { return sender_; }
  /// See `work_of`.
  [[nodiscard]] std::size_t work() const { return work_; }
  /// That or, for a read, the size of its result, as far as it shows without the account.
  [[nodiscard]] std::size_t weight() const { return weight_; }
  [[nodiscard]] instant arrived() const { return arrived_; }
  [[nodiscard]] instant deadline() const;
  /// Whether so little time is left that it would only delay its group.
  [[nodiscard]] bool is_nearly_late(instant now) const;
  admission::place& place() { return place_; }
  [[nodiscard]] const admission::place& place() const { return place_; }

  /// Its place in the one order in which all accounts take their calls. The router sets it.
  call_number number{};

  /// False if it was turned away, and so answered.
  bool enter();

  // For whichever actor has the call.

  void finish(result&&);
  /// Finishes with `unavailable`, or with `unknown` if it may have been committed. So do the calls behind it,
  /// as `admission::fail` says.
  void fail(error_code, std::string_view message, culprit = {});
  /// Fails, if an earlier failure bars this result. Says whether it did.
  bool fail_if_barred(const result&);

  /// For an actor that doesn't have the call. Answers like `fail`.
  void give_up(error_code, std::string_view message);

 private:
  void leave();
  void answer(result&&, instant now);
  static void answer_all(admission::failures);

  context_ptr context_;
  bursar::request request_;
  /// In ascending order.
  std::vector<std::string> other_parties_;
  service::callback done_;
  actors::sender sender_;
  std::size_t work_ = 0;
  std::size_t weight_ = 0;
  instant arrived_;
  admission::place place_;
  bool pending_ = false;
};

using call_ptr = std::shared_ptr<call>;

/// Counts the result, and runs the caller's callback, whatever that throws.
void deliver(context&, const request&, const service::callback&, result&&) noexcept;

}  // namespace bursar::actors
