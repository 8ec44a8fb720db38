#include "cli/request_window.hpp"

#include <algorithm>

#include "economy/request/requests.hpp"

namespace bursar::cli {
namespace {

constexpr std::size_t min_size = 64;
/// Commits in a row that a request may have to wait for.
constexpr std::uint64_t max_depth = 16;
/// The catalog may be a node's, so any shop is taken to be large.
constexpr economy::read_sizes assumed_sizes{.shop = 4096};

}  // namespace

request_window::request_window(std::size_t max_size, std::chrono::milliseconds deadline)
    : max_size_(max_size), deadline_(deadline), size_(std::min(min_size, max_size)) {}

bool request_window::has_room() const {
  return weight_ < size_ && (depths_.empty() || *depths_.rbegin() - *depths_.begin() < max_depth);
}

request_window::entry request_window::add(const request& next) {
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

void request_window::remove(const entry& answered, const result& reply) {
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

}  // namespace bursar::cli
