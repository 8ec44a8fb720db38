// The commands for catalogs, the schema and the draw key, which need no engine.
#include <fmt/format.h>

#include "cli/settings_file.hpp"
#include "cli/setup.hpp"
#include "cli/tables.hpp"
#include "codec/catalog_file.hpp"
#include "codec/json.hpp"
#include "economy/catalog/review.hpp"
#include "economy/draws/chances.hpp"
#include "metrics/standard_error.hpp"

namespace bursar::cli {
namespace {

economy::catalog check_catalog(std::string_view toml, const options& given) {
  auto catalog = codec::parse_catalog(toml, given.file);
  const auto now = given.now
                       ? time_option("--now", *given.now)
                       : std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  const auto [faults, warnings] = economy::review(catalog, now);
  const auto tell = [&](std::string_view kind, const std::vector<std::string>& lines) {
    for (const auto& line : lines)
      metrics::write_to_standard_error(metrics::printable(fmt::format("{}: {}: {}", given.file, kind, line)));
  };
  tell("warning", warnings);
  tell("fault", faults);
  metrics::flush_standard_error();
  if (!faults.empty()) throw error{given.file + " can't be published as it is"};
  return catalog;
}

}  // namespace

int run_catalog_check(const options& given) {
  const auto catalog = check_catalog(read_file(given.file, codec::max_catalog_bytes), given);
  print(fmt::format("{} is valid: {} assets, {} offers, {} rewards\n", metrics::printable(given.file),
                    catalog.assets.size(), catalog.offers.size(), catalog.rewards.size()));
  return EXIT_SUCCESS;
}

int run_catalog_odds(const options& given) {
  const auto catalog = codec::parse_catalog(read_file(given.file, codec::max_catalog_bytes), given.file);
  for (const auto& [id, table] : catalog.tables) {
    if (const auto fault = economy::long_run_fault(table))
      throw error{fmt::format("{}: table {} {}", given.file, economy::quoted(id), *fault)};
  }
  const auto tables = codec::disclose(catalog);
  print(given.json ? codec::to_json(tables) + '\n' : odds_table(tables));
  return EXIT_SUCCESS;
}

int run_catalog_publish(const options& given) {
  const auto toml = read_file(given.file, codec::max_catalog_bytes);
  // A wrong file needn't wait for a server.
  const persistence::catalog_file file{given.file, toml, check_catalog(toml, given)};
  const setup around{given, purpose::make};
  const administration database{around.settings()};
  const auto db = database.connect();
  persistence::adopt_draw_key(*db, database.draw_key);
  const auto now = [&] { return database.calendar_now(); };
  print(fmt::format("catalog version {}\n", persistence::publish_catalog(*db, file, now)));
  return EXIT_SUCCESS;
}

int run_catalog_show(const options& given) {
  const setup around{given};
  const auto db = administration{around.settings()}.connect();
  const persistence::unit_of_work transaction{*db, persistence::isolation::latest};
  const auto current = db->read_catalog(persistence::past_every_version);
  if (!current) throw error{"no catalog has been published: run `bursar catalog publish FILE`"};
  print(fmt::format("# catalog version {}\n{}", current->version,
                    codec::without_bom(db->read_catalog_source(current->version))));
  return EXIT_SUCCESS;
}

int run_migrate(const options& given) {
  const setup around{given, purpose::make};
  metrics::log log{{}};
  const auto version = persistence::migrate_database(around.settings(), log);
  const administration database{around.settings()};
  const auto db = database.connect();
  persistence::adopt_draw_key(*db, database.draw_key);
  if (given.rehearsal) persistence::add_property(*db, persistence::property::rehearsal);
  print(fmt::format("schema version {}{}\n", version, given.rehearsal ? ", marked for rehearsals" : ""));
  return EXIT_SUCCESS;
}

int run_replace_draw_key(const options& given) {
  const auto* old_key = std::getenv("BURSAR_OLD_DRAW_KEY");
  if ((old_key != nullptr) == given.old_key_lost)
    throw settings_error{
        "give either the old key in BURSAR_OLD_DRAW_KEY, so that its rolls can still be checked, or "
        "--old-key-lost"};
  const auto earlier = old_key != nullptr ? std::optional<std::string>{old_key} : std::nullopt;
  const setup around{given};
  const administration database{around.settings()};
  if (database.draw_key.empty()) throw settings_error{"give the new key in BURSAR_DRAW_KEY"};
  persistence::replace_draw_key(*database.connect(), database.draw_key, earlier);
  print("the database has the new draw key, and only engines with that key draw\n");
  return EXIT_SUCCESS;
}

}  // namespace bursar::cli
