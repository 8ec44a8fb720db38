#include "persistence/reports/refunds.hpp"

#include "economy/request/requests.hpp"

namespace bursar::persistence {
namespace {

refund_line line_of(const economy::entry& entry, const refund& op) {
  refund_line line{entry.time, entry.account, entry.transaction, op.of};
  for (const auto& each : entry.lines) line.changes[each.asset] = each.change;
  line.shortfall = entry.remarks.shortfall;
  entry.for_each<economy::debt_record>([&](const economy::debt_record& debt) {
    if (debt.owed != 0) line.owed[debt.asset] = debt.owed;
  });
  return line;
}

/// Empty for one with several accounts, which has neither a source nor a payment.
std::optional<codec::position> place_of_original(const refund_line& line) {
  const auto id = economy::parse_transaction_id(line.of);
  if (!id || id->sequences.size() != 1) return std::nullopt;
  return codec::position{line.account, id->sequences.front()};
}

}  // namespace

std::vector<refund_line> refund_report::next(store& db) {
  const unit_of_work transaction{db, isolation::snapshot};
  std::vector<refund_line> lines;
  std::set<codec::position> places;
  for (const auto& entry : rows_.next(db)) {
    const auto* op = std::get_if<refund>(&entry.request->op);
    if (op == nullptr) continue;
    if (auto place = place_of_original(lines.emplace_back(line_of(entry, *op))))
      places.insert(std::move(*place));
  }
  std::map<std::string, std::shared_ptr<const request>> originals;
  for (const auto& row : db.read_rows(std::vector(places.begin(), places.end())))
    originals[row.transaction] = decode_for_report(row).request;
  for (auto& line : lines) {
    const auto* original = economy::find(originals, line.of);
    if (original == nullptr) continue;
    if (const auto* paid = economy::payment_of(**original)) line.payment = *paid;
    if (const auto* op = std::get_if<reward>(&(*original)->op)) line.source = op->source;
  }
  return lines;
}

}  // namespace bursar::persistence
