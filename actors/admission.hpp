#pragma once

#include <map>
#include <mutex>

#include <absl/container/btree_map.h>
#include <absl/container/node_hash_map.h>
#include <boost/container/small_vector.hpp>

#include <bursar/settings.hpp>

#include "actors/failure_order.hpp"
#include "actors/time_budget.hpp"

namespace bursar::actors {

class call;

/// An engine's calls, from their arrival until they leave memory. It decides which get in, and how each ends.
///
/// A failure and the failures that its `failure_order` adds are one step under one lock. So a resend is never
/// caught by the failure that prompted it.
///
/// It is thread-safe, and runs no callback: whoever ends a call answers it.
class admission {
 public:
  using instant = time_budget::clock::time_point;

  /// The calls that name one account.
  struct account_queue {
    /// Not yet answered.
    std::size_t open = 0;
    /// With those that are answered, and still take up memory.
    std::size_t pending = 0;
    time_budget budget;
    /// Another session has locked it, so it is the culprit of any failure of its calls.
    bool is_locked = false;
  };

  /// Where a call is. It is part of the call, and only for this class.
  class place {
   public:
    /// The account whose actor decides the call: of those that it names, the one that had most calls open.
    [[nodiscard]] const std::string& host() const { return *host_; }

   private:
    friend class admission;

    enum class stage { outside, open, answered, in_doubt };

    stage stage_ = stage::outside;
    failure_order::id number_ = 0;
    const std::string* host_ = nullptr;
    boost::container::small_vector<std::pair<const std::string, account_queue>*, 2> queues_;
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
  /// As `failure_order::bars`.
  [[nodiscard]] bool bars(const call&, const result&) const;

  /// It is forgotten once no call names the account.
  void note_locked(const std::string& account, bool is_locked);
  /// The first of the account's calls that delays one that doesn't name it. Null if there is none.
  [[nodiscard]] std::shared_ptr<call> first_in_the_way(const std::string& account) const;

  /// The call has ended, and takes up no more memory.
  void leave(call&);

  /// The open call that falls due first. All get the same time, so that is the oldest.
  [[nodiscard]] std::shared_ptr<call> oldest() const;

  /// The hosts of the calls that have failed since it was last asked, and that a host may still keep waiting.
  std::set<std::string> take_hosts_of_failures();

  [[nodiscard]] std::size_t pending() const;
  [[nodiscard]] bool has_pending(const std::string& account) const;

 private:
  /// Small reads, large reads, writes and each class of heavy work wait in different lines, so each has its
  /// own budget.
  time_budget& budget_for(const call&);
  std::optional<std::string> lack_of_room(const call&);
  void join_queue(call&, const std::string& account);
  result failed_result(call&, bool may_land, result unavailable);
  void close(call&);

  const settings& settings_;
  mutable std::mutex mutex_;
  failure_order::id last_number_ = 0;
  std::size_t pending_ = 0;
  absl::btree_map<failure_order::id, call*> open_;
  std::set<std::string> hosts_of_failures_;
  failure_order order_;
  absl::node_hash_map<std::string, account_queue> queues_;
  std::vector<time_budget> budgets_;
  /// The `resend_identity` of each call that was answered `unknown`, until its commit is settled. A
  /// resend that fails before then is `unknown` too.
  std::map<std::string, const call*> in_doubt_;
};

}  // namespace bursar::actors
