// Runs each contender on one private server, and prints the figures. docs/performance.md explains them.
#include <set>
#include <thread>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <prometheus/registry.h>

#include "bench/engine_runs.hpp"
#include "bench/recipe.hpp"
#include "tests/support/process.hpp"

namespace bursar::bench {
namespace {

struct figure {
  std::string name;
  double value = 0;
  std::string unit;
  /// The names of the figures that it is held against.
  std::vector<std::string> against{};
};

class benchmark {
 public:
  benchmark(arena place, std::set<std::string> parts) : place_(place), parts_(std::move(parts)) {}

  void run() {
    if (wants("recipe")) recipes();
    if (wants("limit")) limit();
    if (wants("warm")) throughput("warm", workload::spread, {"recipe", "limit"});
    if (wants("apply")) apply();
    if (wants("hot")) throughput("hot", workload::one_account, {"recipe_hot"});
    if (wants("latency")) latency();
    if (wants("cold")) cold_and_duplicates();
    if (wants("flash")) throughput("flash", workload::flash_sale, {"recipe_flash"});
    if (wants("transfers")) throughput("transfers", workload::transfers, {"recipe_transfers"});
    if (wants("idle")) idle();
    if (wants("scale")) scale();
    if (wants("memory")) in_memory();
  }

  void print(bool json) const {
    std::vector<std::string> lines;
    for (const auto& [name, value, unit, against] : figures_) {
      std::string ratios;
      for (const auto& other : against) {
        if (value_of(other) == 0) continue;
        const auto ratio = value / value_of(other);
        ratios += json ? fmt::format(R"(,"to_{}":{:.3f})", other, ratio)
                       : fmt::format("  {:.2f} x {}", ratio, other);
      }
      lines.push_back(json
                          ? fmt::format(R"("{}":{{"value":{:.3f},"unit":"{}"{}}})", name, value, unit, ratios)
                          : fmt::format("{:<32}{:>12.2f} {:<6}{}", name, value, unit, ratios));
    }
    if (json) return fmt::print("{{{}}}\n", fmt::join(lines, ",\n "));
    fmt::print("{}\n", fmt::join(lines, "\n"));
  }

 private:
  [[nodiscard]] bool wants(const std::string& part) const { return parts_.empty() || parts_.contains(part); }

  void note(figure taken) {
    fmt::print(stderr, "{}: {:.2f} {}\n", taken.name, taken.value, taken.unit);
    figures_.push_back(std::move(taken));
  }

  [[nodiscard]] double value_of(const std::string& name) const {
    const auto found = std::ranges::find(figures_, name, &figure::name);
    return found != figures_.end() ? found->value : 0;
  }

  /// Runs `body` on a new database with funded accounts, and audits it.
  void in_new_shop(const std::function<void(const std::string& url)>& body) const {
    const auto url = place_.server.url("bench");
    {
      engine opener{settings_for(url)};
      open_shop(opener, place_.accounts);
    }
    body(url);
    audit_and_drop(url);
  }

  [[nodiscard]] request_source requests(workload kind, std::size_t accounts) const {
    return for_duration(place_.duration, [=] { return next_request(kind, accounts); });
  }

  void recipes() {
    set_up_recipe(place_);
    const auto best = [&](const std::string& name, workload kind, locking style) {
      measurement peak;
      for (const std::size_t connections : {4U, 16U, 64U}) {
        const auto taken = run_recipe(place_, kind, style, connections);
        if (taken.per_second > peak.per_second) peak = taken;
      }
      note({name, peak.per_second, "/s"});
      return peak;
    };
    note({"recipe_p99_at_peak", best("recipe", workload::spread, locking::conditional_update).p99_ms, "ms"});
    best("recipe_hot", workload::one_account, locking::conditional_update);
    best("recipe_flash", workload::flash_sale, locking::conditional_update);
    best("recipe_transfers", workload::transfers, locking::conditional_update);
    note({"recipe_lone_median",
          run_recipe(place_, workload::spread, locking::conditional_update, 1).median_ms, "ms"});
    if (!wants("locks")) return;
    for (const auto& [name, style] : {std::pair{"for_update", locking::select_for_update},
                                      {"version_column", locking::version_column},
                                      {"redis_lock", locking::redis_lock}}) {
      best(fmt::format("recipe_{}", name), workload::spread, style);
      best(fmt::format("recipe_{}_hot", name), workload::one_account, style);
    }
  }

  void limit() {
    double peak = 0;
    for (const std::size_t connections : {2U, 4U}) {
      in_new_shop(
          [&](const auto& url) { peak = std::max(peak, run_bare_sql(place_, url, connections).per_second); });
    }
    note({"limit", peak, "/s", {"recipe"}});
  }

  void throughput(const std::string& name, workload kind, std::vector<std::string> against) {
    in_new_shop([&](const auto& url) {
      engine economy{settings_for(url)};
      warm_up(economy, place_.accounts);
      const auto taken = closed_loop(economy, requests(kind, place_.accounts));
      note({name, taken.per_second, "/s", std::move(against)});
      if (kind == workload::spread) note({name + "_cpu", taken.cpu_us, "us"});
    });
  }

  void apply() {
    const auto purchases =
        std::max(value_of("warm") * place_.duration.count(), static_cast<double>(place_.accounts));
    in_new_shop([&](const auto& url) {
      note({"apply",
            run_apply(url, place_.accounts, static_cast<std::size_t>(purchases)),
            "/s",
            {"recipe", "limit"}});
    });
  }

  void latency() {
    in_new_shop([&](const auto& url) {
      engine economy{settings_for(url)};
      warm_up(economy, place_.accounts);
      const auto lone = closed_loop(economy, requests(workload::spread, place_.accounts), 1);
      note({"lone_median", lone.median_ms, "ms", {"recipe_lone_median"}});
      if (value_of("recipe") == 0) return;
      const auto steady =
          open_loop(economy, requests(workload::spread, place_.accounts), 5 * value_of("recipe"));
      note({"p99_at_5_times_recipe", steady.p99_ms, "ms", {"recipe_p99_at_peak"}});
    });
  }

  void cold_and_duplicates() {
    in_new_shop([&](const auto& url) {
      std::vector<request> sent;
      const auto buy_and_keep = [&](std::string account) {
        return sent.emplace_back(purchase_by(std::move(account)));
      };
      engine cold{settings_for(url)};
      note({"cold",
            closed_loop(cold, for_each_account(place_.accounts, buy_and_keep)).per_second,
            "/s",
            {"warm"}});
      cold.stop();

      // A new engine has none of those keys in its cache.
      engine economy{settings_for(url)};
      warm_up(economy, place_.accounts);
      const auto mixed = for_duration(place_.duration, [&] {
        return random_below(5) == 0 ? sent[random_below(sent.size())]
                                    : next_request(workload::spread, place_.accounts);
      });
      note({"duplicates", closed_loop(economy, mixed).per_second, "/s", {"warm"}});
    });
  }

  void idle() {
    in_new_shop([&](const auto& url) {
      std::atomic<std::size_t> delivered = 0;
      auto chosen = settings_for(url);
      chosen.registry = std::make_shared<prometheus::Registry>();
      chosen.sink = [&](const std::vector<event>& events) { delivered += events.size(); };
      engine economy{chosen};
      warm_up(economy, place_.accounts);
      while (delivered < place_.accounts) std::this_thread::sleep_for(seconds{0.1});
      const stopwatch watch;
      std::this_thread::sleep_for(place_.duration);
      note({"idle_cpu", 100 * watch.cpu() / watch.elapsed(), "%"});
    });
  }

  /// Ten times the accounts, with ten assets each, and ten times the rows that the warm run ends with.
  void scale() {
    const auto accounts = 10 * place_.accounts;
    const auto history = static_cast<std::size_t>(10 * value_of("warm") * place_.duration.count());
    auto chosen = settings_for(place_.server.url("bench"));
    chosen.max_resident_accounts = accounts;
    {
      const auto before = resident_bytes();
      engine economy{chosen};
      open_shop(economy, accounts, 10);
      closed_loop(economy, [&](std::size_t index) {
        return index <= history ? std::optional{next_request(workload::spread, accounts)} : std::nullopt;
      });
      note({"scale", closed_loop(economy, requests(workload::spread, accounts)).per_second, "/s", {"warm"}});
      note({"bytes_per_resident_account", (resident_bytes() - before) / static_cast<double>(accounts), "B"});
    }
    chosen.max_resident_accounts = place_.accounts;
    engine bounded{chosen};
    warm_up(bounded, 2 * place_.accounts);
    note({"memory_at_2_times_bound", resident_bytes() / 1e6, "MB"});
    warm_up(bounded, accounts);
    note({"memory_at_10_times_bound", resident_bytes() / 1e6, "MB", {"memory_at_2_times_bound"}});
    audit_and_drop(chosen.database);
  }

  void in_memory() {
    engine economy{settings_for("memory:")};
    open_shop(economy, place_.accounts);
    note({"memory", closed_loop(economy, requests(workload::spread, place_.accounts)).per_second, "/s"});
  }

  arena place_;
  std::set<std::string> parts_;
  std::vector<figure> figures_;
};

int run(int argc, char** argv) {
  std::string program;
  std::size_t accounts = 100'000;
  double duration = 10;
  std::set<std::string> parts;
  bool json = false;
  CLI::App app{"Measures Bursar against a transaction for each purchase, at the same durability."};
  app.add_option("--server", program, "The mysqld or mariadbd to start (default: the one on the path)");
  app.add_option("--accounts", accounts, "Default 100000")->check(CLI::Range(100, 10'000'000));
  app.add_option("--seconds", duration, "Of each timed run (default 10)")->check(CLI::PositiveNumber);
  app.add_option("--only", parts, "Run only these parts")
      ->delimiter(',')
      ->check(CLI::IsMember({"recipe", "locks", "limit", "warm", "apply", "hot", "latency", "cold", "flash",
                             "transfers", "idle", "scale", "memory"}));
  app.add_flag("--json", json, "Print JSON instead of a table");
  CLI11_PARSE(app, argc, argv);

  const test::temporary_directory scratch;
  const cli::local_server server{
      {scratch.path(),
       program,
       {"--skip-networking", "--log-bin=binlog", "--server-id=1", "--sync-binlog=1",
        "--innodb-flush-log-at-trx-commit=1", "--innodb-buffer-pool-size=6G",
        "--loose-innodb-redo-log-capacity=4G", "--innodb-log-file-size=2G"}}};
  const test::redis_server redis;
  benchmark all{{server, redis.port(), accounts, seconds{duration}}, std::move(parts)};
  all.run();
  all.print(json);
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
