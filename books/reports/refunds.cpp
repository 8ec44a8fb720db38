#include "books/reports/refunds.hpp"

#include "codec/archive_line.hpp"
#include "economy/proportion.hpp"
#include "economy/request/requests.hpp"

namespace bursar::books {
namespace {

/// They wait in memory for their turn, at about 700 bytes each.
constexpr std::size_t max_archived_refunds = 1'000'000;

refund_line line_of(const economy::entry& entry, const std::string& of) {
  refund_line line{
      entry.time, entry.account, entry.transaction, of, entry.remarks.units_undone, entry.remarks.units_left};
  for (const auto& each : entry.lines) line.changes[each.asset] = each.change;
  if (const auto* done = entry.last<economy::receipt_record>()) line.money = done->money;
  line.source = economy::deal_names_of(*entry.request).source;
  line.account_of_original = economy::account_of_original(entry);
  line.shortfall = entry.remarks.shortfall;
  entry.for_each<economy::debt_record>([&](const economy::debt_record& debt) {
    if (debt.owed != 0) line.owed[debt.asset] = debt.owed;
  });
  return line;
}

/// Empty for one with several accounts, which has neither a source nor a payment.
std::optional<codec::position> place_of(const std::string& transaction, const std::string& account) {
  const auto id = economy::parse_transaction_id(transaction);
  if (!id || id->sequences.size() != 1) return std::nullopt;
  return codec::position{account, id->sequences.front()};
}

/// That of a batch is that of its first step with one, such as the order of a cart.
std::string source_of(const request& asked) {
  if (economy::is_any_of<reward, move_in>(asked)) return std::string{economy::deal_names_of(asked).source};
  for (const auto& step : economy::steps_in(asked)) {
    if (auto source = source_of(step); !source.empty()) return source;
  }
  return {};
}

/// What a line needs of the transaction that it refunds.
struct refunded {
  std::string source;
  std::optional<payment> paid{};
  /// 0 if it has none.
  amount quantity = 0;
  std::string batch{};
  std::optional<codec::position> batch_place{};
};

/// By transaction.
std::map<std::string, refunded> read_refunded(store& db, const archive_folder* folder,
                                              std::set<codec::position> places) {
  std::map<std::string, refunded> found;
  const auto add = [&](const codec::row& row) {
    places.erase({row.account, row.sequence});
    const auto stored = decode_for_report(row);
    const auto& owner = stored.remarks.batch_account;
    auto& kept = found[row.transaction] = {
        .source = source_of(*stored.request),
        .batch = stored.batch,
        .batch_place = place_of(stored.batch, owner.empty() ? stored.account : owner)};
    if (const auto* paid = economy::payment_of(*stored.request)) kept.paid = *paid;
    kept.quantity = economy::quantity_of(*stored.request).value_or(0);
  };
  std::set<codec::position> archived;
  std::vector<economy::archive_file> files;
  {
    const unit_of_work transaction{db, isolation::patient_snapshot};
    for_each_row(db, std::vector(places.begin(), places.end()), add);
    archived = archived_among(db, std::vector(places.begin(), places.end()));
    if (archived.empty()) return found;
    std::set<std::string> accounts;
    for (const auto& place : archived) accounts.insert(place.account);
    files = files_of_accounts(db, accounts);
  }
  for_each_archived_row(require_archive(folder, "a transaction that was refunded in this period"), files,
                        archived, add);
  return found;
}

payment refunded_part(payment paid, amount quantity, const refund_line& line) {
  if (line.money) return {paid.currency, *line.money, paid.store};
  if (quantity == 0 || line.quantity == 0) return paid;
  paid.amount = economy::price_of_units(paid.amount, quantity, line.quantity, line.units_left);
  return paid;
}

void add_originals(std::vector<refund_line>& lines, store& db, const archive_folder* folder) {
  std::set<codec::position> places;
  for (const auto& line : lines) {
    if (auto place = place_of(line.of, line.account_of_original)) places.insert(std::move(*place));
  }
  const auto originals = read_refunded(db, folder, std::exchange(places, {}));
  for (const auto& [id, step] : originals) {
    if (step.batch_place) places.insert(*step.batch_place);
  }
  const auto batches = read_refunded(db, folder, places);
  for (auto& line : lines) {
    const auto* original = economy::find(originals, line.of);
    if (original == nullptr) continue;
    if (original->paid) line.payment = refunded_part(*original->paid, original->quantity, line);
    if (line.source.empty()) line.source = original->source;
    const auto* whole = economy::find(batches, original->batch);
    if (line.source.empty() && whole != nullptr) line.source = whole->source;
  }
}

void add_line_of(const codec::row& row, std::map<codec::position, refund_line>& lines) {
  const auto entry = decode_for_report(row);
  if (const auto* of = economy::original_of(entry)) lines[{row.account, row.sequence}] = line_of(entry, *of);
}

std::int64_t rows_moved_to(std::span<const economy::archive_file> files) {
  std::int64_t rows = 0;
  for (const auto& file : files) rows += file.moved;
  return rows;
}

}  // namespace

void refund_report::read_archive(store& db) {
  const auto files = [&] {
    const unit_of_work transaction{db, isolation::patient_snapshot};
    return files_of_period(db, period_);
  }();
  archived_rows_ = rows_moved_to(files);
  const auto may_be_a_refund = [](std::string_view line) {
    return line.find(R"("op":"refund")") != std::string_view::npos ||
           line.find(R"("op":"chargeback")") != std::string_view::npos || codec::may_hide_its_fields(line);
  };
  for (const auto& file : files) {
    for_each_archived_row(
        require_archive(folder_, "some of this period's refunds"), file, may_be_a_refund,
        [this](const codec::row& row) {
          if (row.is_applied() && period_.contains(row.time)) add_line_of(row, waiting_);
          if (waiting_.size() > max_archived_refunds)
            throw error{"over a million of this period's refunds are archived: report shorter periods"};
        });
  }
}

void refund_report::read_page(store& db) {
  const unit_of_work transaction{db, isolation::patient_snapshot};
  if (rows_moved_to(files_of_period(db, period_)) != archived_rows_)
    throw error{"an archiver is moving transactions of this period: run this again once it has ended"};
  // A row that is in a file too takes the place of that line.
  for (const auto& row : rows_.next_rows(db)) add_line_of(row, waiting_);
}

std::vector<refund_line> refund_report::next(store& db) {
  constexpr std::size_t max_lines = 16'384;
  if (!archived_rows_) read_archive(db);
  const auto is_due = [this] {
    return !waiting_.empty() && (rows_.is_done() || waiting_.begin()->first <= rows_.place());
  };
  if (!is_due() && !rows_.is_done()) read_page(db);
  std::vector<refund_line> lines;
  while (is_due() && lines.size() < max_lines)
    lines.push_back(std::move(waiting_.extract(waiting_.begin()).mapped()));
  if (!lines.empty()) add_originals(lines, db, folder_);
  return lines;
}

}  // namespace bursar::books
