#include <absl/numeric/int128.h>
#include <fmt/ostream.h>

#include <bursar/engine.hpp>

#include "actors/engine_access.hpp"
#include "actors/service_handle.hpp"
#include "cli/commands/commands.hpp"
#include "cli/payout/review.hpp"
#include "cli/progress.hpp"
#include "cli/result_printer.hpp"
#include "cli/tables.hpp"
#include "codec/count_of.hpp"
#include "metrics/standard_error.hpp"

namespace bursar::cli {
namespace {

using codec::count_of;
using asset_sums = std::map<std::string, absl::int128>;

struct grant_options {
  database_options database;
  std::string file;
  std::string key;
  std::string reason;
  std::string operator_name;
  bool dry_run = false;
  bool new_accounts = false;
};

void add_to(asset_sums& sums, const amounts& more) {
  for (const auto& [asset, units] : more) sums[asset] += units;
}

std::string totals_table(const payout_sheet& sheet, const payout_review& review) {
  asset_sums sums;
  asset_sums unpaid;
  amounts accounts;
  amounts largest;
  for (const auto& row : sheet.rows) {
    for (const auto& [asset, units] : sheet.assets_of(row)) {
      sums[asset] += units;
      ++accounts[asset];
      largest[asset] = std::max(largest[asset], units);
    }
  }
  for (const auto& each : review.unpaid) {
    if (review.paid != 0) add_to(unpaid, sheet.assets_of(*each.row));
  }
  table rows{{"ASSET", "TOTAL", "ACCOUNTS", "MOST FOR ONE", review.paid == 0 ? "" : "NOT YET PAID"}};
  for (const auto& [asset, sum] : sums) {
    rows.push_back({asset, fmt::to_string(fmt::streamed(sum)), std::to_string(accounts[asset]),
                    std::to_string(largest[asset]),
                    review.paid == 0 ? "" : fmt::to_string(fmt::streamed(unpaid[asset]))});
  }
  return lay_out(std::move(rows));
}

std::string footnotes_to(const payout_sheet& sheet, const payout_review& review) {
  std::string text;
  if (sheet.repeats != 0)
    text += fmt::format("left out {} that an earlier one repeats\n", count_of(sheet.repeats, "row"));
  // The last is where a row of totals would be.
  if (const auto& made = review.new_accounts; !made.empty()) {
    text += fmt::format("{}, of which the last is {} on line {}\n", count_of(made.size(), "new account"),
                        metrics::printable(economy::in_quotes(made.back()->account)), made.back()->line);
  }
  return text;
}

/// The results of the unpaid rows.
class payout_results {
 public:
  payout_results(const payout_review& review, std::string file, bool is_dry_run)
      : rows_(review.unpaid), file_(std::move(file)), is_dry_run_(is_dry_run), earlier_(review.paid) {}

  /// What to print for that of a row. It is thread-safe.
  std::string note(const result& reply, std::size_t number) {
    const std::scoped_lock lock{mutex_};
    ++answered_;
    constexpr std::size_t most_listed = 20;
    const auto& row = *rows_.at(number).row;
    bool is_listed = true;
    if (reply.ok()) {
      ++(reply.replayed ? earlier_ : paid_);
      for (const auto* lost : {&reply.discarded, &reply.converted}) add_to(overflow_, *lost);
      add_to(repaid_, reply.repaid);
      is_listed = !(reply.discarded.empty() && reply.converted.empty()) && ++overflowed_ <= most_listed;
    } else if (economy::has_failed(reply)) {
      is_listed = ++failed_ <= most_listed;
    } else {
      ++refused_;
    }
    if (!is_listed) return "";
    const auto line = fmt::format("{}:{}: account {}: {}", file_, row.line, economy::in_quotes(row.account),
                                  summarize(reply));
    return metrics::printable(line) + '\n';
  }

  [[nodiscard]] bool paid_all() const { return refused_ + unsettled() == 0; }

  [[nodiscard]] std::string summary() const {
    const auto accounts = count_of(paid_, "account");
    auto text = is_dry_run_ ? fmt::format("a dry run: {} would be paid", accounts) : "paid " + accounts;
    if (earlier_ != 0 || is_dry_run_) text += fmt::format("; {} had been paid before", earlier_);
    text += '\n';
    for (const auto& [asset, units] : overflow_)
      text += fmt::format("{} {} {} discarded or converted, at a cap or an expiry\n", fmt::streamed(units),
                          metrics::printable(asset), is_dry_run_ ? "would be" : "were");
    for (const auto& [asset, units] : repaid_)
      text += fmt::format("{} {} {} debts\n", fmt::streamed(units), metrics::printable(asset),
                          is_dry_run_ ? "would pay" : "paid");
    if (refused_ != 0)
      text += fmt::format("{} {}refused: mend the cause, and run the same command again\n",
                          count_of(refused_, "row"), is_dry_run_ ? "would be " : "");
    if (unsettled() != 0)
      text += fmt::format("{} not settled: run the same command again\n", count_of(unsettled(), "row"));
    return text;
  }

 private:
  [[nodiscard]] std::size_t unsettled() const { return failed_ + rows_.size() - answered_; }

  std::mutex mutex_;
  const std::vector<unpaid_row>& rows_;
  std::string file_;
  bool is_dry_run_;
  std::size_t earlier_;
  std::size_t answered_ = 0;
  std::size_t paid_ = 0;
  std::size_t refused_ = 0;
  std::size_t failed_ = 0;
  std::size_t overflowed_ = 0;
  asset_sums overflow_;
  asset_sums repaid_;
};

void pay_rows(const payout_order& order, const payout_sheet& sheet, std::span<const unpaid_row> rows,
              const settings& chosen, payout_results& results, const stop_signals& stop) {
  result_printer printer{chosen, stop, std::bind_front(&payout_results::note, &results)};
  {
    engine economy{chosen};
    const auto handle = service_handle::of(economy);
    const auto catalog = actors::engine_access::catalog_of(economy);
    progress bar{"accounts"};
    for (std::size_t sent = 0; sent < rows.size() && printer.wait_for_room(); ++sent) {
      auto asked = order.for_row(sheet, *rows[sent].row, rows[sent].attempt);
      handle->submit({.paces_itself = true}, asked, printer.next_place(asked, catalog->terms));
      bar.update(static_cast<std::int64_t>(sent),
                 static_cast<double>(sent) / static_cast<double>(rows.size()));
    }
    printer.wait_until_printed();
  }
  printer.finish();
}

payout_order order_of(const grant_options& given) {
  const request pattern{.account = "any",
                        .key = given.key,
                        .op = grant{{{"any", 1}}},
                        .reason = given.reason,
                        .operator_name = given.operator_name,
                        .dry_run = given.dry_run};
  if (given.key.empty()) throw settings_error{"key is missing"};
  if (const auto fault = economy::form_fault(pattern)) throw settings_error{*fault};
  if (given.reason.empty()) throw settings_error{"--reason is empty"};
  return {pattern, given.new_accounts};
}

int run_grant(const grant_options& given) {
  const auto order = order_of(given);
  auto text = read_file(given.file, max_sheet_bytes);
  const setup around{given.database};
  administration database{around.settings()};
  const auto catalog = database.catalogs.refresh(*database.connect());
  if (catalog->terms.version == 0)
    throw error{"no catalog has been published: run `bursar catalog publish FILE`"};
  auto sheet = [&] {
    try {
      return read_sheet(std::exchange(text, {}), catalog->terms);
    } catch (const error& cause) {
      throw error{fmt::format("{}: {}", given.file, cause.what())};
    }
  }();
  const auto review = review_payout(*database.connect(), order, sheet);
  if (sheet.faults.count() != 0) {
    for (const auto& line : sheet.faults.listed(given.file))
      metrics::write_to_standard_error(metrics::printable(line));
    throw error{fmt::format("nobody was paid, because of {}", count_of(sheet.faults.count(), "fault"))};
  }
  if (review.paid == 0 && review.unpaid.empty()) throw error{given.file + ": no row gives anything"};
  print(totals_table(sheet, review) + footnotes_to(sheet, review));
  auto chosen = around.one_pass_settings();
  if (given.dry_run) chosen.sweep_holds = false;
  const stop_signals stop;
  payout_results results{review, given.file, given.dry_run};
  pay_rows(order, sheet, review.unpaid, chosen, results, stop);
  print(results.summary());
  return results.paid_all() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace

void add_grant(command_group program) {
  auto [grant, given] = program.add("grant", "Pay the players in a spreadsheet, each once", run_grant);
  grant.add_option("FILE", given.file, "CSV, with an `account` column and one for each asset")->required();
  grant.add_option("--key", given.key, "Names this payout. No account is paid twice under one key")
      ->required();
  grant.add_option("--reason", given.reason, "Why, for each player's history")->required();
  grant.add_option("--operator", given.operator_name, "Who ordered it");
  grant.add_flag("--dry-run", given.dry_run, "Say what would happen, but pay nobody");
  grant.add_flag("--new-accounts", given.new_accounts, "Also pay accounts that have never been used");
}

}  // namespace bursar::cli
