// The commands for catalogs and the schema, which need no engine.
#include <fmt/format.h>

#include "cli/rehearsal.hpp"
#include "cli/setup.hpp"
#include "cli/tables.hpp"
#include "codec/catalog_file.hpp"
#include "codec/json.hpp"
#include "economy/catalog/warnings.hpp"
#include "economy/draws/chances.hpp"
#include "metrics/standard_error.hpp"
#include "persistence/database.hpp"

namespace bursar::cli {
namespace {

economy::catalog check_catalog(std::string_view toml, const std::string& file) {
  auto catalog = codec::parse_catalog(toml, file);
  for (const auto& warning : economy::warnings_about(catalog)) {
    metrics::write_to_standard_error(metrics::printable(fmt::format("{}: warning: {}", file, warning)));
  }
  metrics::flush_standard_error();
  return catalog;
}

}  // namespace

int run_catalog_check(const options& given) {
  const auto catalog = check_catalog(read_file(given.file, codec::max_catalog_bytes), given.file);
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
  const persistence::catalog_file file{given.file, toml, check_catalog(toml, given.file)};
  const setup around{given};
  const administration database{around.settings()};
  if (given.now) warn_of_real_time(around.settings());
  const auto now = [&] { return database.calendar_now(); };
  print(fmt::format("catalog version {}\n", persistence::publish_catalog(*database.connect(), file, now)));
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
  const setup around{given};
  metrics::log log{{}};
  print(fmt::format("schema version {}\n", persistence::migrate_database(around.settings().database, log)));
  return EXIT_SUCCESS;
}

}  // namespace bursar::cli
