#include "tests/support/server.hpp"

#include "cli/local_server.hpp"
#include "persistence/database.hpp"
#include "tests/support/process.hpp"

namespace bursar::test {

std::string new_database() {
  const auto* chosen = std::getenv("BURSAR_TEST_SERVER");
  const std::string program = chosen != nullptr ? chosen : "";
  if (program == "memory") return "memory:";
  static const temporary_directory directory;
  // Defaults that would merge or mangle ids, were anything left to them.
  static const cli::local_server server{
      {directory.path(),
       program,
       {"--skip-networking", "--character-set-server=latin1", "--sql-mode=ANSI,NO_BACKSLASH_ESCAPES"}}};
  static int count = 0;
  const settings made{.database = server.url("test_" + std::to_string(++count))};
  metrics::log quiet{[](log_level, std::string_view) {}};
  persistence::add_property(*persistence::open_database(made, quiet)(), persistence::property::rehearsal);
  return made.database;
}

settings patient_settings(std::string database) {
  return {.database = std::move(database), .deadline = std::chrono::minutes{5}, .draw_key = draw_key};
}

}  // namespace bursar::test
