#pragma once

#include <array>
#include <list>
#include <map>
#include <mutex>
#include <unordered_map>

#include <boost/container/small_vector.hpp>

#include <bursar/settings.hpp>

#include "actors/sender.hpp"
#include "actors/time_budget.hpp"

namespace bursar::actors {

class call;

/// An engine's calls, from their arrival until they leave memory. It decides which get in, and how each ends.
///
/// No call overtakes one that fails, unless the failure has a `culprit`. A failure and the failures of all
/// that is queued behind it, for any of its accounts, are one step under one lock. So a resend is never
/// caught by the failure that prompted it.
///
/// It is thread-safe, and runs no callback: whoever ends a call answers it.
class admission {
 public:
  using instant = time_budget::clock::time_point;

  /// The calls that name one account.
  struct account_queue {
    /// Not yet answered, oldest first.
    std::list<call*> open;
    /// With those that are answered, and still take up memory.
    std::size_t pending = 0;
    time_budget budget;
    /// Another session has locked it, so it is the culprit of any failure of its calls.
    bool is_locked = false;
    /// The calls with numbers in this range were behind a failure that had another culprit.
    std::uint64_t let_through_after = 0;
    std::uint64_t let_through_until = 0;
  };

  /// Where a call is. It is part of the call, and only for this class.
  class place {
   public:
    /// The account whose actor decides the call: of those that it names, the one that had most calls open.
    [[nodiscard]] const std::string& host() const { return *host_; }

   private:
    friend class admission;

    struct in_queue {
      std::pair<const std::string, account_queue>* queue;
      std::list<call*>::iterator at;
    };

    enum class stage { outside, open, failing, answered, in_doubt };

    stage stage_ = stage::outside;
    std::uint64_t number_ = 0;
    const std::string* host_ = nullptr;
    std::list<call*>::iterator by_arrival_;
    boost::container::small_vector<in_queue, 1> queues_;
    /// Null for a call far back in an account's queue, whose wait says nothing about the engine.
    time_budget* shared_budget_ = nullptr;
  };

  struct failure {
    call* failed;
    /// Null for the call that was passed in.
    std::shared_ptr<call> keeps_it_alive;
    result reply{};
  };

  /// To be answered in this order.
  using failures = std::vector<failure>;

  /// The settings must outlive it.
  explicit admission(const settings&);

  /// The result, if the call is turned away.
  std::optional<result> enter(call&);

  /// Ends a call that has its result. False if it has ended already.
  bool complete(call&, bool replayed, instant now);

  /// Ends a call, and those behind it, as `unavailable` or `unknown`. Empty if it has ended already.
  failures fail(call&, error_code, std::string_view message, culprit = {});
  [[nodiscard]] bool follows_failure(const call&, const std::string& account) const;

  /// It is forgotten once no call names the account.
  void note_locked(const std::string& account, bool is_locked);
  /// The first of the account's calls that holds up one that doesn't name it. Null if there is none.
  [[nodiscard]] std::shared_ptr<call> first_in_the_way(const std::string& account) const;

  /// The call has ended, and takes up no more memory.
  void leave(call&);

  /// The open call that falls due first. All get the same time, so that is the oldest.
  [[nodiscard]] std::shared_ptr<call> oldest() const;

  [[nodiscard]] std::size_t pending() const;
  [[nodiscard]] bool has_pending(const std::string& account) const;

 private:
  /// Small reads, large reads and writes wait for different connections, so each has its own budget.
  time_budget& budget_for(const call&);
  std::optional<std::string> lack_of_room(const call&);
  void join_queue(call&, const std::string& account);
  failures with_those_behind(call&, culprit);
  void let_through(account_queue&, const place& failed) const;
  result failed_result(call&, bool may_land, result unavailable);
  void close(call&);

  const settings& settings_;
  mutable std::mutex mutex_;
  std::uint64_t last_number_ = 0;
  std::size_t pending_ = 0;
  std::list<call*> by_arrival_;
  std::unordered_map<std::string, account_queue> queues_;
  std::array<time_budget, 3> budgets_;
  /// The account and unique key of each call that was answered `unknown`, until its commit is settled. A
  /// resend that fails before then is `unknown` too.
  std::map<std::pair<std::string, std::string>, const call*> in_doubt_;
};

}  // namespace bursar::actors
