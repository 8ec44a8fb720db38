// What Bursar's own callers tell a service beside a request: `apply` and a node.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include <bursar/result.hpp>

namespace bursar::actors {

/// The account that a failure comes down to, if it is known to be one account's alone: one that is locked or
/// damaged. Only the requests that name it fail behind such a failure. Those of the failed request's other
/// accounts go on, but none is refused, since that could be for lack of what failed. An empty id means an
/// account that the request doesn't name.
using culprit = std::optional<std::string_view>;

/// The accounts for which a service turns a sender's requests away, since an earlier one of them failed.
///
/// A service fails what is queued behind a failure, but can't see what is still on its way, in a network or a
/// file. It adds the hold in the same step as it decides the failure, so nothing slips in between. The sender
/// releases the hold once all that was on its way has arrived. A hold reaches no request with a lower id. It
/// is thread-safe.
class account_holds {
 public:
  /// Past this number of holds, every account is held until all are released.
  static constexpr std::size_t max_holds = 200'000;

  /// Holds the accounts of a request that has ended `unavailable` or `unknown`, under its `id`.
  void hold(const request&, std::uint64_t id, error_code cause, culprit = {});

  /// `unavailable` if one of the request's accounts is held. That is a failure too, with its own hold.
  std::optional<result> turn_away(const request&, std::uint64_t id);

  /// Whether a request has failed for another account's sake, and left this one free.
  [[nodiscard]] bool follows_failure(const std::string& account, std::uint64_t id);

  /// That of the failure under this id.
  [[nodiscard]] std::optional<std::string> culprit_of(std::uint64_t id);

  void release(std::uint64_t id);

  /// For a request that is about to be sent again under its id: releases it, and lets its accounts go on past
  /// the failures behind it. Until those are released too, nothing later is refused.
  void reopen(std::uint64_t id);

 private:
  enum class reach { turns_away, bars_refusals };

  struct reason {
    error_code cause;
    bool is_culprit;
  };

  using hold_map = std::map<std::tuple<std::string, reach, std::uint64_t>, reason>;

  /// From `turns_away` to `bars_refusals`.
  void soften(hold_map::iterator);
  void add(const request&, std::uint64_t id, error_code cause, culprit);
  [[nodiscard]] const reason* first_hold(const std::string& account, reach, std::uint64_t next_id) const;

  std::mutex mutex_;
  hold_map causes_;
  std::multimap<std::uint64_t, hold_map::iterator> by_id_;
  bool holds_all_ = false;
};

struct sender {
  /// Null if the sender wants none.
  std::shared_ptr<account_holds> holds{};
  /// What the request's holds are released by.
  std::uint64_t request_id = 0;
  /// It sends less as answers slow down, so only the bounds on numbers turn it away.
  bool paces_itself = false;
  /// Accounts of which the sender knows, with no hold here, that the request follows a failure.
  std::vector<std::string> let_through{};

  void note_failure(const request& failed, error_code cause, culprit account = {}) const {
    if (holds) holds->hold(failed, request_id, cause, account);
  }

  [[nodiscard]] bool follows_failure(const std::string& account) const {
    return std::ranges::count(let_through, account) != 0 ||
           (holds && holds->follows_failure(account, request_id));
  }

  [[nodiscard]] std::optional<result> turn_away(const request& next) const {
    return holds ? holds->turn_away(next, request_id) : std::nullopt;
  }
};

}  // namespace bursar::actors
