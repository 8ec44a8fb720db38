#include "books/reports/refunds.hpp"

#include <absl/numeric/int128.h>

#include "economy/request/requests.hpp"

namespace bursar::books {
namespace {

refund_line line_of(const economy::entry& entry, const refund& op) {
  refund_line line{entry.time,
                   entry.account,
                   entry.transaction,
                   op.of,
                   entry.remarks.units_undone,
                   entry.remarks.units_left};
  for (const auto& each : entry.lines) line.changes[each.asset] = each.change;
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

/// By transaction.
std::map<std::string, economy::entry> read_entries(store& db, const std::set<codec::position>& places) {
  std::map<std::string, economy::entry> entries;
  for (const auto& row : db.read(query::rows{std::vector(places.begin(), places.end())}))
    entries.emplace(row.transaction, decode_for_report(row));
  return entries;
}

/// That of a batch is that of its first step with one, such as the order of a cart.
std::string source_of(const request& asked) {
  if (const auto* op = std::get_if<reward>(&asked.op)) return op->source;
  for (const auto& step : economy::steps_in(asked)) {
    if (auto source = source_of(step); !source.empty()) return source;
  }
  return {};
}

payment refunded_part(payment paid, const refund_line& line, const request& original) {
  const auto* claim = std::get_if<reward>(&original.op);
  if (claim == nullptr || line.quantity == 0) return paid;
  const auto price_of = [&](amount units) {
    return static_cast<amount>(absl::int128{paid.amount} * units / claim->quantity);
  };
  paid.amount = price_of(line.units_left + line.quantity) - price_of(line.units_left);
  return paid;
}

void add_originals(std::vector<refund_line>& lines, store& db) {
  std::set<codec::position> places;
  for (const auto& line : lines) {
    if (auto place = place_of(line.of, line.account)) places.insert(std::move(*place));
  }
  const auto originals = read_entries(db, std::exchange(places, {}));
  for (const auto& [id, step] : originals) {
    const auto& owner = step.remarks.batch_account;
    if (auto place = place_of(step.batch, owner.empty() ? step.account : owner))
      places.insert(std::move(*place));
  }
  const auto batches = read_entries(db, places);
  for (auto& line : lines) {
    const auto* original = economy::find(originals, line.of);
    if (original == nullptr) continue;
    if (const auto* paid = economy::payment_of(*original->request))
      line.payment = refunded_part(*paid, line, *original->request);
    line.source = source_of(*original->request);
    const auto* whole = economy::find(batches, original->batch);
    if (line.source.empty() && whole != nullptr) line.source = source_of(*whole->request);
  }
}

}  // namespace

std::vector<refund_line> refund_report::next(store& db) {
  const unit_of_work transaction{db, isolation::snapshot};
  std::vector<refund_line> lines;
  for (const auto& entry : rows_.next(db)) {
    if (const auto* op = std::get_if<refund>(&entry.request->op)) lines.push_back(line_of(entry, *op));
  }
  add_originals(lines, db);
  return lines;
}

}  // namespace bursar::books
