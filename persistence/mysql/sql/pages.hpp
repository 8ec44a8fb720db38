// Pages of items, holds and lots, each through its own index.
#pragma once

#include "persistence/mysql/sql/keyed_tables.hpp"

namespace bursar::persistence::mysql {

inline void queue(connection& server, const query::item_page& asked, std::vector<item_row>& found) {
  const auto& page = asked.page;
  if (page.order == economy::item_order::first_to_lapse) {
    return server.queue(select_by<item_row>("by_time") << "t.account = " << page.account
                                                       << " AND t.place = 'held' AND t.until_ms IS NOT NULL "
                                                          "ORDER BY t.until_ms, t.id LIMIT "
                                                       << page.count,
                        into(found));
  }
  const bool descends = page.order == economy::item_order::newest_first;
  auto sql = select_by<item_row>(page.asset.empty() ? "by_slot" : "by_asset");
  if (!page.asset.empty()) sql << "t.asset = " << page.asset << " AND ";
  server.queue(sql << "t.account = " << page.account << " AND t.place = 'held' AND t.slot "
                   << (descends ? "< " : "> ") << page.after_slot << " ORDER BY t.slot"
                   << (descends ? " DESC" : "") << " LIMIT " << page.count,
               into(found));
}

inline void queue(connection& server, const query::items_of& asked, std::vector<item_row>& found) {
  server.queue_list((select_by<item_row>("by_slot") << "t.place = 'held' AND t.account IN (").str().c_str(),
                    asked.accounts, [](sql_text& list, const std::string* account) { list << *account; },
                    sql_text{") ORDER BY t.account, t.place, t.slot"}, into(found));
}

inline void queue(connection& server, const query::lot_page& asked, std::vector<lot_row>& found) {
  const auto& after = asked.page.after;
  server.queue(select_by<lot_row>("PRIMARY")
                   << "t.account = " << after.account << " AND t.asset = " << after.asset
                   << " AND t.hold = " << after.hold << " AND t.slot > " << after.slot
                   << " ORDER BY t.slot LIMIT " << asked.page.count,
               into(found));
}

inline void queue(connection& server, const query::hold_page& asked, std::vector<hold_row>& found) {
  const auto& page = asked.page;
  const auto side = [&](const char* index, const char* party) {
    return sql_text{"("} << select_by<hold_row>(index) << party << " = " << page.account << " AND t.number > "
                         << page.after_number << " ORDER BY t.number LIMIT " << page.count << ")";
  };
  server.queue(side("by_maker", "t.account") << " UNION ALL " << side("by_recipient", "t.recipient")
                                             << " ORDER BY number LIMIT " << page.count,
               into(found));
}

// A statement for each account would cost more than all the rest of a release. So those that have few holds
// share one, which reads all of them.
inline void queue(connection& server, const query::due_pages& asked, due_pages& found) {
  std::set<std::string> few;
  for (const auto& page : asked.pages) few.insert(page.account);
  server.queue_list(
      "SELECT UNHEX(w.account) FROM JSON_TABLE('[", std::set{few},
      [](sql_text& sql, const std::string& account) { sql << json_hex{account}; },
      sql_text{"]', '$[*]' COLUMNS (account VARBINARY(128) PATH '$')) w "
               "WHERE (SELECT t.sequence FROM open_holds t FORCE INDEX (PRIMARY) "
               "WHERE t.account = UNHEX(w.account) LIMIT 1 OFFSET 32) IS NOT NULL"},
      [&](fields& f) { few.erase(f.text()); });
  server.acknowledge().get();
  std::vector<hold_row> all;
  queue_for_keys(
      server, {select<hold_row>(), "open_holds", "PRIMARY", sql_text{" WHERE t.until_ms IS NOT NULL"}}, few,
      [](const std::string& account) { return account_key_of(&account); }, into(all));
  server.acknowledge().get();
  std::ranges::sort(all, {}, [](const hold_row& row) { return std::tie(row.until, row.at.sequence); });
  std::map<std::string, std::vector<hold_row>> by_account;
  for (const auto& row : all) by_account[row.at.account].push_back(row);

  for (const auto& page : asked.pages) {
    auto& rows = found[page];
    if (few.contains(page.account)) {
      rows = by_account[page.account];
      rows.resize(std::min(rows.size(), page.count));
      continue;
    }
    server.queue(select_by<hold_row>("by_makers_time")
                     << "t.account = " << page.account
                     << " AND t.until_ms IS NOT NULL ORDER BY t.until_ms, t.sequence LIMIT " << page.count,
                 into(rows));
  }
}

inline void queue(connection& server, const query::lapsed_holds& page, std::vector<hold_row>& found) {
  const auto after = page.after.first.time_since_epoch().count();
  server.queue(select_by<hold_row>("by_time")
                   << "t.until_ms <= " << page.by << " AND "
                   << is_past(column{"until_ms", after}, column{"account", page.after.second})
                   << " ORDER BY t.until_ms, t.account LIMIT " << page.count,
               into(found));
}

}  // namespace bursar::persistence::mysql
