#include "books/audit/audit.hpp"

#include <fmt/format.h>

#include "books/audit/accept.hpp"
#include "cli/scan.hpp"
#include "cli/setup.hpp"

namespace bursar::cli {
namespace {

int run_accept(const options& given, const administration& database) {
  const auto now = database.calendar_now();
  const books::acceptance asked{given.accept.value_or(""), given.operator_name, given.reason};
  print(to_json(to_result(books::accept_damage(*database.connect(), asked, now, database.events))) + "\n");
  return EXIT_SUCCESS;
}

}  // namespace

int run_audit(const options& given) {
  const setup around{given, purpose::audit};
  const administration database{around.settings(), persistence::replica_reads::allowed};
  if (given.accept) return run_accept(given, database);

  scan pass{database};
  std::string lines;
  books::audit books{[&](const std::string& mismatch) { lines += metrics::printable(mismatch) + "\n"; },
                     database.draw_key};
  if (given.repair)
    books.repair_through(database.connect, given.yes ? books::lowering::allowed : books::lowering::barred);
  const auto print_lines = [&] {
    pass.pause();
    print(std::exchange(lines, {}));
  };
  try {
    while (books.step(pass.db())) {
      if (!lines.empty()) print_lines();
      pass.update(books.rows());
    }
  } catch (const error&) {
    print_lines();
    throw;
  }
  print_lines();
  const auto left = books.found().left();
  print(fmt::format("audited {} transactions of {} accounts: {}{} mismatch{}{}\n", books.rows(),
                    books.accounts(), given.repair ? fmt::format("{} mended, ", books.found().mended()) : "",
                    left, left == 1 ? "" : "es", given.repair ? " left" : ""));
  return left == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace bursar::cli
