#include "persistence/mysql/mysql_store.hpp"

namespace bursar::persistence::mysql {
namespace {

sql_text select_holds(const char* from) {
  return sql_text{
             "SELECT t.account, t.sequence, t.recipient, t.until_ms IS NOT NULL, t.until_ms, t.number FROM "}
         << from;
}

row_reader into(std::vector<hold_row>& rows) {
  return [&rows](fields& f) {
    auto& row = rows.emplace_back(hold_row{{f.text(), f.number()}, f.text()});
    const bool lapses = f.number() != 0;
    const timestamp until{std::chrono::milliseconds{f.number()}};
    if (lapses) row.until = until;
    row.number = f.number();
  };
}

std::int64_t milliseconds_of(timestamp time) {
  return time.time_since_epoch().count();
}

constexpr const char* join_holds =
    "]', '$[*]' COLUMNS (account VARBINARY(128) PATH '$[0]', opened BIGINT PATH '$[1]')) w "
    "STRAIGHT_JOIN open_holds t FORCE INDEX (PRIMARY) ON t.account = UNHEX(w.account) AND t.sequence = "
    "w.opened";

}  // namespace

std::vector<hold_row> mysql_store::read_holds(std::span<const codec::position> places) {
  std::vector<hold_row> found;
  server_.run_list(select_holds("JSON_TABLE('[").str().c_str(), places, write_position, sql_text{join_holds},
                   into(found));
  return found;
}

later<std::vector<hold_row>> mysql_store::read_hold_page(const economy::hold_page& page) {
  const auto side = [&](const char* from) {
    return sql_text{"("} << select_holds(from) << page.account << " AND t.number > " << page.after_number
                         << " ORDER BY t.number LIMIT " << page.count << ")";
  };
  return server_.ask<std::vector<hold_row>>([&](auto& found) {
    server_.queue(side("open_holds t FORCE INDEX (by_maker) WHERE t.account = ")
                      << " UNION ALL " << side("open_holds t FORCE INDEX (by_recipient) WHERE t.recipient = ")
                      << " ORDER BY number LIMIT " << page.count,
                  into(found));
  });
}

// A statement for each account would cost more than all the rest of a release. So those that have few holds
// share one, which reads all of them.
due_pages mysql_store::read_due_pages(const std::set<economy::due_page>& pages) {
  std::set<std::string> few;
  for (const auto& page : pages) few.insert(page.account);
  const auto write_account = [](sql_text& sql, const std::string& account) { sql << json_hex{account}; };
  constexpr const char* accounts = "]', '$[*]' COLUMNS (account VARBINARY(128) PATH '$')) w ";
  server_.run_list("SELECT UNHEX(w.account) FROM JSON_TABLE('[", std::set{few}, write_account,
                   sql_text{accounts} << "WHERE (SELECT t.sequence FROM open_holds t FORCE INDEX (PRIMARY) "
                                         "WHERE t.account = UNHEX(w.account) LIMIT 1 OFFSET 32) IS NOT NULL",
                   [&](fields& f) { few.erase(f.text()); });
  std::vector<hold_row> all;
  server_.run_list(select_holds("JSON_TABLE('[").str().c_str(), few, write_account,
                   sql_text{accounts} << "STRAIGHT_JOIN open_holds t FORCE INDEX (PRIMARY) "
                                         "ON t.account = UNHEX(w.account) WHERE t.until_ms IS NOT NULL",
                   into(all));
  std::ranges::sort(all, {}, [](const hold_row& row) { return std::tie(row.until, row.at.sequence); });
  std::map<std::string, std::vector<hold_row>> by_account;
  for (const auto& row : all) by_account[row.at.account].push_back(row);

  due_pages found;
  for (const auto& page : pages) {
    auto& rows = found[page];
    if (few.contains(page.account)) {
      rows = by_account[page.account];
      rows.resize(std::min(rows.size(), page.count));
      continue;
    }
    server_.run(select_holds("open_holds t FORCE INDEX (by_makers_time) WHERE t.account = ")
                    << page.account << " AND t.until_ms IS NOT NULL ORDER BY t.until_ms, t.sequence LIMIT "
                    << page.count,
                into(rows));
  }
  return found;
}

std::vector<hold_row> mysql_store::read_lapsed_holds(const lapsed_page& page) {
  const auto after = milliseconds_of(page.after.first);
  std::vector<hold_row> found;
  server_.run(select_holds("open_holds t FORCE INDEX (by_time) WHERE t.until_ms <= ")
                  << milliseconds_of(page.by) << " AND (t.until_ms > " << after
                  << " OR (t.until_ms = " << after << " AND t.account > " << page.after.second
                  << ")) ORDER BY t.until_ms, t.account LIMIT " << page.count,
              into(found));
  return found;
}

std::vector<hold_row> mysql_store::scan_holds(const codec::position& after, std::size_t max_rows) {
  std::vector<hold_row> found;
  server_.run(select_holds("open_holds t FORCE INDEX (PRIMARY) WHERE t.account > ")
                  << after.account << " OR (t.account = " << after.account << " AND t.sequence > "
                  << after.sequence << ") ORDER BY t.account, t.sequence LIMIT " << max_rows,
              into(found));
  return found;
}

void mysql_store::insert_holds(list<hold_row> rows) {
  server_.queue_list("INSERT INTO open_holds (account, sequence, recipient, until_ms) VALUES ", rows,
                     [](sql_text& sql, const hold_row* r) {
                       sql.row(r->at.account, r->at.sequence, nullable{r->to},
                               r->until ? sql_text{} << milliseconds_of(*r->until) : sql_text{"NULL"});
                     });
}

void mysql_store::delete_holds(list<hold_row> rows) {
  server_.queue_list(
      "DELETE t FROM JSON_TABLE('[", rows,
      [](sql_text& sql, const hold_row* r) { write_position(sql, r->at); }, sql_text{join_holds});
}

}  // namespace bursar::persistence::mysql
