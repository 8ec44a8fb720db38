#include "bench/goods.hpp"

#include <future>
#include <random>
#include <thread>

#include "bench/engine_runs.hpp"
#include "persistence/database.hpp"

namespace bursar::bench {
namespace {

using namespace std::chrono_literals;

/// About what a game keeps of a piece of gear.
grant gear(std::size_t count) {
  return {.new_items = {count, {"blade", R"({"name":"Dawn","level":7,"durability":83,"sockets":[4,0]})"}}};
}

void measure_a_large_account(const std::string& url, figures& taken) {
  constexpr std::size_t owned = 20'000;
  constexpr std::size_t at_once = 500;
  auto chosen = settings_for(url);
  // So that each request loads its account.
  chosen.max_resident_accounts = 0;
  engine economy{chosen};
  ask(economy, write_by("empty", grant{{{"gold", 1}}}));
  for (std::size_t made = 0; made < owned; made += at_once)
    ask(economy, write_by("collector", gear(at_once)));
  const auto writes =
      medians_ms([&](bool is_large) { ask(economy, write_by(is_large ? "collector" : "empty", gear(1))); });
  taken.note("cold_write_empty", writes[0], "ms");
  taken.note("cold_write_20000_items", writes[1], "ms", {"cold_write_empty"});

  items deep{.limit = at_once};
  for (std::size_t passed = 0; passed < owned; passed += at_once)
    deep.after = ask(economy, {.account = "collector", .op = deep}).next;
  const auto pages = medians_ms([&](bool is_deep) {
    ask(economy, {.account = "collector", .op = items{.after = is_deep ? deep.after : std::nullopt}});
  });
  taken.note("first_page", pages[0], "ms");
  taken.note("page_after_20000", pages[1], "ms", {"first_page"});
}

struct blade {
  std::string id;
  std::size_t owner;
};

std::vector<blade> give_each_a_blade(const std::string& url, std::size_t accounts) {
  engine economy{settings_for(url)};
  std::vector<blade> blades;
  while (blades.size() < accounts) {
    std::vector<std::future<result>> made;
    while (made.size() < 4096 && blades.size() + made.size() < accounts)
      made.push_back(economy.submit(write_by(account_name(blades.size() + made.size()), gear(1))));
    for (auto& each : made) blades.push_back({each.get().items.at(0).id, blades.size()});
  }
  return blades;
}

/// On warm accounts. An item's first trade in an engine reads it from the database, and its second doesn't.
void measure_trades(const testbed& place, const std::string& url, figures& taken) {
  auto blades = give_each_a_blade(url, place.accounts);
  std::ranges::shuffle(blades, std::mt19937_64{random_below(place.accounts)});
  engine economy{settings_for(url)};
  warm_up(economy, place.accounts);
  const auto plain =
      for_duration(place.duration, [&] { return next_request(workload::transfers, place.accounts); });
  taken.note("plain_transfers", closed_loop(economy, plain).per_second, "/s");
  for (const auto* name : {"trades_of_stored_items", "trades_of_recent_items"}) {
    const stopwatch watch;
    const auto trades = [&](std::size_t index) -> std::optional<request> {
      if (index == blades.size() || watch.elapsed() >= place.duration) {
        blades.resize(index);
        return std::nullopt;
      }
      auto& [id, owner] = blades[index];
      const auto from = account_name(owner);
      owner = (owner + 1 + random_below(place.accounts - 1)) % place.accounts;
      return write_by(from, transfer{{{from, account_name(owner), {}, {{id, 1}}}}});
    };
    taken.note(name, closed_loop(economy, trades).per_second, "/s", {"plain_transfers"});
  }
}

void open_holds(const std::string& url, std::size_t count, std::chrono::seconds lasts,
                const std::function<std::string(std::size_t)>& maker) {
  engine economy{settings_for(url)};
  const auto until = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now()) + lasts;
  closed_loop(economy, [&](std::size_t index) {
    return index < count
               ? std::optional{write_by(maker(index), hold{.assets = {{"gold", 1}}, .until = until})}
               : std::nullopt;
  });
}

/// Starts an engine whose clock is `ahead`, and times its releases beside a steady stream of requests.
void measure_a_lapse(const std::string& name, const std::string& url, std::chrono::seconds ahead,
                     const std::function<request()>& make, figures& taken) {
  auto chosen = settings_for(url);
  chosen.clock = [ahead] {
    return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now()) + ahead;
  };
  metrics::log log{{}};
  const auto db = persistence::open_database({url, 1min}, log)();
  persistence::add_property(*db, persistence::property::rehearsal);
  const auto has_lapsed_holds = [&] {
    const persistence::unit_of_work transaction{*db, persistence::isolation::latest};
    return !db->read(persistence::query::lapsed_holds{chosen.clock(), 1}).empty();
  };
  const stopwatch watch;
  engine economy{chosen};
  std::atomic<bool> is_over = false;
  constexpr double per_second = 500;
  auto stream = std::async(std::launch::async, [&] {
    return open_loop(
        economy, [&](std::size_t) { return is_over ? std::nullopt : std::optional{make()}; }, per_second);
  });
  while (has_lapsed_holds()) std::this_thread::sleep_for(250ms);
  is_over = true;
  taken.note(name, watch.elapsed().count(), "s");
  taken.note(name + "_p99", stream.get().p99_ms, "ms");
}

}  // namespace

void run_items(const testbed& place, figures& taken) {
  in_new_shop(place, [&](const auto& url) {
    measure_a_large_account(url, taken);
    measure_trades(place, url, taken);
  });
}

void run_holds(const testbed& place, figures& taken) {
  in_new_shop(place, [&](const auto& url) {
    const auto anyone = [&](std::size_t index) { return account_name(index % place.accounts); };
    open_holds(url, 9 * place.accounts, 30 * 24h, anyone);
    open_holds(url, place.accounts, 24h, anyone);
    taken.note("idle_cpu_with_holds", idle_cpu_percent(url, 2 * place.duration), "%");
    measure_a_lapse(
        "lapse_of_many_accounts", url, 25h, [&] { return next_request(workload::spread, place.accounts); },
        taken);

    open_holds(url, place.accounts, 48h, [](std::size_t) { return account_name(0); });
    measure_a_lapse(
        "lapse_of_one_account", url, 49h, [] { return purchase_by(account_name(0)); }, taken);
  });
}

}  // namespace bursar::bench
