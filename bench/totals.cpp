#include "bench/totals.hpp"

#include "bench/engine_runs.hpp"
#include "books/reports/paid.hpp"
#include "books/reports/supply.hpp"
#include "persistence/database.hpp"

namespace bursar::bench {
namespace {

constexpr std::chrono::sys_days last_day = std::chrono::year{2027} / 3 / 20;

request elixir(std::string account) {
  return write_by(std::move(account), purchase{"elixir"});
}

/// Each day, each account buys gems and spends some, at some hour.
void play_days(const testbed& place, const std::string& url, int days) {
  std::atomic<timestamp> now{last_day - std::chrono::days{days - 1}};
  auto chosen = patient_settings_for(url);
  chosen.clock = [&] { return now.load(); };
  metrics::log log{{}};
  persistence::add_property(*persistence::open_database(chosen, log)(), persistence::property::rehearsal);
  engine economy{chosen};
  economy.publish_catalog(
      "assets = { gems.paid = true, elixir = {} }\n"
      "offers.elixir = { price.gems = 10, grants.elixir = 1 }");
  for (int hour = 0; hour < 24 * days; ++hour, now = now.load() + std::chrono::hours{1}) {
    const auto accounts = place.accounts / 24;
    const auto first = static_cast<std::size_t>(hour % 24) * accounts;
    closed_loop(economy, [&](std::size_t index) -> std::optional<request> {
      if (index >= 2 * accounts) return std::nullopt;
      const auto account = account_name(first + index / 2);
      if (index % 2 == 1) return elixir(account);
      return write_by(account, grant{.assets = {{"gems", 12}}, .payment = payment{"JPY", 100, "apple"}});
    });
  }
}

}  // namespace

void run_ceilings(const testbed& place, figures& taken) {
  const std::string shop = "offers.elixir = { price.gold = 10, grants.elixir = 1 }\nassets.elixir = ";
  const auto plain = rate_of(place, shop + "{}", elixir);
  const auto capped =
      rate_of(place, shop + R"({ ceiling = { request = 100, account = 500000, per = "1h" } })", elixir);
  taken.note("purchases_without_ceiling", plain, "/s");
  taken.note("purchases_under_ceiling", capped, "/s", {"purchases_without_ceiling"});
}

void run_daily_reports(const testbed& place, figures& taken) {
  const std::array urls{place.server.url("one_day"), place.server.url("ten_days")};
  play_days(place, urls[0], 1);
  play_days(place, urls[1], 10);
  metrics::log log{{}};
  const std::array dbs{persistence::open_database({urls[0]}, log)(),
                       persistence::open_database({urls[1]}, log)()};
  const auto day = last_day.time_since_epoch().count();
  const auto supply = medians_ms([&](bool is_old) {
    auto& db = *dbs.at(is_old ? 1 : 0);
    const persistence::unit_of_work snapshot{db, persistence::isolation::snapshot};
    books::report_supply(persistence::totals_reader{db}, {day, day},
                         [](const books::supply_line& /*line*/) {});
  });
  const auto paid = medians_ms([&](bool is_old) {
    books::report_paid(*dbs.at(is_old ? 1 : 0), {last_day, last_day + std::chrono::days{1}});
  });
  for (const auto& [name, times] : {std::pair{std::string{"supply"}, supply}, {"paid", paid}}) {
    taken.note(name + "_after_1_day", times[0], "ms");
    taken.note(name + "_after_10_days", times[1], "ms", {name + "_after_1_day"});
  }
  for (const auto& url : urls) audit_and_drop(url);
}

}  // namespace bursar::bench
