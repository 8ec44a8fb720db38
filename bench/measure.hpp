// What every contender is measured with.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "cli/local_server.hpp"

namespace bursar::bench {

inline constexpr const char* draw_key = "a key for the benchmark's draws alone";

using clock = std::chrono::steady_clock;
using seconds = std::chrono::duration<double>;

/// Each account starts with this much gold, and a purchase is one potion for `price`.
inline constexpr std::int64_t opening_gold = 1'000'000'000'000;
inline constexpr std::int64_t price = 10;

struct testbed {
  const cli::local_server& server;
  std::uint16_t redis_port = 0;
  std::size_t accounts = 0;
  /// Of each timed run.
  seconds duration{};
  /// In the shop of `live_game`. Every other has one, like the recipe's.
  std::size_t offers = 0;
  /// The way to the server.
  std::filesystem::path socket = server.socket();
};

enum class workload { spread, one_account, flash_sale, transfers };

struct measurement {
  double per_second = 0;
  double median_ms = 0;
  double p99_ms = 0;
  /// Of this process, for each request.
  double cpu_us = 0;
};

/// Starts when it is made.
class stopwatch {
 public:
  [[nodiscard]] seconds elapsed() const { return clock::now() - started_; }
  [[nodiscard]] seconds cpu() const { return process_cpu() - cpu_at_start_; }
  [[nodiscard]] measurement stop(std::vector<seconds> latencies) const;

 private:
  static seconds process_cpu();

  clock::time_point started_ = clock::now();
  seconds cpu_at_start_ = process_cpu();
};

std::size_t random_below(std::size_t bound);
/// Visits each number below `bound` once, and not in their order.
std::size_t scattered(std::size_t index, std::size_t bound);
std::string random_uuid();
std::string account_name(std::size_t index);

/// Runs the statements, and returns the first number of the last one that has any.
std::int64_t number_from(const std::string& url, const std::vector<std::string>& statements);

/// Throws unless Bursar's books in this database are right. Then drops it.
void audit_and_drop(const std::string& url);

}  // namespace bursar::bench
