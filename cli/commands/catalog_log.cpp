// The commands that show the published catalogs.
#include <fmt/format.h>

#include "books/reports/releases.hpp"
#include "cli/commands/commands.hpp"
#include "cli/tables.hpp"
#include "codec/json.hpp"
#include "codec/time.hpp"

namespace bursar::cli {
namespace {

struct catalog_log_options {
  database_options database;
  std::optional<std::string> now;
  bool json = false;
  std::size_t limit = 1000;
  std::int64_t before = persistence::past_every_version;
  /// For `show`.
  std::optional<std::int64_t> version;
};

std::string notes_of_release(const persistence::publication_row& row) {
  std::vector<std::string> notes{row.release.signature.reason};
  if (row.release.reverts != 0) notes.push_back(fmt::format("reverts to {}", row.release.reverts));
  if (row.cancelled) {
    const auto& [name, reason] = row.cancelled->signature;
    if (!name.empty() || !reason.empty())
      notes.push_back(fmt::format("cancelled{}{}", name.empty() ? "" : " by " + name,
                                  reason.empty() ? "" : ": " + reason));
  }
  std::erase(notes, "");
  return fmt::format("{}", fmt::join(notes, "; "));
}

std::string release_table(const books::release_page& page) {
  if (page.versions.empty()) return "no catalog has been published\n";
  table rows{{"VERSION", "STATE", "FROM (UTC)", "OPERATOR", "REASON"}};
  for (const auto& [row, state] : page.versions) {
    rows.push_back({std::to_string(row.version), std::string{state},
                    to_the_second(row.release.at.value_or(row.time)), row.release.signature.operator_name,
                    notes_of_release(row)});
  }
  return lay_out(std::move(rows)) +
         (page.next ? fmt::format("for older ones, add --before {}\n", *page.next) : "");
}

int run_catalog_log(const catalog_log_options& given) {
  const setup around{given.database, purpose::use, {.now = given.now}};
  const administration database{around.settings()};
  const auto page = books::list_releases(
      *database.connect(), [&] { return database.calendar_now(); }, given.limit, given.before);
  print(given.json ? books::to_json(page) + '\n' : release_table(page));
  return EXIT_SUCCESS;
}

int run_catalog_show(const catalog_log_options& given) {
  const setup around{given.database, purpose::use, {.now = given.now}};
  const administration database{around.settings()};
  const auto db = database.connect();
  const persistence::unit_of_work transaction{*db, persistence::isolation::latest};
  const auto standing = persistence::read_standing(*db, [&] { return database.calendar_now(); });
  const auto version = given.version.value_or(standing.version());
  if (!given.version && !standing.current && !standing.scheduled)
    throw error{"no catalog has been published: run `bursar catalog publish FILE`"};
  if (!persistence::read_publication(*db, version)) {
    throw error{fmt::format("{}: see `bursar catalog log`",
                            given.version ? fmt::format("there is no catalog version {}", version)
                                          : "no catalog is in effect yet")};
  }
  print(fmt::format("# catalog version {}\n{}", version,
                    codec::without_bom(db->read(persistence::query::catalog_source{version}))));
  return EXIT_SUCCESS;
}

}  // namespace

void add_catalog_log(command_group catalog) {
  constexpr std::size_t max_limit = 100'000;
  auto [log, for_log] = catalog.add("log", "List the versions, newest first", run_catalog_log);
  log.add_flag("--json", for_log.json, "Print JSON");
  log.add_option("--limit", for_log.limit, "How many (default 1000)")
      ->check(CLI::Range(std::size_t{1}, max_limit));
  log.add_option("--before", for_log.before, "Only those before this version")->type_name("N");
  add_now_option(log, for_log.now);
  auto [show, for_show] = catalog.add("show", "Print the current catalog, as TOML", run_catalog_show);
  show.add_option("--version", for_show.version, "Print this version instead")->type_name("N");
  add_now_option(show, for_show.now);
}

}  // namespace bursar::cli
