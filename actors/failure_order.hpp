#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>
#include <boost/container/small_vector.hpp>

#include <bursar/result.hpp>

namespace bursar::actors {

/// The account that a failure comes down to, if it is known to be one account's alone: one that is locked or
/// damaged. An empty id means an account that the request doesn't name.
using culprit = std::optional<std::string_view>;

/// No request overtakes one that ends `unavailable` or `unknown`, or it could be refused for lack of it:
///
/// - Each later request for one of its accounts fails too, and so on through their accounts.
/// - If the failure has a culprit, that holds only for the culprit. In its other accounts the later requests
///   *follow* the failure: they go on, but fail where they would be refused.
///
/// Ids give the order. An engine and a client each have one of these for their open requests. A sender has
/// one for the requests that are still on their way, in a network or a file. It is thread-safe.
class failure_order {
 public:
  using id = std::uint64_t;

  /// Past this number of blocks, every account is blocked until all are released.
  static constexpr std::size_t max_blocks = 200'000;

  /// `unavailable`, for a request behind one that has failed for `cause`.
  static result failure_behind(const request&, error_code cause);

  [[nodiscard]] bool follows_failure(id, const std::string& account) const;
  /// Whether the request must fail in place of this result.
  [[nodiscard]] bool bars(id, const result&) const;

  // Open requests

  /// For each of a request's accounts. It may be known to follow a failure elsewhere.
  void join(id, const std::string& account, bool follows_failure = false);
  void leave(id);
  /// Returns the open requests that fail with this one. All stay until they leave.
  std::set<id> fail(id, culprit);
  /// The first of the account's requests that has one behind it which doesn't name the account.
  [[nodiscard]] std::optional<id> first_in_the_way(const std::string& account) const;

  // Requests on their way. A service blocks in the same step as it decides a failure, so nothing slips in
  // between. The sender releases the block once all that was on its way has arrived.

  /// Blocks the failed request's accounts for this id and all later ones.
  void block(const request& failed, id, error_code cause, culprit = {});
  /// `unavailable` if one of the request's accounts is blocked. That is a failure too, with its own block.
  std::optional<result> turn_away(const request&, id);
  /// That of the failure under this id.
  [[nodiscard]] std::optional<std::string> culprit_of(id) const;
  void release(id);
  /// For a request that is about to be sent again under its id: releases it, and lets its accounts go on past
  /// the failures behind it. Until those are released too, later requests follow them.
  void reopen(id);

 private:
  /// What a failure does to the later requests of one account.
  enum class effect { fail, follow };

  /// An account's open requests.
  struct line {
    /// Each with whether it came as a follower.
    std::map<id, bool> open;
    /// Those in this range were open at a failure, and follow it.
    id followers_after = 0;
    id followers_until = 0;
  };

  struct reason {
    error_code cause;
    bool has_culprit;
  };

  using named_line = std::pair<const std::string, line>;
  using block_map = std::map<std::tuple<std::string, effect, id>, reason>;

  static effect effect_on(std::string_view account, culprit at_fault) {
    return !at_fault || at_fault == account ? effect::fail : effect::follow;
  }

  void add_blocks(const request&, id, error_code cause, culprit);
  [[nodiscard]] const reason* first_block(const std::string& account, effect, id next) const;
  void let_follow(block_map::iterator);

  mutable std::mutex mutex_;
  absl::node_hash_map<std::string, line> lines_;
  absl::flat_hash_map<id, boost::container::small_vector<named_line*, 2>> open_;
  block_map blocks_;
  std::multimap<id, block_map::iterator> blocks_by_id_;
  bool blocks_all_ = false;
};

/// What Bursar's own callers tell a service beside a request: `apply` and a node.
struct sender {
  /// Of its requests that are on their way. Null if it wants none.
  std::shared_ptr<failure_order> order{};
  failure_order::id request_id = 0;
  /// It sends less as answers slow down, so only the bounds on numbers turn it away.
  bool paces_itself = false;
  /// The accounts in which a client knows the request to follow a failure.
  std::vector<std::string> follows_in{};

  void note_failure(const request& failed, error_code cause, culprit account = {}) const {
    if (order) order->block(failed, request_id, cause, account);
  }

  [[nodiscard]] std::optional<result> turn_away(const request& next) const {
    return order ? order->turn_away(next, request_id) : std::nullopt;
  }
};

}  // namespace bursar::actors
