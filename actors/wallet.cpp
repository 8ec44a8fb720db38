#include "actors/wallet.hpp"

#include "economy/request/requests.hpp"

namespace bursar::actors {

void recent_results::remember(const codec::row& row, std::size_t capacity) {
  // One with dozens of items or draws is left to the database.
  constexpr std::size_t max_bytes = 4096;
  if (row.bytes() > max_bytes) return;
  if (oldest_first_.size() == capacity) oldest_first_.erase(oldest_first_.begin());
  oldest_first_.push_back({std::hash<std::string>{}(row.key), codec::pack(row)});
}

economy::facts::found recent_results::recall(const request& write) const {
  if (oldest_first_.empty()) return nullptr;
  const auto key = codec::stored_key(economy::unique_key(write));
  const auto hash = std::hash<std::string>{}(key);
  for (const auto& kept : oldest_first_) {
    if (kept.key_hash != hash) continue;
    if (const auto row = codec::unpack_row(kept.bytes); row.key == key) {
      return std::make_shared<const economy::entry>(codec::decode(row));
    }
  }
  return nullptr;
}

}  // namespace bursar::actors
