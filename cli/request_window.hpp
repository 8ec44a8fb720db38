#pragma once

#include <algorithm>
#include <chrono>
#include <map>

#include <absl/container/flat_hash_map.h>

#include "economy/request/requests.hpp"
#include "economy/work.hpp"

namespace bursar::cli {

/// How much `apply` keeps in flight: enough to fill the commits, and too little to miss a deadline. For one
/// thread at a time.
class request_window {
 public:
  struct entry {
    std::chrono::steady_clock::time_point sent;
    std::size_t weight = 0;
    /// Only of a request with several accounts.
    std::vector<std::string> accounts{};
    std::uint64_t depth = 0;
  };

  /// The weight in flight grows towards `max_size` while results come well within `deadline`.
  request_window(std::size_t max_size, std::chrono::milliseconds deadline)
      : max_size_(max_size), deadline_(deadline), size_(std::min(min_size, max_size)) {}

  [[nodiscard]] bool has_room() const {
    return weight_ < size_ && weight_ * surprise_ < max_size_ &&
           (depths_.empty() || depths_.rbegin()->first - depths_.begin()->first < max_depth);
  }

  /// So much that it is worth waking the sender for.
  [[nodiscard]] bool has_much_room() const { return weight_ + size_ / 8 < size_ && has_room(); }

  /// `terms` may be empty.
  entry add(const request& next, const economy::catalog& terms) {
    entry added{std::chrono::steady_clock::now(),
                std::max(economy::weight(next, assumed_sizes), economy::work_of(next, terms))};
    weight_ += added.weight;
    added.accounts = economy::other_parties(next);
    if (added.accounts.empty()) return added;
    added.accounts.push_back(next.account);
    std::ranges::sort(added.accounts);
    const auto& busiest =
        *std::ranges::max_element(added.accounts, {}, [&](const auto& id) { return loads_[id].requests; });
    added.depth = depths_.empty() ? 1 : depths_.begin()->first;
    for (const auto& account : added.accounts) {
      const auto& earlier = loads_[account];
      added.depth = std::max(added.depth, earlier.depth + (earlier.busiest == busiest ? 0 : 1));
    }
    for (const auto& account : added.accounts)
      loads_[account] = {loads_[account].requests + 1, added.depth, busiest};
    ++depths_[added.depth];
    return added;
  }

  /// `work` is the result's.
  void remove(const entry& answered, const result& reply, std::size_t work) {
    const auto ratio = work / answered.weight;
    surprise_ = std::max({economy::class_of(work) == economy::work_class::light ? 1 : ratio,
                          surprise_ * 7 / 8, std::size_t{1}});
    weight_ -= answered.weight;
    if (answered.depth != 0 && --depths_.at(answered.depth) == 0) depths_.erase(answered.depth);
    for (const auto& account : answered.accounts) {
      if (--loads_[account].requests == 0) loads_.erase(account);
    }
    const auto latency = std::chrono::steady_clock::now() - answered.sent;
    if (reply.error == error_code::overloaded) {
      size_ = std::max(size_ / 2, std::min(min_size, size_));
      return;
    }
    // A database that is down isn't helped by fewer requests, and would take a deadline for each window.
    if (latency < deadline_ / 8 || reply.error == error_code::database) {
      size_ = std::min(size_ + answered.weight, max_size_);
    } else if (latency > deadline_ / 4 && size_ > min_size) {
      size_ -= std::min(answered.weight, size_ - min_size);
    }
  }

 private:
  static constexpr std::size_t min_size = 64;
  /// Commits in a row that a request may have to wait for.
  static constexpr std::uint64_t max_depth = 16;
  /// The catalog may be a node's, so any shop is taken to be large.
  static constexpr economy::read_sizes assumed_sizes{.shop = 4096};

  struct account_load {
    std::size_t requests = 0;
    /// Of the last of them.
    std::uint64_t depth = 0;
    std::string busiest;
  };

  std::size_t max_size_;
  std::chrono::milliseconds deadline_;
  std::size_t size_;
  std::size_t weight_ = 0;
  /// How many times heavier than their requests the last large results were.
  std::size_t surprise_ = 1;
  /// Requests with several accounts share a commit if the busiest account of each is the same. Otherwise one
  /// takes a commit after each earlier one that shares an account, so it is one deeper than those.
  /// Each depth has the number of its requests.
  std::map<std::uint64_t, std::size_t> depths_;
  absl::flat_hash_map<std::string, account_load> loads_;
};

}  // namespace bursar::cli
