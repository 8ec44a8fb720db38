#include "tests/simulation/table_check.hpp"

#include "books/audit/audit.hpp"
#include "books/reports/supply.hpp"
#include "codec/recent_balances.hpp"
#include "economy/catalog/stock.hpp"
#include "tests/support/game.hpp"
#include "tests/support/workload.hpp"

namespace bursar::test {
namespace {

auto derived_tables(const persistence::memory_tables& tables) {
  using namespace persistence;
  std::map<std::string, amounts> balances;
  for (const auto& id : tables.logs.owners())
    balances[id] = economy::without_zeros(current_balances(tables, id));
  auto accounts = all_rows<account_row>(tables);
  std::map<std::pair<std::string, economy::mark_id>, std::string> marks;
  for (const auto& row : all_rows<mark_row>(tables)) marks[{row.account, row.id}] = row.value;
  for (const auto& row : accounts) {
    for (const auto& [asset, count] : codec::decode_recent_made(row.recent_made))
      marks[{row.account, economy::id_of<economy::marks::made>(asset)}] = codec::encode(economy::mark{count});
  }
  auto totals = all_rows<total_row>(tables);
  for (auto& row : totals) row.recipients.clear();
  for (auto& row : accounts) row = {row.account, {row.head.sequence}, row.version, row.time};
  std::erase_if(accounts, [](const account_row& row) { return row.head.sequence == 0; });
  return std::tuple{balances,
                    accounts,
                    tables.stock,
                    marks,
                    totals,
                    all_rows<claim_row>(tables),
                    all_rows<item_row>(tables),
                    all_rows<hold_row>(tables),
                    all_rows<lot_row>(tables)};
}

void check_supply(const simulation_record& run) {
  const auto& tables = run.database->tables;
  amounts owned;
  for (const auto& id : tables.logs.owners()) {
    for (const auto& [asset, units] : current_balances(tables, id)) owned[asset] += units;
  }
  for (const auto& row : all_rows<persistence::mark_row>(tables)) {
    if (row.id.kind == economy::marks::on_hold::kind)
      owned[row.id.name] += std::get<economy::marks::on_hold>(row.decoded()).units;
  }
  const auto db = open_memory_store(run.database);
  const persistence::unit_of_work snapshot{*db, persistence::isolation::snapshot};
  amounts supply;
  books::report_supply(persistence::totals_reader{*db}, {}, [&](const books::supply_line& line) {
    supply[line.asset] = static_cast<amount>(line.supply);
  });
  EXPECT_EQ(economy::without_zeros(supply), economy::without_zeros(owned));
}

}  // namespace

amounts current_balances(const persistence::memory_tables& tables, const std::string& account) {
  amounts balances;
  for (const auto& row : tables.rows<persistence::balance_row>().of(account)) balances[row.asset] = row.units;
  for (const auto& row : tables.rows<persistence::account_row>().of(account)) {
    for (const auto& [asset, held] : codec::decode_recent(row.recent_balances)) balances[asset] = held;
  }
  return balances;
}

void check_books(const simulation_record& run) {
  check_supply(run);
  books::audit books{[](const std::string& mismatch) { ADD_FAILURE() << mismatch; }, {}, 16};
  const auto db = open_memory_store(run.database);
  while (books.step(*db)) {
  }
  EXPECT_LE(economy::net_sold(run.database->tables.stock, "rare"), workload::rare_stock);
}

void check_rebuild(const simulation_record& run) {
  auto& tables = run.database->tables;
  const auto before = derived_tables(tables);
  auto archive = std::get<persistence::memory_tables::keyed_table<persistence::archive_row>>(tables.keyed);
  tables.keyed = {};
  std::get<decltype(archive)>(tables.keyed) = std::move(archive);
  tables.indexes = {};
  tables.stock.clear();
  books::audit books{[](const std::string& /*mended*/) {}, {}, 3};
  books.repair_through([&] { return open_memory_store(run.database); }, books::lowering::allowed);
  while (books.step(*open_memory_store(run.database))) {
  }
  EXPECT_EQ(books.found().left(), 0);
  EXPECT_TRUE(derived_tables(tables) == before);
}

}  // namespace bursar::test
