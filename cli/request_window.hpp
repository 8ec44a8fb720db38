#pragma once

#include <algorithm>
#include <chrono>
#include <set>
#include <unordered_map>

#include "economy/request/requests.hpp"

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
    return weight_ < size_ && (depths_.empty() || *depths_.rbegin() - *depths_.begin() < max_depth);
  }

  entry add(const request& next) {
    entry added{std::chrono::steady_clock::now(), economy::weight(next, assumed_sizes)};
    weight_ += added.weight;
    if (economy::other_parties(next).empty()) return added;
    added.accounts = economy::accounts_of(next);
    std::ranges::sort(added.accounts);
    const auto& busiest =
        *std::ranges::max_element(added.accounts, {}, [&](const auto& id) { return loads_[id].requests; });
    added.depth = depths_.empty() ? 1 : *depths_.begin();
    for (const auto& account : added.accounts) {
      const auto& earlier = loads_[account];
      added.depth = std::max(added.depth, earlier.depth + (earlier.busiest == busiest ? 0 : 1));
    }
    for (const auto& account : added.accounts)
      loads_[account] = {loads_[account].requests + 1, added.depth, busiest};
    depths_.insert(added.depth);
    return added;
  }

  void remove(const entry& answered, const result& reply) {
    weight_ -= answered.weight;
    depths_.extract(answered.depth);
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
  /// Requests with several accounts share a commit if the busiest account of each is the same. Otherwise one
  /// takes a commit after each earlier one that shares an account, so it is one deeper than those.
  std::multiset<std::uint64_t> depths_;
  std::unordered_map<std::string, account_load> loads_;
};

}  // namespace bursar::cli
