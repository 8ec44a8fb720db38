#include "persistence/audit/audit.hpp"

#include <fmt/format.h>

#include "cli/scan_progress.hpp"
#include "cli/setup.hpp"
#include "persistence/audit/accept.hpp"

namespace bursar::cli {
namespace {

int run_accept(const options& given, const administration& database) {
  const auto now = database.calendar_now();
  const persistence::acceptance asked{given.accept.value_or(""), given.operator_name, given.reason};
  print(to_json(to_result(persistence::accept_damage(*database.connect(), asked, now, database.events))) +
        "\n");
  return EXIT_SUCCESS;
}

}  // namespace

int run_audit(const options& given) {
  const setup around{given};
  const administration database{around.settings()};
  if (given.accept) return run_accept(given, database);

  const auto db = database.connect();
  scan_progress bar{*db};
  persistence::audit books{[&](const std::string& mismatch) {
    bar.clear();
    print(metrics::printable(mismatch) + "\n");
  }};
  if (given.repair) books.repair_through(database.connect);
  while (books.step(*db)) bar.update(books.rows());
  bar.clear();
  const auto left = books.found().left();
  print(fmt::format("audited {} transactions of {} accounts: {}{} mismatch{}{}\n", books.rows(),
                    books.accounts(), given.repair ? fmt::format("{} mended, ", books.found().mended()) : "",
                    left, left == 1 ? "" : "es", given.repair ? " left" : ""));
  return left == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace bursar::cli
