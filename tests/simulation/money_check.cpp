#include "tests/simulation/money_check.hpp"

#include "books/reports/paid.hpp"
#include "economy/request/requests.hpp"
#include "economy/rules/refunds/share.hpp"
#include "tests/simulation/move_check.hpp"
#include "tests/support/game.hpp"

namespace bursar::test {
namespace {

void check_refunds_and_receipts(const std::vector<economy::entry>& entries) {
  struct sale {
    amount units_standing = 0;
    std::string receipt;
  };
  // By account and transaction.
  std::map<std::pair<std::string, std::string>, sale> sales;
  amounts owners;
  for (const auto& entry : closed_accounts_first(entries)) {
    if (entry.remarks.refusal) continue;
    const auto* claimed = std::get_if<reward>(&entry.request->op);
    const auto receipt = claimed != nullptr && claimed->reward == "pack" ? claimed->source : "";
    sales[{entry.account, entry.transaction}] = {economy::quantity_of(*entry.request).value_or(1), receipt};
    ++owners[receipt];
    if (const auto* of = economy::original_of(entry);
        of != nullptr && economy::is_any_of<chargeback>(*entry.request))
      sales[{account_of_original(entry), *of}].units_standing = entry.remarks.units_left;
    const auto* op = std::get_if<refund>(&entry.request->op);
    if (op == nullptr) continue;
    // A batch can be refunded again once a store has returned some of a step. Each step has its own count.
    if (entry.remarks.batch && sales[{account_of_original(entry), op->of}].units_standing == 0) {
      EXPECT_TRUE(std::ranges::any_of(entries, [&](const economy::entry& step) {
        return step.batch == entry.transaction && economy::is_any_of<refund>(*step.request);
      }));
      continue;
    }
    auto& [standing, source] = sales[{account_of_original(entry), op->of}];
    const auto undone = op->quantity.value_or(standing);
    EXPECT_TRUE(undone > 0 && undone <= standing) << entry.transaction;
    if ((standing -= undone) == 0 && op->restore) --owners[source];
  }
  for (const auto& [receipt, count] : owners) EXPECT_TRUE(receipt.empty() || count <= 1) << receipt;
}

/// No gift is undone past what it gave, or returned past what was taken. A lone claim that no refund has
/// touched stands as its source's latest notice says.
void check_chargebacks(const std::vector<economy::entry>& entries) {
  std::map<std::string, chargeback> latest;
  std::map<std::string, amount> taken;
  std::set<std::string> refunded;
  for (const auto& entry : entries) {
    const auto* notice = std::get_if<chargeback>(&entry.request->op);
    if (notice != nullptr && latest[notice->source].at < notice->at) latest[notice->source] = *notice;
    const auto* of = economy::original_of(entry);
    if (of == nullptr || !entry.is_applied()) continue;
    if (notice == nullptr) refunded.insert(*of);
    entry.for_each_gain(
        [&](const std::string& asset, amount gain) { taken[*of] -= asset == "paid" ? gain : 0; });
  }
  for (const auto& entry : entries) {
    const auto* claim = std::get_if<reward>(&entry.request->op);
    if (claim == nullptr || !claim->payment || !entry.is_applied()) continue;
    const auto given = 20 * claim->quantity;
    const auto gone = taken[entry.transaction];
    EXPECT_TRUE(gone >= 0 && gone <= given) << entry.transaction;
    if (!latest.contains(claim->source) || refunded.contains(entry.transaction) || !entry.batch.empty())
      continue;
    const auto& said = latest.at(claim->source);
    const auto share = said.money == 0 ? 0
                       : said.money    ? given * *said.money / claim->payment->amount
                                       : 20 * said.quantity.value_or(claim->quantity);
    EXPECT_EQ(gone, share) << entry.transaction;
  }
}

void check_report(const std::shared_ptr<persistence::memory_database>& database,
                  const std::vector<economy::entry>& entries) {
  std::map<books::paid_line_id, books::paid_line> due;
  for (const auto& row : all_rows<persistence::lot_row>(database->tables)) {
    auto& held = due[{row.key.asset, row.lot.currency, row.lot.store}].opening;
    held = {held.units + row.lot.units, held.money + row.lot.money};
  }
  for (const auto& entry : entries) {
    if (const auto* paid = economy::payment_of(*entry.request); paid != nullptr && entry.is_applied())
      due[{"paid", paid->currency, paid->store}].bought.money += paid->amount;
  }
  auto report = books::report_paid(*open_memory_store(database), {});
  for (const auto& [id, line] : report) due.try_emplace(id);
  for (const auto& [id, line] : due) {
    EXPECT_TRUE(report[id].closing() == line.opening) << id.currency << " " << id.store;
    EXPECT_TRUE(report[id].bought.money == line.bought.money) << id.currency << " " << id.store;
  }
}

}  // namespace

void check_money(const std::shared_ptr<persistence::memory_database>& database,
                 const std::vector<economy::entry>& entries) {
  check_refunds_and_receipts(entries);
  check_chargebacks(entries);
  check_report(database, entries);
}

}  // namespace bursar::test
