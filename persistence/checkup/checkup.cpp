#include "persistence/checkup/checkup.hpp"

#include "persistence/catalogs.hpp"
#include "persistence/database.hpp"
#include "persistence/draw_keys.hpp"
#include "persistence/outbox/consumers.hpp"
#include "persistence/totals/recount.hpp"

namespace bursar::persistence {
namespace {

/// Such as "90 s", "5 min" or "3 days".
std::string roughly(std::chrono::milliseconds age) {
  using namespace std::chrono;
  if (age < 2min) return fmt::format("{} s", floor<seconds>(age).count());
  if (age < 2h) return fmt::format("{} min", floor<minutes>(age).count());
  if (age < 48h) return fmt::format("{} hours", floor<hours>(age).count());
  return fmt::format("{} days", floor<days>(age).count());
}

std::string look_at_clock(store& db, findings& found) {
  const auto own = offset_of(system_time());
  const auto server = db.read(query::survey{});
  if (const auto wrong = clock_fault(own, server.clock)) found.fault(*wrong);
  if (!server.clock) {
    found.warn("this is a test database, which takes any clock for good: keep a real game in another");
    return {};
  }
  return fmt::format("within {} s of the database's", economy::max_clock_error.count());
}

std::string look_at_catalog(const economy::catalog& terms, findings& found) {
  if (terms.version == 0)
    found.warn("none is in effect, so there is no asset: run `bursar catalog publish FILE`");
  return fmt::format("version {}", terms.version);
}

std::string look_at_draw_key(store& db, const economy::catalog& terms, const std::string& key,
                             findings& found) {
  if (terms.tables.empty()) return "not needed, since the catalog has no table";
  const draw_keys known{db, key};
  if (known.last_number() == 0 && !key.empty())
    return "the database will take this one when an engine starts";
  if (const auto secret = known.current(); !secret.lack.empty()) found.fault(secret.lack);
  return "it is the database's";
}

/// By the threshold of the alert `BursarEventsStuck`.
std::string look_at_consumers(store& db, findings& found) {
  constexpr std::size_t max_rows = 20'000;
  const auto all = backlogs(db, max_rows);
  for (const auto& [name, waiting] : all) {
    if (waiting.events == 0 || waiting.oldest_age < std::chrono::minutes{5}) continue;
    found.warn(fmt::format(
        "{} has {}{} events that have waited for up to {}: run `bursar events --consumer NAME --follow`, "
        "or if nobody wants them `bursar consumers --drop NAME`",
        economy::in_quotes(name), std::cmp_less(waiting.rows, max_rows) ? "" : "over ", waiting.events,
        roughly(waiting.oldest_age)));
  }
  return all.empty() ? "there is none, so events aren't kept" : "no event has waited for 5 min";
}

std::string look_at_audit(store& db, std::chrono::milliseconds interval, findings& found) {
  const auto last = db.read(query::last_audit{});
  if (last && last->mismatches != 0) {
    found.fault(fmt::format("the last one, {} ago, found {} mismatches: run `bursar audit` to see them",
                            roughly(last->age), last->mismatches));
  }
  const auto usual = interval.count() != 0 ? interval : settings{}.audit_interval;
  if (last && last->age <= 2 * usual)
    return fmt::format("the last one, {} ago, was clean", roughly(last->age));
  found.warn(fmt::format("no scheduled audit has finished{}: keep an engine running with an audit interval",
                         last ? " for " + roughly(last->age) : ""));
  return {};
}

}  // namespace

std::vector<finding> check_deployment(const settings& chosen) {
  if (chosen.database == "memory:") throw settings_error{"memory: has nothing to check: name a database"};
  findings found;
  if (!check_server(mysql::parse_address(chosen.database), chosen, found)) return found.all();
  metrics::log log{chosen.log};
  const auto db = open_database(chosen, log, replica_reads::allowed)();
  const auto check = [&](std::string_view name, const auto& look) {
    found.check(name, [&] {
      const unit_of_work transaction{*db, isolation::snapshot};
      return look();
    });
  };
  check("clock", [&] { return look_at_clock(*db, found); });
  catalog_cache catalogs;
  check("catalog", [&] { return look_at_catalog(catalogs.follow(*db)->terms, found); });
  check("draw_key",
        [&] { return look_at_draw_key(*db, catalogs.follow(*db)->terms, chosen.draw_key, found); });
  check("totals", [&] {
    if (last_recount(*db).state == recount_state::running) {
      found.warn("they are being counted, after an upgrade or a repair: wait for that before any report");
    } else {
      require_counted_totals(*db);
    }
    return "they are counted";
  });
  check("consumers", [&] { return look_at_consumers(*db, found); });
  check("audit", [&] { return look_at_audit(*db, chosen.audit_interval, found); });
  return found.all();
}

}  // namespace bursar::persistence
