#include "codec/names.hpp"
#include "persistence/mysql/mysql_store.hpp"

namespace bursar::persistence::mysql {
namespace {

sql_text select_items(const char* from) {
  return sql_text{
             "SELECT t.account, t.sequence, t.id, t.asset, t.revision, t.data, t.bound, t.place, t.step, "
             "t.slot FROM "}
         << from;
}

row_reader into(std::vector<item_row>& rows) {
  return [&rows](fields& f) {
    // A place that was edited to nonsense is no place in this account.
    rows.push_back({{f.text(), f.number()},
                    {{f.text(), f.text(), f.number(), f.text(), f.number() != 0},
                     codec::named<economy::item_place>(f.text()).value_or(economy::item_place::passed_on),
                     f.number(),
                     f.number()}});
  };
}

constexpr const char* join_ids =
    "]', '$[*]' COLUMNS (id VARBINARY(128) PATH '$')) w STRAIGHT_JOIN item_state t FORCE INDEX (PRIMARY) "
    "ON t.id = UNHEX(w.id)";

}  // namespace

later<std::vector<item_row>> mysql_store::read_items(std::span<const std::string> ids) {
  return server_.ask<std::vector<item_row>>([&](auto& found) {
    server_.queue_list(
        select_items("JSON_TABLE('[").str().c_str(), ids,
        [](sql_text& sql, const std::string& id) { sql << json_hex{id}; }, sql_text{join_ids}, into(found));
  });
}

later<std::vector<item_row>> mysql_store::read_item_page(const economy::item_page& page) {
  auto sql = page.asset.empty() ? select_items("item_state t FORCE INDEX (by_slot) WHERE ")
                                : select_items("item_state t FORCE INDEX (by_asset) WHERE t.asset = ")
                                      << page.asset << " AND ";
  return server_.ask<std::vector<item_row>>([&](auto& found) {
    server_.queue(sql << "t.account = " << page.account << " AND t.place = 'held' AND t.slot > "
                      << page.after_slot << " ORDER BY t.slot LIMIT " << page.count,
                  into(found));
  });
}

std::vector<item_row> mysql_store::scan_items(const std::string& after, std::size_t max_rows) {
  std::vector<item_row> found;
  server_.run(select_items("item_state t FORCE INDEX (PRIMARY) WHERE t.id > ")
                  << after << " ORDER BY t.id LIMIT " << max_rows,
              into(found));
  return found;
}

void mysql_store::put_items(list<item_row> rows) {
  server_.queue_list(
      "INSERT INTO item_state (id, account, sequence, asset, revision, data, bound, place, step, slot) "
      "VALUES ",
      rows,
      [](sql_text& sql, const item_row* r) {
        const auto& [item, place, step, slot] = r->last;
        sql.row(item.id, r->at.account, r->at.sequence, item.asset, item.revision, item.data,
                item.bound ? 1 : 0, codec::name_of(place), step, slot);
      },
      sql_text{" ON DUPLICATE KEY UPDATE account = VALUES(account), sequence = VALUES(sequence), "
               "asset = VALUES(asset), revision = VALUES(revision), data = VALUES(data), "
               "bound = VALUES(bound), place = VALUES(place), step = VALUES(step), slot = VALUES(slot)"});
}

void mysql_store::delete_items(list<item_row> rows) {
  server_.queue_list(
      "DELETE t FROM JSON_TABLE('[", rows,
      [](sql_text& sql, const item_row* r) { sql << json_hex{r->last.item.id}; }, sql_text{join_ids});
}

}  // namespace bursar::persistence::mysql
