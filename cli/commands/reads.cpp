#include <bursar/engine.hpp>

#include "actors/engine_access.hpp"
#include "books/archive/history.hpp"
#include "cli/archive_option.hpp"
#include "cli/commands/commands.hpp"
#include "cli/tables.hpp"

namespace bursar::cli {
namespace {

struct read_options {
  database_options database;
  std::string account;
  bool json = false;
};

struct balance_options : read_options {
  balance op;
};

struct history_options : read_options {
  history op;
  std::optional<std::string> since;
  std::optional<std::string> until;
  archive_option archive;
};

/// CLI11 would read such a number as octal.
std::string without_leading_zeros(std::string number) {
  while (number.size() > 1 && number.front() == '0') number.erase(0, 1);
  return number;
}

void add_read_options(CLI::App& to, read_options& given) {
  to.add_option("ACCOUNT", given.account, "The account's id")->required();
  to.add_flag("--json", given.json, "Print the result as JSON");
}

int show(const read_options& given, operation read,
         std::string (*as_table)(const result&, const economy::catalog&),
         const books::archive_folder* folder = nullptr) {
  const request asked{.account = given.account, .op = std::move(read)};
  if (const auto fault = economy::form_fault(asked)) throw settings_error{*fault};
  const setup around{given.database};
  auto chosen = around.drawless_settings();
  chosen.sweep_holds = false;
  engine economy{chosen};
  auto reply = economy.submit(asked).get();
  if (folder != nullptr && reply.archived_before) {
    const administration database{around.patient_settings()};
    books::go_on_in_archive(*database.connect(), *folder, std::get<history>(asked.op), reply);
  }
  if (!given.json && !reply.ok()) throw error{summarize(reply)};
  print(given.json ? to_json(reply) + "\n"
                   : as_table(reply, actors::engine_access::catalog_of(economy)->terms));
  return reply.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
}

int run_balance(const balance_options& given) {
  return show(given, given.op, balance_table);
}

int run_history(const history_options& given) {
  auto page = given.op;
  page.include_refused = page.include_refused || !given.json;
  if (given.since) page.since = time_option("--since", *given.since);
  if (given.until) page.until = time_option("--until", *given.until);
  return show(given, page, history_table, given.archive.open().get());
}

}  // namespace

void add_reads(command_group program) {
  auto [balance, for_balance] = program.add("balance", "Show what an account holds", run_balance);
  add_read_options(balance, for_balance);
  balance.add_option("--only", for_balance.op.only, "Only these assets or pools")
      ->type_name("ASSET,...")
      ->delimiter(',')
      ->allow_extra_args(false);

  auto [history, given] = program.add("history", "Show an account's transactions and refusals", run_history);
  add_read_options(history, given);
  history.add_option("--limit", given.op.limit, "How many, up to 500 (default 50)")
      ->transform(without_leading_zeros);
  history.add_option("--before", given.op.before, "Go on from where the last page ended")
      ->transform(without_leading_zeros);
  history.add_flag("--include-refused", given.op.include_refused, "Put refusals in the JSON too");
  history.add_option("--asset", given.op.asset, "Only those that bear on this asset or pool");
  history.add_option("--ops", given.op.ops, "Only those of these ops")
      ->type_name("OP,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  history.add_option("--since", given.since, "The first moment")->type_name("RFC3339");
  history.add_option("--until", given.until, "The first moment left out")->type_name("RFC3339");
  history.add_option("--after-version", given.op.after_version, "Only those with a higher version")
      ->transform(without_leading_zeros);
  given.archive.add_to(history);
}

}  // namespace bursar::cli
