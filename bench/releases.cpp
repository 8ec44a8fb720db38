#include "bench/releases.hpp"

#include <fmt/format.h>

#include "bench/engine_runs.hpp"
#include "bench/http_runs.hpp"
#include "persistence/jobs/write_behind.hpp"
#include "persistence/mysql/connection.hpp"

namespace bursar::bench {
namespace {

/// Of a timed run, for each second that it should take. All contenders make as many, so that their tables
/// stay of one size.
constexpr double purchases_a_second = 30'000;

std::string catalog_of_goods(std::size_t offers) {
  std::string toml = "assets.gold = {}\n";
  for (std::size_t offer = 0; offer < offers; ++offer) {
    toml +=
        fmt::format("assets.good_{0} = {{}}\noffers.good_{0} = {{ price.gold = {1}, grants.good_{0} = 1 }}\n",
                    offer, price);
  }
  return toml;
}

/// Of all its tables and indexes.
double bytes_in(const std::string& url) {
  persistence::mysql::connection server{persistence::mysql::parse_address(url), {std::chrono::minutes{1}}};
  server.open();
  server.run("ANALYZE TABLE transactions, balances, outbox", [](auto& /*report*/) {});
  server.run("SET time_zone = @@time_zone /*!80000 , information_schema_stats_expiry = 0 */");
  std::int64_t bytes = 0;
  server.run(
      "SELECT SUM(data_length + index_length) FROM information_schema.tables WHERE table_schema = DATABASE()",
      [&](auto& row) { bytes = row.number(); });
  return static_cast<double>(bytes);
}

}  // namespace

releases::releases(const testbed& place, const std::string& other_command, figures& taken)
    : place_(place), catalog_(scratch_.write("catalog.toml", catalog_of_goods(place.offers))) {
  if (!other_command.empty()) contenders_.push_back({"other", {other_command, place.server.url("other")}});
  contenders_.push_back({"default", {BURSAR_COMMAND, place.server.url("plain")}});
  contenders_.push_back({"behind", {BURSAR_COMMAND, place.server.url("behind"), "write_behind = true"}});
  for (const auto& [name, run] : contenders_) {
    open_shop(run);
    const auto bytes_before = bytes_in(run.url);
    std::string lines;
    for (std::size_t count = 0; count < persistence::rows_between_saves * place.accounts; ++count)
      lines += purchase_line(count % place.accounts, any_offer());
    run_apply(run, {}, lines);
    taken.note(name + "_bytes_on_disk",
               (bytes_in(run.url) - bytes_before) /
                   static_cast<double>(persistence::rows_between_saves * place.accounts),
               "B", {"other_bytes_on_disk"});
  }
}

std::string releases::any_offer() const {
  return fmt::format("good_{}", random_below(place_.offers));
}

void releases::open_shop(const command& run) const {
  const auto published = test::run({run.program, "catalog", "publish", catalog_, "--db", run.url});
  if (published.status != 0) throw error{"publishing failed: " + published.errors};
  run_apply(run, {}, openings());
}

std::string releases::openings() const {
  std::string lines;
  for (std::size_t index = 0; index < place_.accounts; ++index) {
    lines += fmt::format(R"({{"op":"grant","account":"{}","key":"opening","assets":{{"gold":{}}}}})",
                         account_name(index), opening_gold) +
             '\n';
  }
  return lines;
}

std::string releases::purchases(std::size_t count) const {
  std::string lines;
  while (count-- != 0) lines += purchase_line(random_below(place_.accounts), any_offer());
  return lines;
}

void releases::run_applies(figures& taken) const {
  const auto count = static_cast<std::size_t>(purchases_a_second * place_.duration.count());
  for (const auto& [name, run] : contenders_) {
    taken.note(name + "_warm", run_apply(run, balance_lines(place_.accounts), purchases(count)), "/s",
               {"other_warm", "recipe"});
  }
  for (const auto& [name, run] : contenders_) {
    std::string lines;
    for (std::size_t index = 0; index < place_.accounts; ++index)
      lines += purchase_line(scattered(index, place_.accounts), any_offer());
    taken.note(name + "_cold", run_apply(run, balance_lines(1), lines), "/s", {"other_cold"});
  }
}

void releases::run_gateways(figures& taken) const {
  for (const auto& [name, run] : contenders_)
    taken.note(name + "_http", run_http(run, place_, [this] { return any_offer(); }), "/s", {"other_http"});
}

void releases::run_write_behind(figures& taken) const {
  auto chosen = settings_for(contenders_.back().run.url);
  chosen.write_behind = true;
  engine economy{chosen};
  warm_up(economy, place_.accounts);
  const auto anyone = [&] {
    return write_by(account_name(random_below(place_.accounts)), purchase{any_offer()});
  };
  taken.note("behind", closed_loop(economy, for_duration(place_.duration, anyone)).per_second, "/s",
             {"recipe"});
}

void releases::finish() const {
  for (const auto& each : contenders_) audit_and_drop(each.run.url);
}

}  // namespace bursar::bench
