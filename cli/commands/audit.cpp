#include "books/audit/audit.hpp"

#include <fmt/format.h>

#include "books/audit/accept.hpp"
#include "books/audit/archive.hpp"
#include "cli/archive_option.hpp"
#include "cli/commands/commands.hpp"
#include "cli/scan.hpp"
#include "codec/count_of.hpp"

namespace bursar::cli {
namespace {

struct audit_options {
  database_options database;
  bool repair = false;
  bool may_lower = false;
  std::optional<std::string> accept;
  std::string operator_name;
  std::string reason;
  archive_option archive;
};

/// What the audit of an archive's files adds to that of the database.
struct archive_findings {
  std::string audited{};
  std::int64_t mended = 0;
  std::int64_t left = 0;
};

archive_findings audit_files(books::archive_folder& folder, bool repairs, const administration& database) {
  progress bar{"archived transactions"};
  std::optional<books::archive_custody> custody;
  if (repairs) custody.emplace(database.connect, folder);
  std::string lines;
  books::archive_audit files{
      database.connect, folder,
      [&](const std::string& mismatch) { lines += metrics::printable(mismatch) + "\n"; }, database.draw_key,
      custody ? &*custody : nullptr};
  for (bool goes_on = true; goes_on; bar.update(files.rows(), std::nullopt)) {
    goes_on = files.step();
    if (!lines.empty()) bar.clear();
    print(std::exchange(lines, {}));
  }
  if (custody) custody->release();
  return {fmt::format(", and {} in {}", files.rows(), codec::count_of(files.files(), "archive file")),
          files.found().mended(), files.found().left()};
}

int run_accept(const audit_options& given, const administration& database) {
  const auto now = database.calendar_now();
  const books::acceptance asked{given.accept.value_or(""), given.operator_name, given.reason};
  print(to_json(to_result(books::accept_damage(database.connect, asked, now, database.events))) + "\n");
  return EXIT_SUCCESS;
}

int audit_or_accept(const audit_options& given) {
  const auto folder = given.archive.open();
  const setup around{given.database, purpose::audit};
  const administration database{around.patient_settings(), persistence::replica_reads::allowed};
  if (given.accept) return run_accept(given, database);

  // First, since the rest starts from the checkpoints that this mends.
  const auto files = folder ? audit_files(*folder, given.repair, database) : archive_findings{};
  scan pass{database};
  std::string lines;
  books::audit books{[&](const std::string& mismatch) { lines += metrics::printable(mismatch) + "\n"; },
                     database.draw_key};
  if (given.repair)
    books.repair_through(database.connect,
                         given.may_lower ? books::lowering::allowed : books::lowering::barred);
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
  const auto left = books.found().left() + files.left;
  print(fmt::format("audited {} transactions of {} accounts{}: {}{} mismatch{}{}\n", books.rows(),
                    books.accounts(), files.audited,
                    given.repair ? fmt::format("{} mended, ", books.found().mended() + files.mended) : "",
                    left, left == 1 ? "" : "es", given.repair ? " left" : ""));
  return left == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int run_audit(const audit_options& given) try {
  return audit_or_accept(given);
} catch (const settings_error&) {
  throw;
} catch (const no_database&) {
  throw;
} catch (const std::exception& cause) {
  if (given.accept) throw;
  throw unfinished{fmt::format("the audit didn't finish: {}", cause.what())};
}

}  // namespace

void add_audit(command_group program) {
  auto [audit, given] =
      program.add("audit", "Check the books, and name each account that is wrong", run_audit);
  auto* repair = audit.add_flag("--repair", given.repair,
                                "Rebuild what differs from the transactions; engines may go on");
  audit.add_flag("--yes", given.may_lower, "Let the repair lower what an account holds")->needs(repair);
  given.archive.add_to(audit);
  auto* accept =
      audit.add_option("--accept", given.accept,
                       "Audit nothing, but put on record an account's damage that no repair can mend");
  accept->type_name("ACCOUNT")->excludes(repair);
  for (auto* note : {audit.add_option("--operator", given.operator_name, "Who accepts it"),
                     audit.add_option("--reason", given.reason, "Why")}) {
    accept->needs(note->needs(accept));
  }
}

}  // namespace bursar::cli
