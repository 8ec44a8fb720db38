#pragma once

#include <chrono>
#include <set>
#include <unordered_map>

#include <bursar/result.hpp>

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
  request_window(std::size_t max_size, std::chrono::milliseconds deadline);

  [[nodiscard]] bool has_room() const;
  entry add(const request&);
  void remove(const entry&, const result&);

 private:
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
