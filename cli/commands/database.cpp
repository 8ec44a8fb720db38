// The commands for the schema and the draw key.
#include <fmt/format.h>

#include "cli/commands/commands.hpp"

namespace bursar::cli {
namespace {

struct migrate_options {
  database_options database;
  bool rehearsal = false;
  bool yes = false;
};

struct draw_key_options {
  database_options database;
  bool old_key_lost = false;
};

/// The mark can't be removed, and BURSAR_DB may still name a live game.
void mark_for_rehearsals(persistence::store& db, bool is_confirmed) {
  using namespace persistence;
  constexpr std::size_t rows_of_a_test = 10'000;
  if (const unit_of_work transaction{db, isolation::latest};
      !is_confirmed && !db.read(query::properties{}).contains(property::rehearsal) &&
      db.read(query::skip_rows{{}, rows_of_a_test})) {
    throw settings_error{
        "this database has 10,000 transactions or more, and would take any clock for good: "
        "if it is a copy for tests, add --yes"};
  }
  add_property(db, property::rehearsal);
}

int run_migrate(const migrate_options& given) {
  const setup around{given.database, purpose::make};
  metrics::log log{{}};
  const auto version = persistence::migrate_database(around.settings(), log);
  const administration database{around.settings()};
  const auto db = database.connect();
  persistence::adopt_draw_key(*db, database.draw_key);
  if (given.rehearsal) mark_for_rehearsals(*db, given.yes);
  print(fmt::format("schema version {}{}\n", version, given.rehearsal ? ", marked for rehearsals" : ""));
  return EXIT_SUCCESS;
}

int run_replace_draw_key(const draw_key_options& given) {
  const auto* old_key = std::getenv("BURSAR_OLD_DRAW_KEY");
  if ((old_key != nullptr) == given.old_key_lost)
    throw settings_error{
        "give either the old key in BURSAR_OLD_DRAW_KEY, so that its rolls can still be checked, or "
        "--old-key-lost"};
  const auto earlier = old_key != nullptr ? std::optional<std::string>{old_key} : std::nullopt;
  const setup around{given.database};
  const administration database{around.settings()};
  if (database.draw_key.empty()) throw settings_error{"give the new key in BURSAR_DRAW_KEY"};
  persistence::replace_draw_key(*database.connect(), database.draw_key, earlier);
  print("the database has the new draw key, and only engines with that key draw\n");
  return EXIT_SUCCESS;
}

}  // namespace

void add_database_commands(command_group program) {
  auto [migrate, for_migrate] =
      program.add("migrate", "Make the database, or bring its schema up to date", run_migrate);
  auto* rehearsal = migrate.add_flag("--rehearsal", for_migrate.rehearsal,
                                     "Mark it for good as a test database, which takes any clock");
  migrate.add_flag("--yes", for_migrate.yes, "Mark it even if it is large")->needs(rehearsal);
  auto [replace, for_replace] =
      program.add("replace-draw-key", "Change the draw key from BURSAR_OLD_DRAW_KEY to BURSAR_DRAW_KEY",
                  run_replace_draw_key);
  replace.add_flag("--old-key-lost", for_replace.old_key_lost,
                   "Do without the old key, whose rolls can then never be checked");
}

}  // namespace bursar::cli
