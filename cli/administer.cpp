// The commands that work on the database without an engine.
#include <fmt/format.h>

#include "cli/progress.hpp"
#include "cli/setup.hpp"
#include "codec/catalog_file.hpp"
#include "codec/json.hpp"
#include "economy/catalog/warnings.hpp"
#include "metrics/standard_error.hpp"
#include "persistence/audit/audit.hpp"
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

int run_catalog_publish(const options& given) {
  const auto toml = read_file(given.file, codec::max_catalog_bytes);
  // A wrong file needn't wait for a server.
  const persistence::catalog_file file{given.file, toml, check_catalog(toml, given.file)};
  const setup around{given};
  const administration database{around.settings()};
  print(fmt::format("catalog version {}\n", persistence::publish_catalog(*database.connect(), file)));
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

int run_audit(const options& given) {
  const setup around{given};
  const auto db = administration{around.settings()}.connect();
  const auto estimate = [&] {
    const persistence::unit_of_work transaction{*db, persistence::isolation::latest};
    return static_cast<double>(std::max<std::int64_t>(db->estimate_rows(), 1));
  }();
  progress bar{"transactions"};
  persistence::audit books{[&](const std::string& mismatch) {
    bar.clear();
    print(metrics::printable(mismatch) + "\n");
  }};
  while (books.step(*db)) bar.update(books.rows(), static_cast<double>(books.rows()) / estimate);
  bar.clear();
  print(fmt::format("audited {} transactions of {} accounts: {} mismatch{}\n", books.rows(), books.accounts(),
                    books.mismatches(), books.mismatches() == 1 ? "" : "es"));
  return books.mismatches() == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace bursar::cli
