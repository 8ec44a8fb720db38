// An import reads its file twice. The first time it checks each line, and sends each account's first part as
// a dry run.
#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <bursar/engine.hpp>

#include "actors/engine_access.hpp"
#include "actors/service_handle.hpp"
#include "cli/commands/commands.hpp"
#include "cli/line_reader.hpp"
#include "cli/progress.hpp"
#include "cli/result_printer.hpp"
#include "codec/account_line.hpp"
#include "codec/count_of.hpp"
#include "codec/line_faults.hpp"
#include "economy/moves/arrival.hpp"
#include "economy/moves/faults.hpp"
#include "metrics/printable.hpp"
#include "metrics/standard_error.hpp"

namespace bursar::cli {
namespace {

using codec::count_of;
using economy::in_quotes;

struct import_options {
  database_options database;
  std::string file;
  std::string prefix;
  bool dry_run = false;
  bool shared_receipts = false;
};

void add_prefix(const std::string& prefix, economy::portable::account& whole) {
  const auto rename = [&](std::string& id) { id.insert(0, id.empty() ? "" : prefix); };
  rename(whole.id);
  rename(whole.into);
  for (auto& each : whole.holds) rename(each.to);
}

std::string map_line(const std::string& account, std::string_view kind, const std::string& old_id,
                     const std::string& new_id) {
  using codec::json_string;
  return codec::escape_controls(fmt::format(R"({{"account":{},"kind":"{}","old":{},"new":{}}})",
                                            json_string(account), kind, json_string(old_id),
                                            json_string(new_id))) +
         '\n';
}

/// What one reading of the file has sent, and what came of it. It is thread-safe.
class import_results {
 public:
  struct sent {
    std::size_t line = 0;
    /// The account is open once this is `ok`, and `items` is then printed.
    bool is_last = false;
    std::string items{};
    std::string old_hold{};
    /// The dry run of a merged account, which may yet be left out.
    bool is_tentative = false;
  };

  void expect(sent next) {
    const std::scoped_lock lock{mutex_};
    waiting_[count_++] = std::move(next);
  }

  void add_fault(std::size_t line, std::string fault) {
    const std::scoped_lock lock{mutex_};
    faults.add(line, std::move(fault));
  }

  /// What to print for the result of a request.
  std::string note(const result& reply, std::size_t number) {
    const std::scoped_lock lock{mutex_};
    auto asked = std::move(waiting_.extract(number).mapped());
    if (asked.is_tentative) {
      tentative[asked.line] = {reply.ok() ? "" : reply.message, reply.replayed};
      return "";
    }
    if (!reply.ok()) {
      const auto whose = reply.account.empty() ? "" : fmt::format("account {}: ", in_quotes(reply.account));
      if (failed_lines_.insert(asked.line).second) faults.add(asked.line, whose + reply.message);
      return "";
    }
    if (asked.is_last) ++(reply.replayed ? earlier : opened);
    if (reply.early_notice) early_notices.emplace_back(asked.line, *reply.early_notice);
    if (asked.old_hold.empty() || reply.transaction.empty()) return std::move(asked.items);
    return map_line(reply.account, "hold", asked.old_hold, reply.transaction) + asked.items;
  }

  // Read these once all that was sent has been answered.
  codec::line_faults faults;
  std::size_t opened = 0;
  std::size_t earlier = 0;
  std::vector<std::pair<std::size_t, chargeback>> early_notices;
  /// By line: any fault, and whether it was a replay.
  absl::flat_hash_map<std::size_t, std::pair<std::string, bool>> tentative;

 private:
  std::mutex mutex_;
  std::size_t count_ = 0;
  absl::flat_hash_map<std::size_t, sent> waiting_;
  std::set<std::size_t> failed_lines_;
};

class import_pass {
 public:
  enum class aim { check, open };

  import_pass(aim meant, const import_options& given, engine& economy, const settings& chosen,
              const stop_signals& stop)
      : aim_(meant),
        given_(given),
        economy_(economy),
        catalog_(actors::engine_access::catalog_of(economy)),
        stop_(stop),
        printer_(chosen, stop, std::bind_front(&import_results::note, &results)) {}

  /// Throws `error` at a signal.
  void run(const descriptor& file) {
    lseek(file.get(), 0, SEEK_SET);
    line_reader lines{file.get(), codec::max_account_line_bytes, stop_};
    progress bar{aim_ == aim::check ? "lines checked" : "lines imported"};
    while (auto line = lines.take_next()) {
      line_ = lines.number();
      try {
        std::visit([this](auto&& read) { take(std::forward<decltype(read)>(read)); },
                   codec::from_account_line(std::move(*line)));
      } catch (const codec::decode_error& cause) {
        results.add_fault(line_, cause.what());
      }
      bar.update(static_cast<std::int64_t>(line_), lines.fraction());
    }
    if (lines.was_interrupted() || !printer_.wait_until_printed()) stop_.throw_if_raised();
    // Last, since a notice can't reach an account that is only half imported.
    std::ranges::move(results.early_notices, std::back_inserter(notices));
    for (const auto& [line, said] : notices) {
      if (aim_ == aim::open) send({.op = said}, {line});
    }
    if (!printer_.wait_until_printed()) stop_.throw_if_raised();
    printer_.finish();
    follow_merges();
  }

  import_results results;
  std::vector<std::pair<std::size_t, chargeback>> notices;
  /// The lines of accounts that had left the other database, and of those that were merged into them. The
  /// check finds them.
  std::set<std::size_t> gone;
  /// The check finds these too.
  std::map<std::string, std::vector<std::string>> families;

 private:
  struct closed_line {
    std::string into;
    std::size_t number = 0;
  };

  /// A merged account must lead to its own successor, and not to whoever has that id here.
  void follow_merges() {
    std::map<std::string, std::string> merges;
    for (const auto& [id, line] : closed_) {
      const auto* last = &line;
      for (std::size_t merges = 0; merges < economy::max_merged_accounts && closed_.contains(last->into);
           ++merges)
        last = &closed_.at(last->into);
      if (last->into.empty()) {
        gone.insert(line.number);
        continue;
      }
      auto [fault, was_replayed] = results.tentative[line.number];
      if (!accounts_.contains(last->into) || closed_.contains(last->into))
        fault = "its merges must lead to an open account of this file";
      if (!fault.empty()) results.add_fault(line.number, fmt::format("account {}: {}", in_quotes(id), fault));
      if (fault.empty()) merges[id] = line.into;
      ++(was_replayed ? results.earlier : results.opened);
    }
    families = economy::families_of(merges);
    for (const auto& [id, merged] : families) {
      if (merged.size() > economy::max_merged_accounts && accounts_.contains(id))
        results.add_fault(accounts_.at(id), fmt::format("account {}: at most {} may be merged into it",
                                                        in_quotes(id), economy::max_merged_accounts));
    }
  }

  void take(chargeback said) { notices.emplace_back(line_, std::move(said)); }

  void take(economy::portable::account whole) {
    add_prefix(given_.prefix, whole);
    const auto refuse = [&, id = whole.id](std::string_view fault) {
      results.add_fault(line_, fmt::format("account {}: {}", in_quotes(id), fault));
    };
    if (const auto fault = economy::account_fault(whole, catalog_->terms)) return refuse(*fault);
    if (aim_ == aim::check && (whole.is_closed || !whole.into.empty()))
      closed_.emplace(whole.id, closed_line{whole.into, line_});
    if ((whole.is_closed && whole.into.empty()) || gone.contains(line_)) return;
    economy::import_terms terms{codec::digest_of(whole),
                                actors::engine_access::environment_of(economy_).calendar_now(),
                                given_.shared_receipts};
    if (const auto* merged = economy::find(families, whole.id)) terms.merged = *merged;
    auto plan = economy::plan_opening(std::move(whole), terms, catalog_->terms);
    if (aim_ == aim::open) return send_parts(std::move(plan));
    auto& first = plan.parts.front();
    if (const auto fault = repeat_in(first)) return refuse(*fault);
    first.dry_run = true;
    const bool is_merged = closed_.contains(first.account);
    send(std::move(first), {.line = line_, .is_last = true, .is_tentative = is_merged});
  }

  economy::fault repeat_in(const request& first) {
    if (const auto [known, is_new] = accounts_.emplace(first.account, line_); !is_new)
      return fmt::format("line {} has it too", known->second);
    for (const auto& source : std::get<move_in>(first.op).brought->sources) {
      const auto [known, is_new] = sources_.emplace(source, line_);
      if (!is_new && (!given_.shared_receipts || known->second == line_))
        return fmt::format(
            "line {} has the receipt {} too{}", known->second, in_quotes(source),
            known->second == line_ ? "" : "; if they are two players, --shared-receipts leaves it with one");
    }
    return std::nullopt;
  }

  void send_parts(economy::opening_plan plan) {
    for (auto& part : plan.parts) {
      import_results::sent next{line_, &part == &plan.parts.back()};
      if (const auto& held = std::get<move_in>(part.op).brought->hold) next.old_hold = held->transaction;
      if (next.is_last) {
        for (const auto& [old_id, new_id] : plan.items)
          next.items += map_line(part.account, "item", old_id, new_id);
      }
      send(std::move(part), std::move(next));
    }
  }

  void send(request asked, import_results::sent what) {
    if (!printer_.wait_for_room()) stop_.throw_if_raised();
    results.expect(std::move(what));
    service_handle::of(economy_)->submit({.paces_itself = true}, asked,
                                         printer_.next_place(asked, catalog_->terms));
  }

  aim aim_;
  const import_options& given_;
  engine& economy_;
  persistence::catalog_cache::entry catalog_;
  const stop_signals& stop_;
  std::size_t line_ = 0;
  /// Each with its first line.
  absl::flat_hash_map<std::string, std::size_t> accounts_;
  absl::flat_hash_map<std::string, std::size_t> sources_;
  std::map<std::string, closed_line> closed_;
  result_printer printer_;
};

void throw_for(const codec::line_faults& faults, const std::string& file, std::string_view outcome) {
  if (faults.count() == 0) return;
  for (const auto& line : faults.listed(file)) metrics::write_to_standard_error(metrics::printable(line));
  throw error{fmt::format("{} {}", outcome, count_of(faults.count(), "line"))};
}

std::string summary_of(const import_pass& done, bool is_dry_run) {
  auto text = fmt::format("{} {}", is_dry_run ? "a dry run: this would import" : "imported",
                          count_of(done.results.opened, "account"));
  if (done.results.earlier != 0) text += fmt::format("; {} had been imported before", done.results.earlier);
  if (!done.gone.empty()) text += fmt::format("; left out {} that had gone elsewhere", done.gone.size());
  if (!done.notices.empty()) text += fmt::format("; {} of a store", count_of(done.notices.size(), "notice"));
  return text;
}

int run_import(const import_options& given) {
  if (const auto fault = economy::id_fault(given.prefix + "x", economy::max_id_bytes))
    throw settings_error{"--prefix " + *fault};
  const auto file = open_for_rereading(given.file);
  const setup around{given.database};
  auto chosen = around.one_pass_settings();
  chosen.sweep_holds = false;
  const stop_signals stop;
  engine economy{chosen};
  if (actors::engine_access::catalog_of(economy)->terms.version == 0)
    throw error{"no catalog has been published: run `bursar catalog publish FILE`"};

  auto pass = std::make_unique<import_pass>(import_pass::aim::check, given, economy, chosen, stop);
  pass->run(file);
  throw_for(pass->results.faults, given.file, "nobody was imported, because of");
  if (pass->results.opened + pass->results.earlier + pass->gone.size() + pass->notices.size() == 0)
    throw error{given.file + " has no accounts"};
  if (!given.dry_run) {
    auto gone = std::move(pass->gone);
    auto families = std::move(pass->families);
    pass = std::make_unique<import_pass>(import_pass::aim::open, given, economy, chosen, stop);
    pass->gone = std::move(gone);
    pass->families = std::move(families);
    pass->run(file);
  }
  metrics::write_to_standard_error(summary_of(*pass, given.dry_run));
  throw_for(pass->results.faults, given.file,
            "the rest is imported; once the cause is gone, run this again for");
  return EXIT_SUCCESS;
}

}  // namespace

void add_import(command_group program) {
  auto [command, given] =
      program.add("import", "Open the accounts of an export, or of another system", run_import);
  command.add_option("FILE", given.file, "One JSON object a line, or - for standard input")->required();
  command.add_option("--prefix", given.prefix, "Put this before each account's id")->type_name("TEXT");
  command.add_flag("--dry-run", given.dry_run, "Only check the file");
  command.add_flag("--shared-receipts", given.shared_receipts,
                   "Leave a receipt that two accounts have with the first");
}

}  // namespace bursar::cli
