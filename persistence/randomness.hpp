#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

namespace bursar::persistence {

/// Thread-safe. A simulation supplies a seeded one.
using randomness = std::function<std::uint64_t()>;

/// From a generator for each thread, seeded by the system.
std::uint64_t system_random();

/// 32 bytes that nothing predicts, unlike the numbers above, which show in transaction ids.
std::string new_secret();

/// A positive id that fits a BIGINT.
template <class Id>
Id random_id(const randomness& random) {
  return static_cast<Id>(random() >> 1U | 1U);
}

/// The wait before try number `failures + 1`: it doubles from `first` up to `cap`, less up to half in jitter.
inline std::chrono::microseconds backoff(int failures, std::chrono::microseconds first,
                                         std::chrono::microseconds cap, const randomness& random) {
  constexpr int max_doublings = 20;
  const auto ceiling = std::min(first * (1 << std::clamp(failures - 1, 0, max_doublings)), cap);
  const auto jitter = random() % static_cast<std::uint64_t>(ceiling.count() / 2 + 1);
  return ceiling - std::chrono::microseconds{jitter};
}

}  // namespace bursar::persistence
