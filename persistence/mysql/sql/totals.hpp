// The SQL of what spans all accounts: totals and holders.
#pragma once

#include "persistence/mysql/sql/keyed_tables.hpp"

namespace bursar::persistence::mysql {

inline void queue(connection& server, const query::total_page& asked, std::vector<total_row>& found) {
  constexpr economy::day_number max_listed_days = 1000;
  const auto& range = asked.range;
  const total_row after{asked.after.value_or(economy::total_key{.day = range.first})};
  const auto key = table<total_row>::key_columns(after);
  auto sql = select_by<total_row>("PRIMARY")
             << "t.book = " << range.book << " AND t.span = " << range.span << " AND t.day BETWEEN "
             << after.key.day << " AND " << range.last;
  if (!range.asset.empty()) sql << " AND t.asset = " << range.asset;
  // The key has the day before the asset. Given each day, the server jumps over the other assets.
  if (!range.asset.empty() && range.last - after.key.day < max_listed_days) {
    sql << " AND t.day IN (" << after.key.day;
    for (auto day = after.key.day + 1; day <= range.last; ++day) sql << "," << day;
    sql << ")";
  }
  const auto is_later = [](const auto& /*book*/, const auto& /*span*/, const auto&... rest) {
    return is_past(rest...);
  };
  if (asked.after) sql << " AND " << std::apply(is_later, key);
  server.queue(sql << " ORDER BY " << names_of(key) << " LIMIT " << asked.max_rows, into(found));
}

inline void queue(connection& server, const query::skip_accounts& asked, account_bound& found) {
  server.queue(sql_text{"SELECT account FROM accounts WHERE account > "}
                   << asked.after << " ORDER BY account LIMIT 1 OFFSET " << asked.count - 1,
               [&](fields& f) { found = f.text(); });
}

inline void queue(connection& server, const query::holders& asked, std::vector<holder_row>& found) {
  const auto listed = '\n' + asked.asset + '\t';
  sql_text sql;
  sql << "SELECT a.account, IF(LOCATE(" << listed
      << ", a.recent_balances), CAST(SUBSTRING_INDEX(SUBSTRING_INDEX(a.recent_balances, " << listed
      << ", -1), x'0a', 1) AS SIGNED), s.amount) AS units, m.value AS on_hold FROM accounts a "
         "LEFT JOIN saved_balances s FORCE INDEX (PRIMARY) ON s.account = a.account AND s.asset = "
      << asked.asset
      << " LEFT JOIN account_state m FORCE INDEX (PRIMARY) ON m.account = a.account AND m.kind = "
      << economy::marks::on_hold::kind << " AND m.name = " << asked.asset << " WHERE a.account > "
      << asked.after;
  if (asked.last) sql << " AND a.account <= " << *asked.last;
  server.queue(sql << " HAVING on_hold IS NOT NULL OR units >= " << asked.least, [&](fields& f) {
    found.push_back({f.text(), f.number(), f.text()});
  });
}

}  // namespace bursar::persistence::mysql
