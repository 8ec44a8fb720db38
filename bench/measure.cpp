#include "bench/measure.hpp"

#include <fmt/format.h>

#include "books/audit/audit.hpp"
#include "persistence/database.hpp"
#include "persistence/mysql/connection.hpp"
#include "persistence/randomness.hpp"

namespace bursar::bench {

using persistence::system_random;

seconds stopwatch::process_cpu() {
  return seconds{static_cast<double>(std::clock()) / CLOCKS_PER_SEC};
}

measurement stopwatch::stop(std::vector<seconds> latencies) const {
  const auto count = static_cast<double>(latencies.size());
  measurement taken{count / elapsed().count(), 0, 0, 1e6 * cpu().count() / count};
  std::ranges::sort(latencies);
  taken.median_ms = 1e3 * latencies.at(latencies.size() / 2).count();
  taken.p99_ms = 1e3 * latencies.at(latencies.size() * 99 / 100).count();
  return taken;
}

std::size_t random_below(std::size_t bound) {
  return system_random() % bound;
}

std::size_t scattered(std::size_t index, std::size_t bound) {
  constexpr std::size_t prime_stride = 2'654'435'761;
  return index * prime_stride % bound;
}

std::string random_uuid() {
  auto text = fmt::format("{:016x}{:016x}0000", system_random(), system_random());
  for (const std::size_t dash : {8U, 13U, 18U, 23U}) text.insert(dash, 1, '-').pop_back();
  return text;
}

std::string account_name(std::size_t index) {
  return std::to_string(10'000'000 + index);
}

std::int64_t number_from(const std::string& url, const std::vector<std::string>& statements) {
  persistence::mysql::connection server{persistence::mysql::parse_address(url), {std::chrono::minutes{5}}};
  server.open();
  std::int64_t number = 0;
  for (const auto& each : statements) {
    const persistence::mysql::row_reader read = [&](auto& row) {
      number = each.starts_with("SELECT") ? row.number() : 0;
    };
    server.run(each.c_str(), each.starts_with("SET") ? nullptr : read);
  }
  return number;
}

void audit_and_drop(const std::string& url) {
  metrics::log log{{}};
  const auto db = persistence::open_database({url, std::chrono::minutes{1}}, log)();
  books::audit books{[](const std::string& mismatch) { throw error{"the books are wrong: " + mismatch}; },
                     draw_key};
  while (books.step(*db)) {
  }
  const auto address = persistence::mysql::parse_address(url);
  persistence::mysql::connection server{address, {std::chrono::minutes{5}, std::chrono::minutes{1}}};
  server.open();
  server.run(fmt::format("DROP DATABASE {}", address.database).c_str());
}

}  // namespace bursar::bench
