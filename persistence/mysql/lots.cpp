#include "persistence/mysql/mysql_store.hpp"

namespace bursar::persistence::mysql {
namespace {

sql_text select_lots(const char* from) {
  return sql_text{"SELECT t.account, t.asset, t.hold, t.slot, t.units, t.money, t.currency, t.store FROM "}
         << from;
}

row_reader into(std::vector<lot_row>& rows) {
  return [&rows](fields& f) {
    auto& row = rows.emplace_back(lot_row{{f.text(), f.text(), f.number(), f.number()}});
    row.lot = {row.key.slot, f.number(), f.number(), f.text(), f.text()};
  };
}

void write_lot_key(sql_text& sql, const economy::lot_key& key) {
  sql << "[" << json_hex{key.account} << "," << json_hex{key.asset} << "," << key.hold << "," << key.slot
      << "]";
}

constexpr const char* join_lots =
    "]', '$[*]' COLUMNS (account VARBINARY(128) PATH '$[0]', asset VARBINARY(128) PATH '$[1]', "
    "hold BIGINT PATH '$[2]', slot BIGINT PATH '$[3]')) w STRAIGHT_JOIN paid_lots t FORCE INDEX (PRIMARY) "
    "ON t.account = UNHEX(w.account) AND t.asset = UNHEX(w.asset) AND t.hold = w.hold AND t.slot = w.slot";

}  // namespace

later<std::vector<lot_row>> mysql_store::read_lots(std::span<const economy::lot_key> keys) {
  return server_.ask<std::vector<lot_row>>([&](auto& found) {
    server_.queue_list(select_lots("JSON_TABLE('[").str().c_str(), keys, write_lot_key, sql_text{join_lots},
                       into(found));
  });
}

later<std::vector<lot_row>> mysql_store::read_lot_page(const economy::lot_page& page) {
  const auto& after = page.after;
  return server_.ask<std::vector<lot_row>>([&](auto& found) {
    server_.queue(select_lots("paid_lots t FORCE INDEX (PRIMARY) WHERE t.account = ")
                      << after.account << " AND t.asset = " << after.asset << " AND t.hold = " << after.hold
                      << " AND t.slot > " << after.slot << " ORDER BY t.slot LIMIT " << page.count,
                  into(found));
  });
}

std::vector<lot_row> mysql_store::scan_lots(const economy::lot_key& after, const account_bound& end,
                                            std::size_t max_rows) {
  const auto& [account, asset, hold, slot] = after;
  std::vector<lot_row> found;
  server_.run(select_lots("paid_lots t FORCE INDEX (PRIMARY) WHERE (account > ")
                  << account << " OR (account = " << account << " AND (asset > " << asset << " OR (asset = "
                  << asset << " AND (hold > " << hold << " OR (hold = " << hold << " AND slot > " << slot
                  << "))))))" << within(end) << " ORDER BY account, asset, hold, slot LIMIT " << max_rows,
              into(found));
  return found;
}

void mysql_store::put_lots(list<lot_row> rows) {
  server_.queue_list(
      "INSERT INTO paid_lots (account, asset, hold, slot, units, money, currency, store) VALUES ", rows,
      [](sql_text& sql, const lot_row* r) {
        const auto& [key, lot] = *r;
        sql.row(key.account, key.asset, key.hold, key.slot, lot.units, lot.money, lot.currency, lot.store);
      },
      sql_text{" ON DUPLICATE KEY UPDATE units = VALUES(units), money = VALUES(money), "
               "currency = VALUES(currency), store = VALUES(store)"});
}

void mysql_store::delete_lots(list<lot_row> rows) {
  server_.queue_list(
      "DELETE t FROM JSON_TABLE('[", rows,
      [](sql_text& sql, const lot_row* r) { write_lot_key(sql, r->key); }, sql_text{join_lots});
}

}  // namespace bursar::persistence::mysql
