// A closing export goes in three steps: it checks that every account can move, closes them, and prints what
// the closing took. So no line leaves before its goods are gone from here, and a second run prints the same.
#include "books/moves/export.hpp"

#include <fmt/format.h>

#include <bursar/engine.hpp>

#include "actors/service_handle.hpp"
#include "cli/archive_option.hpp"
#include "cli/commands/commands.hpp"
#include "cli/progress.hpp"
#include "cli/result_printer.hpp"
#include "codec/account_line.hpp"
#include "codec/count_of.hpp"
#include "codec/json.hpp"
#include "codec/time.hpp"
#include "economy/moves/faults.hpp"
#include "metrics/printable.hpp"
#include "metrics/standard_error.hpp"

namespace bursar::cli {
namespace {

using codec::count_of;
using economy::in_quotes;

struct export_options {
  database_options database;
  std::vector<std::string> accounts;
  bool all = false;
  bool history = false;
  bool close = false;
  archive_option archive;
};

void tell(const std::string& line) {
  metrics::write_to_standard_error(metrics::printable(line));
}

std::string line_of(books::exported_account each, bool with_history) {
  const auto id = each.state.id;
  auto line = codec::to_account_line(std::move(each.state), with_history ? &each.history : nullptr);
  if (line.size() > codec::max_account_line_bytes)
    throw error{
        fmt::format("account {} takes over 256 MiB, which is more than a line may have", in_quotes(id))};
  return line;
}

/// Returns the accounts that may have goods left. Throws `error` unless all can move.
std::vector<std::string> check_can_move(const administration& database, const books::export_order& order,
                                        const books::archive_folder* folder, const stop_signals& stop) {
  std::vector<std::string> to_close;
  std::map<std::string, std::string> successors;
  std::size_t holds = 0;
  std::size_t earlier = 0;
  progress bar{"accounts checked"};
  const auto name_hold = [&](const std::string& maker, const economy::portable::hold& held) {
    if (held.until && *held.until <= database.calendar_now()) return;
    bar.clear();
    tell(fmt::format("account {} has the open hold {}{}", in_quotes(maker), held.transaction,
                     held.to.empty() ? "" : " for " + in_quotes(held.to)));
    ++holds;
  };
  const auto check = [&](books::exported_account&& each, const economy::catalog& terms) {
    stop.throw_if_raised();
    const auto& state = each.state;
    if (!order.accounts.empty()) successors[state.id] = state.into;
    if (state.is_closed) return;
    if (const auto fault = economy::account_fault(state, terms))
      throw error{fmt::format("nothing was closed, since no import would take account {}: {}",
                              in_quotes(state.id), *fault)};
    for (const auto& held : state.holds) name_hold(state.id, held);
    for (const auto& [made_at, held] : each.awaited) name_hold(made_at.account, held);
    earlier += each.closed ? 1 : 0;
    to_close.push_back(state.id);
    line_of(std::move(each), order.max_history_bytes != 0);
    bar.update(std::ssize(to_close), std::nullopt);
  };
  books::export_accounts(*database.connect(), order, folder, {check});
  bar.clear();
  for (const auto& [id, into] : successors) {
    if (!into.empty() && !successors.contains(into))
      throw error{fmt::format("nothing was closed: account {} has been merged into {}, so name that one",
                              in_quotes(id), in_quotes(into))};
  }
  if (holds != 0)
    throw error{fmt::format("nothing was closed, because of {}: capture or release each",
                            count_of(holds, "open hold"))};
  if (earlier != 0)
    tell(fmt::format("an earlier export closed {} of these, and they are printed again", earlier));
  return to_close;
}

void close_accounts(std::vector<std::string> accounts, bool with_all, const settings& chosen,
                    const stop_signals& stop) {
  std::mutex mutex;
  std::vector<std::string> with_more;
  std::optional<result> failure;
  result_printer printer{chosen, stop, [&](const result& reply, std::size_t /*number*/) {
                           const std::scoped_lock lock{mutex};
                           if (reply.quantity_left != 0) with_more.push_back(reply.account);
                           if (!reply.ok() && !failure) failure = reply;
                           return "";
                         }};
  engine economy{chosen};
  const auto handle = service_handle::of(economy);
  progress bar{"accounts closed"};
  for (; !accounts.empty() && !failure; accounts = std::exchange(with_more, {})) {
    for (std::size_t sent = 0; sent < accounts.size(); ++sent) {
      if (!printer.wait_for_room()) stop.throw_if_raised();
      request asked{.account = accounts[sent], .op = move_out{with_all, true}};
      handle->submit({.paces_itself = true}, asked, printer.next_place(asked, {}));
      bar.update(static_cast<std::int64_t>(sent),
                 static_cast<double>(sent) / static_cast<double>(accounts.size()));
    }
    if (!printer.wait_until_printed()) stop.throw_if_raised();
  }
  if (failure)
    throw error{fmt::format("account {} isn't closed: {}. Others may be, so run the same command again",
                            in_quotes(failure->account), failure->message)};
}

/// Returns how many it left out, since they are open.
std::size_t print_accounts(const administration& database, const books::export_order& order,
                           const books::archive_folder* folder, const stop_signals& stop) {
  constexpr std::size_t bytes_at_once = std::size_t{1} << 20U;
  std::int64_t printed = 0;
  std::size_t open = 0;
  std::int64_t gone = 0;
  std::string lines;
  const auto keeps_waiting = std::bind_front(&stop_signals::keeps_waiting, &stop);
  const auto flush = [&] { print(std::exchange(lines, {}), keeps_waiting); };
  const auto add_line = [&](const std::string& line) {
    if (lines.size() + line.size() > bytes_at_once) flush();
    if (line.size() > bytes_at_once) {
      print(line, keeps_waiting);
    } else {
      lines += line;
    }
    lines += '\n';
  };
  progress bar{"accounts", isatty(STDOUT_FILENO) == 0};
  const auto add_account = [&](books::exported_account&& each, const economy::catalog& /*terms*/) {
    stop.throw_if_raised();
    if (order.is_closing && !each.closed) {
      ++open;
      return;
    }
    gone += each.state.is_closed && each.state.into.empty() ? 1 : 0;
    add_line(line_of(std::move(each), order.max_history_bytes != 0));
    bar.update(++printed, std::nullopt);
  };
  const auto add_notice = [&](const chargeback& said) { add_line(codec::to_json(request{.op = said})); };
  books::export_accounts(*database.connect(), order, folder, {add_account, add_notice});
  flush();
  bar.clear();
  tell(fmt::format("{} {}", order.is_closing ? "closed and exported" : "exported",
                   count_of(printed, "account")));
  if (gone != 0) {
    tell(
        fmt::format("{} of those had moved away before, and so came without goods; for the goods again, "
                    "run `export ACCOUNT --close`",
                    gone));
  }
  return open;
}

int run_export(const export_options& given) {
  if (given.all != given.accounts.empty()) throw settings_error{"name some accounts, or give --all"};
  books::export_order order{{}, given.history ? codec::max_account_line_bytes : 0, given.close};
  for (std::set<std::string_view> named; const auto& id : given.accounts) {
    if (const auto fault = economy::id_fault(id, economy::max_id_bytes))
      throw settings_error{"account " + *fault};
    if (named.insert(id).second) order.accounts.push_back(id);
  }
  const auto folder = given.archive.open();
  const stop_signals stop;
  const setup around{given.database};
  const administration database{around.patient_settings()};
  if (given.close)
    close_accounts(check_can_move(database, order, folder.get(), stop), given.all, around.one_pass_settings(),
                   stop);
  if (const auto open = print_accounts(database, order, folder.get(), stop); open != 0)
    throw error{fmt::format("the game has opened {} meanwhile: stop its writes, and run this again",
                            count_of(open, "account"))};
  return EXIT_SUCCESS;
}

}  // namespace

void add_export(command_group program) {
  auto [command, given] =
      program.add("export", "Print accounts' whole state, one JSON object a line", run_export);
  command.add_option("ACCOUNT", given.accounts, "The accounts' ids");
  command.add_flag("--all", given.all, "Every account");
  command.add_flag("--history", given.history, "Add their transactions");
  command.add_flag("--close", given.close, "Close them for good first, to move them to another database");
  given.archive.add_to(command);
}

}  // namespace bursar::cli
