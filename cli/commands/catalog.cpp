#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "cli/tables.hpp"
#include "codec/catalog_file.hpp"
#include "codec/json.hpp"
#include "economy/catalog/review.hpp"
#include "economy/draws/chances.hpp"
#include "metrics/standard_error.hpp"

namespace bursar::cli {
namespace {

struct check_options {
  /// Unused, so that one command line serves for `check` and `publish`.
  database_options database;
  std::string file;
};

struct odds_options : check_options {
  bool json = false;
};

struct publish_options : check_options {
  std::optional<std::string> now;
};

struct show_options {
  database_options database;
};

economy::catalog check_catalog(std::string_view toml, const std::string& file,
                               const std::optional<std::string>& fixed_time = {}) {
  auto catalog = codec::parse_catalog(toml, file);
  const auto now = fixed_time
                       ? time_option("--now", *fixed_time)
                       : std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  const auto [faults, warnings] = economy::review(catalog, now);
  const auto tell = [&](std::string_view kind, const std::vector<std::string>& lines) {
    for (const auto& line : lines)
      metrics::write_to_standard_error(metrics::printable(fmt::format("{}: {}: {}", file, kind, line)));
  };
  tell("warning", warnings);
  tell("fault", faults);
  metrics::flush_standard_error();
  if (!faults.empty()) throw error{file + " can't be published as it is"};
  return catalog;
}

int run_catalog_check(const check_options& given) {
  const auto catalog = check_catalog(read_file(given.file, codec::max_catalog_bytes), given.file);
  print(fmt::format("{} is valid: {} assets, {} offers, {} rewards\n", metrics::printable(given.file),
                    catalog.assets.size(), catalog.offers.size(), catalog.rewards.size()));
  return EXIT_SUCCESS;
}

int run_catalog_odds(const odds_options& given) {
  const auto catalog = codec::parse_catalog(read_file(given.file, codec::max_catalog_bytes), given.file);
  for (const auto& [id, table] : catalog.tables) {
    if (const auto fault = economy::long_run_fault(table))
      throw error{fmt::format("{}: table {} {}", given.file, economy::in_quotes(id), *fault)};
  }
  const auto tables = codec::disclose(catalog);
  print(given.json ? codec::to_json(tables) + '\n' : odds_table(tables));
  return EXIT_SUCCESS;
}

int run_catalog_publish(const publish_options& given) {
  const auto toml = read_file(given.file, codec::max_catalog_bytes);
  // A wrong file needn't wait for a server.
  const persistence::catalog_file file{given.file, toml, check_catalog(toml, given.file, given.now)};
  const setup around{given.database, purpose::make, {.now = given.now}};
  const administration database{around.settings()};
  const auto db = database.connect();
  persistence::adopt_draw_key(*db, database.draw_key);
  const auto now = [&] { return database.calendar_now(); };
  print(fmt::format("catalog version {}\n", persistence::publish_catalog(*db, file, now)));
  return EXIT_SUCCESS;
}

int run_catalog_show(const show_options& given) {
  const setup around{given.database};
  const auto db = administration{around.settings()}.connect();
  const persistence::unit_of_work transaction{*db, persistence::isolation::latest};
  const auto current = db->read(persistence::query::catalog{});
  if (!current) throw error{"no catalog has been published: run `bursar catalog publish FILE`"};
  print(fmt::format("# catalog version {}\n{}", current->version,
                    codec::without_bom(db->read(persistence::query::catalog_source{current->version}))));
  return EXIT_SUCCESS;
}

}  // namespace

void add_catalog(command_group program) {
  auto catalog = program.add_group("catalog", "Check, publish or show a catalog, or print its odds");
  const auto add_file = [](const auto& added) {
    added.first.add_option("FILE", added.second.file, "The catalog, in TOML")->required();
    return added;
  };
  add_file(catalog.add("check", "Check a catalog file; no database is opened", run_catalog_check));
  auto [odds, for_odds] = add_file(catalog.add(
      "odds", "Print the chances of each table's entries; no database is opened", run_catalog_odds));
  odds.add_flag("--json", for_odds.json, "Print them as JSON");
  auto [publish, for_publish] =
      add_file(catalog.add("publish", "Publish a catalog as the next version", run_catalog_publish));
  add_now_option(publish, for_publish.now);
  catalog.add("show", "Print the current catalog", run_catalog_show);
}

}  // namespace bursar::cli
