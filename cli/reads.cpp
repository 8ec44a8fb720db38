#include <bursar/engine.hpp>

#include "cli/settings_file.hpp"
#include "cli/setup.hpp"
#include "cli/tables.hpp"

namespace bursar::cli {
namespace {

int show(const options& given, operation read, std::string (*as_table)(const result&)) {
  request asked{.account = given.account, .op = std::move(read)};
  if (const auto fault = economy::form_fault(asked)) throw settings_error{*fault};
  const setup around{given};
  auto chosen = around.drawless_settings();
  chosen.sweep_holds = false;
  engine economy{chosen};
  const auto reply = economy.submit(std::move(asked)).get();
  if (!given.json && !reply.ok()) throw error{summarize(reply)};
  print(given.json ? to_json(reply) + "\n" : as_table(reply));
  return reply.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace

int run_balance(const options& given) {
  return show(given, given.balance, balance_table);
}

int run_history(const options& given) {
  auto page = given.history;
  page.include_refused = page.include_refused || !given.json;
  if (given.since) page.since = time_option("--since", *given.since);
  if (given.until) page.until = time_option("--until", *given.until);
  return show(given, page, history_table);
}

}  // namespace bursar::cli
