// Runs each contender on one private server, and prints the figures. docs/internals/performance.md explains
// them.
#include <filesystem>
#include <set>
#include <thread>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <prometheus/registry.h>

#include "bench/archive.hpp"
#include "bench/bank.hpp"
#include "bench/boxes_and_bags.hpp"
#include "bench/command_runs.hpp"
#include "bench/distant.hpp"
#include "bench/engine_runs.hpp"
#include "bench/figures.hpp"
#include "bench/goods.hpp"
#include "bench/live_game.hpp"
#include "bench/money.hpp"
#include "bench/recipe.hpp"
#include "bench/seasons.hpp"
#include "bench/strain.hpp"
#include "bench/support.hpp"
#include "bench/totals.hpp"
#include "tests/support/process.hpp"

namespace bursar::bench {
namespace {

class benchmark {
 public:
  benchmark(testbed place, std::set<std::string> parts)
      : place_(std::move(place)), parts_(std::move(parts)) {}

  /// Each contender runs next to what it is held against. The slow parts run in the last round only.
  figures run(int rounds, const std::string& other_command) && {
    set_up_recipe(place_);
    std::optional<live_game> live;
    if (wants("headline") || wants("live") || wants("http") || wants("large"))
      live.emplace(place_, other_command, taken_);
    for (int round = 1; round <= rounds; ++round) {
      taken_.next_round();
      if (wants("limit")) limit();
      if (wants("recipe")) taken_.note("recipe_p99_at_peak", recipe("recipe", workload::spread).p99_ms, "ms");
      if (wants("headline")) live.value().run_embedded();
      if (wants("live")) live.value().run_all();
      if (wants("http")) live.value().run_gateways();
      if (wants("warm")) throughput("warm", workload::spread, {"recipe", "limit"});
      if (wants("cold")) cold_and_duplicates();
      if (wants("latency")) latency();
      if (wants("memory")) in_memory();
      if (wants("distant")) run_distant(place_, taken_);
      if (wants("bank")) run_bank(place_, taken_);
      if (wants("members")) run_bank_members(place_, taken_);
      if (wants("items")) run_items(place_, taken_);
      if (wants("seasons")) run_seasons(place_, taken_);
      if (wants("boxes")) run_boxes_and_bags(place_, taken_);
      if (wants("pages")) run_shop_pages(place_, taken_);
      if (wants("paid")) run_paid_purchases(place_, taken_);
      if (wants("lots")) run_many_lots(place_, taken_);
      if (wants("reports")) run_reports(place_, taken_);
      if (wants("ceilings")) run_ceilings(place_, taken_);
      if (wants("archive")) run_archive(place_, taken_);
      if (wants("support")) run_support(place_, taken_);
      if (wants("overload")) run_overload(place_, taken_);
      if (wants("pause")) run_pause(place_, taken_);
      if (wants("reads")) run_large_reads(place_, taken_);
      for (const auto& [name, kind] : {std::pair<std::string, workload>{"hot", workload::one_account},
                                       {"flash", workload::flash_sale},
                                       {"transfers", workload::transfers}}) {
        if (wants(name) && wants("recipe")) recipe("recipe_" + name, kind);
        if (wants(name)) throughput(name, kind, {"recipe_" + name});
      }
    }
    if (wants("scale")) scale();
    if (wants("days")) run_daily_reports(place_, taken_);
    if (wants("window")) run_window(place_, taken_);
    if (wants("holds")) run_holds(place_, taken_);
    if (wants("resting")) run_idle_accounts(place_, taken_);
    if (wants("locks")) locks();
    if (wants("idle")) idle();
    if (wants("large")) {
      live.value().outgrow_the_pool();
      for (int round = 1; round <= rounds; ++round) live.value().run_large();
    }
    if (live) live->finish();
    return std::move(taken_);
  }

 private:
  [[nodiscard]] bool wants(const std::string& part) const { return parts_.empty() || parts_.contains(part); }

  [[nodiscard]] request_source requests(workload kind, std::size_t accounts) const {
    return for_duration(place_.duration, [=] { return next_request(kind, accounts); });
  }

  /// At its best number of connections.
  measurement recipe(const std::string& name, workload kind, locking style = locking::conditional_update) {
    measurement peak;
    for (const std::size_t connections : {4U, 16U, 64U}) {
      const auto taken = run_recipe(place_, kind, style, connections);
      if (taken.per_second > peak.per_second) peak = taken;
    }
    taken_.note(name, peak.per_second, "/s");
    return peak;
  }

  void locks() {
    for (const auto& [name, style] : {std::pair{"for_update", locking::select_for_update},
                                      {"version_column", locking::version_column},
                                      {"redis_lock", locking::redis_lock}}) {
      recipe(fmt::format("recipe_{}", name), workload::spread, style);
      recipe(fmt::format("recipe_{}_hot", name), workload::one_account, style);
    }
  }

  void limit() {
    double peak = 0;
    for (const std::size_t connections : {2U, 4U}) {
      in_new_shop(place_, [&](const auto& url) {
        peak = std::max(peak, run_bare_sql(place_, url, connections).per_second);
      });
    }
    taken_.note("limit", peak, "/s");
  }

  void throughput(const std::string& name, workload kind, const std::vector<std::string>& against) {
    in_new_shop(place_, [&](const auto& url) {
      engine economy{settings_for(url)};
      warm_up(economy, place_.accounts);
      const auto taken = closed_loop(economy, requests(kind, place_.accounts));
      taken_.note(name, taken.per_second, "/s", against);
      if (kind == workload::spread) taken_.note(name + "_cpu", taken.cpu_us, "us");
    });
  }

  void latency() {
    taken_.note("recipe_lone_median",
                run_recipe(place_, workload::spread, locking::conditional_update, 1).median_ms, "ms");
    in_new_shop(place_, [&](const auto& url) {
      engine economy{settings_for(url)};
      warm_up(economy, place_.accounts);
      const auto lone = closed_loop(economy, requests(workload::spread, place_.accounts), 1);
      taken_.note("lone_median", lone.median_ms, "ms", {"recipe_lone_median"});
      if (taken_.value_of("recipe") == 0) return;
      const auto steady =
          open_loop(economy, requests(workload::spread, place_.accounts), 5 * taken_.value_of("recipe"));
      taken_.note("p99_at_5_times_recipe", steady.p99_ms, "ms", {"recipe_p99_at_peak"});
    });
  }

  void cold_and_duplicates() {
    in_new_shop(place_, [&](const auto& url) {
      std::vector<request> sent;
      const auto buy_and_keep = [&](std::string account) {
        return sent.emplace_back(purchase_by(std::move(account)));
      };
      engine cold{settings_for(url)};
      taken_.note("cold", closed_loop(cold, for_each_account(place_.accounts, buy_and_keep)).per_second, "/s",
                  {"warm"});
      cold.stop();

      // A new engine has none of those keys in its cache.
      engine economy{settings_for(url)};
      warm_up(economy, place_.accounts);
      const auto mixed = for_duration(place_.duration, [&] {
        return random_below(5) == 0 ? sent[random_below(sent.size())]
                                    : next_request(workload::spread, place_.accounts);
      });
      taken_.note("duplicates", closed_loop(economy, mixed).per_second, "/s", {"warm"});
    });
  }

  void idle() {
    in_new_shop(place_, [&](const auto& url) {
      std::atomic<std::size_t> delivered = 0;
      auto chosen = settings_for(url);
      chosen.registry = std::make_shared<prometheus::Registry>();
      chosen.sink = [&](const std::vector<event>& events) { delivered += events.size(); };
      engine economy{chosen};
      warm_up(economy, place_.accounts);
      while (delivered < place_.accounts) std::this_thread::sleep_for(seconds{0.1});
      const stopwatch watch;
      std::this_thread::sleep_for(place_.duration);
      taken_.note("idle_cpu", 100 * watch.cpu() / watch.elapsed(), "%");
    });
  }

  /// Ten times the accounts, with ten assets each, and ten times the rows that the warm run ends with.
  void scale() {
    const auto accounts = 10 * place_.accounts;
    const auto history = static_cast<std::size_t>(10 * taken_.value_of("warm") * place_.duration.count());
    auto chosen = settings_for(place_.server.url("bench"));
    chosen.max_resident_accounts = accounts;
    {
      engine economy{chosen};
      open_shop(economy, accounts, 10);
      closed_loop(economy, [&](std::size_t index) {
        return index <= history ? std::optional{next_request(workload::spread, accounts)} : std::nullopt;
      });
      taken_.note("scale", closed_loop(economy, requests(workload::spread, accounts)).per_second, "/s",
                  {"warm"});
    }
    const auto held = [&](std::size_t buyers, std::size_t bound) {
      return bytes_held_by_apply(chosen.database, buyers, bound);
    };
    taken_.note("bytes_per_resident_account", held(accounts, accounts) / static_cast<double>(accounts), "B");
    taken_.note("memory_at_2_times_bound", held(2 * place_.accounts, place_.accounts) / 1e6, "MB");
    taken_.note("memory_at_10_times_bound", held(accounts, place_.accounts) / 1e6, "MB",
                {"memory_at_2_times_bound"});
    audit_and_drop(chosen.database);
  }

  void in_memory() {
    engine economy{settings_for("memory:")};
    open_shop(economy, place_.accounts);
    const auto taken = closed_loop(economy, requests(workload::spread, place_.accounts));
    taken_.note("memory", taken.per_second, "/s");
  }

  testbed place_;
  std::set<std::string> parts_;
  figures taken_;
};

int run(int argc, char** argv) {
  std::string program;
  std::string other_command;
  std::size_t accounts = 100'000;
  std::size_t offers = 20;
  double duration = 5;
  int rounds = 5;
  std::set<std::string> parts;
  bool json = false;
  CLI::App app{"Measures Bursar against a transaction for each purchase, at the same durability."};
  app.add_option("--server", program, "The mysqld or mariadbd to start (default: the one on the path)");
  app.add_option("--beside", other_command, "Another build's bursar, for the parts live, http and large")
      ->check(CLI::ExistingFile);
  app.add_option("--accounts", accounts, "Default 100000")->check(CLI::Range(100, 10'000'000));
  app.add_option("--offers", offers, "For the parts headline, live, http and large (default 20)")
      ->check(CLI::Range(1, 1000));
  app.add_option("--seconds", duration, "Of each timed run (default 5)")->check(CLI::PositiveNumber);
  app.add_option("--rounds", rounds, "Default 5")->check(CLI::PositiveNumber);
  app.add_option("--only", parts, "Run only these parts")
      ->delimiter(',')
      ->check(CLI::IsMember({"recipe",  "locks",    "limit",     "warm",    "hot",     "latency",
                             "cold",    "flash",    "transfers", "bank",    "members", "idle",
                             "scale",   "memory",   "overload",  "pause",   "reads",   "items",
                             "holds",   "seasons",  "pages",     "resting", "paid",    "lots",
                             "reports", "support",  "headline",  "live",    "http",    "distant",
                             "large",   "ceilings", "days",      "archive", "window",  "boxes"}));
  app.add_flag("--json", json, "Print JSON instead of a table");
  CLI11_PARSE(app, argc, argv);
  // It runs in a directory of its own.
  if (!other_command.empty()) other_command = std::filesystem::absolute(other_command);

  const test::temporary_directory scratch;
  const cli::local_server server{
      {scratch.path(),
       program,
       {"--skip-networking", "--log-bin=binlog", "--server-id=1", "--sync-binlog=1",
        "--innodb-flush-log-at-trx-commit=1", "--innodb-buffer-pool-size=6G",
        "--loose-innodb-redo-log-capacity=4G", "--innodb-log-file-size=2G"}}};
  const test::redis_server redis;
  const auto taken =
      benchmark{{server, redis.port(), accounts, seconds{duration}, offers}, std::move(parts)}.run(
          rounds, other_command);
  cli::print(json ? taken.json() : taken.table());
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace bursar::bench

int main(int argc, char** argv) {
  try {
    return bursar::bench::run(argc, argv);
  } catch (const std::exception& cause) {
    std::fputs((std::string{"bursar_bench: "} + cause.what() + "\n").c_str(), stderr);
    return EXIT_FAILURE;
  }
}
