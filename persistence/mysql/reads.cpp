// A read of many keys joins a JSON list to the table. With STRAIGHT_JOIN and FORCE INDEX that is one index
// lookup for each key on both servers, whatever their statistics say.
#include "codec/json.hpp"
#include "economy/catalog/stock.hpp"
#include "persistence/mysql/mysql_store.hpp"

namespace bursar::persistence::mysql {
namespace {

constexpr const char* row_columns =
    "t.account, t.sequence, t.transaction_id, t.version, t.request_key, t.time_ms, t.catalog_version, "
    "t.request, t.ledger_lines, t.remarks, t.notes, t.records, t.batch";

row_reader into(std::vector<codec::row>& rows) {
  return [&rows](fields& f) {
    auto& row = rows.emplace_back();
    row.account = f.text();
    row.sequence = f.number();
    row.transaction = f.text();
    row.version = f.number();
    row.key = f.text();
    row.time = timestamp{std::chrono::milliseconds{f.number()}};
    row.catalog_version = f.number();
    for (auto* bytes : {&row.request, &row.lines, &row.remarks, &row.notes, &row.records, &row.batch})
      *bytes = f.text();
  };
}

row_reader into(std::vector<balance_row>& rows) {
  return [&rows](fields& f) { rows.push_back({f.text(), f.text(), f.number()}); };
}

row_reader into(std::vector<mark_row>& rows) {
  return [&rows](fields& f) { rows.push_back({f.text(), {f.text(), f.text()}, f.text()}); };
}

row_reader into(std::vector<claim_row>& rows) {
  return [&rows](fields& f) { rows.push_back({f.text(), {f.text(), f.number()}}); };
}

sql_text rows_past(const codec::position& after) {
  return sql_text{"transactions t FORCE INDEX (PRIMARY) WHERE (t.account > "}
         << after.account << " OR (t.account = " << after.account << " AND t.sequence > " << after.sequence
         << "))";
}

sql_text select_rows(const char* from) {
  return sql_text{"SELECT "} << row_columns << " FROM " << from;
}

sql_text passing(const economy::history_filter& filter) {
  sql_text sql;
  if (filter == economy::history_filter{}) return sql;
  sql << " AND t.time_ms >= " << filter.since.time_since_epoch().count() << " AND t.time_ms < "
      << filter.until.time_since_epoch().count() << " AND t.version > " << filter.after_version;
  sql << (filter.ops.empty() ? " AND (TRUE" : " AND (FALSE");
  for (const auto& op : filter.ops) sql << " OR t.op = " << op;
  sql << (filter.assets.empty() ? ") AND (TRUE" : ") AND (FALSE");
  for (const auto& asset : filter.assets) {
    sql << " OR LOCATE(" << codec::json_string(asset) << ", t.ledger_lines)";
    for (const auto* column : {", t.records)", ", t.remarks)"})
      sql << " OR LOCATE(" << codec::encode_id(asset) << column;
  }
  return sql << ")";
}

void write_account(sql_text& sql, const std::string* account) {
  sql << json_hex{*account};
}

sql_text join_accounts(const char* table) {
  return sql_text{"]', '$[*]' COLUMNS (account VARBINARY(128) PATH '$')) w STRAIGHT_JOIN "}
         << table << " t FORCE INDEX (PRIMARY) ON t.account = UNHEX(w.account)";
}

}  // namespace

later<std::vector<balance_row>> mysql_store::read_balances(list<std::string> accounts) {
  return server_.ask<std::vector<balance_row>>([&](auto& found) {
    server_.queue_list("SELECT t.account, t.asset, t.amount FROM JSON_TABLE('[", accounts, write_account,
                       join_accounts("balances") << " WHERE t.amount >= 0", into(found));
  });
}

later<std::vector<mark_row>> mysql_store::read_marks(list<std::string> accounts) {
  return server_.ask<std::vector<mark_row>>([&](auto& found) {
    server_.queue_list("SELECT t.account, t.kind, t.name, t.value FROM JSON_TABLE('[", accounts,
                       write_account, join_accounts("account_state"), into(found));
  });
}

later<std::vector<codec::row>> mysql_store::read_rows(std::span<const codec::position> positions) {
  return server_.ask<std::vector<codec::row>>([&](auto& found) {
    server_.queue_list(select_rows("JSON_TABLE('[").str().c_str(), positions, write_position,
                       sql_text{join_positions}, into(found));
  });
}

later<std::vector<codec::row>> mysql_store::read_keys(std::span<const account_key> keys) {
  return server_.ask<std::vector<codec::row>>([&](auto& found) {
    server_.queue_list(
        select_rows("JSON_TABLE('[").str().c_str(), keys,
        [](sql_text& sql, const account_key& k) {
          sql << "[" << json_hex{k.account} << "," << json_hex{k.key} << "]";
        },
        sql_text{"]', '$[*]' COLUMNS (account VARBINARY(128) PATH '$[0]', request_key VARBINARY(256) PATH "
                 "'$[1]')) w "
                 "STRAIGHT_JOIN transactions t FORCE INDEX (by_key) "
                 "ON t.account = UNHEX(w.account) AND t.request_key = UNHEX(w.request_key)"},
        into(found));
  });
}

later<std::vector<codec::row>> mysql_store::read_page(const economy::page& page, std::int64_t after) {
  return server_.ask<std::vector<codec::row>>([&](auto& found) {
    server_.queue(select_rows("transactions t FORCE INDEX (PRIMARY)")
                      << " WHERE t.account = " << page.account << " AND t.sequence > " << after
                      << " AND t.sequence < " << page.before << " AND (t.ledger_lines IS NOT NULL"
                      << (page.include_refused ? " OR t.batch IS NULL)" : ")") << passing(page.filter)
                      << " ORDER BY t.sequence DESC LIMIT " << page.count,
                  into(found));
  });
}

versions_by_sequence mysql_store::read_versions(const std::string& account,
                                                std::span<const std::int64_t> sequences) {
  versions_by_sequence found;
  server_.run_list("SELECT t.sequence, t.version FROM JSON_TABLE('[", sequences, write_value,
                   sql_text{"]', '$[*]' COLUMNS (sequence BIGINT PATH '$')) w "
                            "STRAIGHT_JOIN transactions t FORCE INDEX (PRIMARY) ON t.account = "}
                       << account << " AND t.sequence = w.sequence",
                   [&](fields& f) {
                     auto& version = found[f.number()];
                     version = f.number();
                   });
  return found;
}

std::set<std::string> mysql_store::find_locked(std::span<const codec::position> heads) {
  std::vector<const std::string*> accounts;
  for (const auto& last : heads) accounts.push_back(&last.account);
  std::map<std::string, int> rows_skipped;
  const auto count_rows = [&](const char* locking, int each) {
    constexpr const char* select = "SELECT t.account FROM JSON_TABLE('[";
    const row_reader count = [&](fields& f) { rows_skipped[f.text()] += each; };
    for (const auto* table : {"balances", "account_state"}) {
      server_.run_list(select, accounts, write_account, join_accounts(table) << locking, count);
    }
    server_.run_list(select, heads, write_position, sql_text{join_positions} << locking, count);
  };
  // MySQL must be told to leave the list out. MariaDB skips the comment.
  count_rows(" FOR UPDATE /*!80000 OF t */ SKIP LOCKED", -1);
  count_rows("", 1);
  std::set<std::string> locked;
  for (const auto& [account, skipped] : rows_skipped) {
    if (skipped > 0) locked.insert(account);
  }
  return locked;
}

later<std::vector<claim_row>> mysql_store::read_claims(std::span<const std::string> names) {
  return server_.ask<std::vector<claim_row>>([&](auto& found) {
    server_.queue_list("SELECT name, account, sequence FROM claims FORCE INDEX (PRIMARY) WHERE name IN (",
                       names, write_value, sql_text{")"}, into(found));
  });
}

later<stock_counts> mysql_store::read_stock(std::span<const std::string> offers) {
  return server_.ask<stock_counts>([&](auto& found) {
    server_.queue_list("SELECT offer, sold FROM stock WHERE offer IN (", offers, write_value, sql_text{")"},
                       mysql::into(found));
  });
}

std::optional<catalog_row> mysql_store::read_catalog(std::int64_t before) {
  std::optional<catalog_row> found;
  server_.run(sql_text{"SELECT version, publication, terms FROM catalogs WHERE version < "}
                  << before << " ORDER BY version DESC LIMIT 1",
              [&](fields& f) {
                found = {f.number(), catalog_stamp{f.number()}, f.text()};
              });
  return found;
}

std::string mysql_store::read_catalog_source(std::int64_t version) {
  std::string found;
  server_.run(
      sql_text{"SELECT IF(ORD(source) = 0, UNCOMPRESS(source), source) FROM catalogs WHERE version = "}
          << version,
      [&](fields& f) { found = f.text(); });
  return found;
}

std::string mysql_store::read_secret() {
  std::string found;
  server_.run("SELECT secret FROM draw_secret WHERE id = 1", [&](fields& f) { found = f.text(); });
  return found;
}

property_map read_properties(connection& server) {
  property_map found;
  server.run("SELECT name, value FROM properties", [&](fields& f) {
    auto& value = found[f.text()];
    value = f.text();
  });
  return found;
}

property_map mysql_store::read_properties() {
  return mysql::read_properties(server_);
}

std::vector<codec::row> mysql_store::scan_rows(const codec::position& after, std::size_t max_rows) {
  std::vector<codec::row> found;
  server_.run(sql_text{"SELECT "} << row_columns << ", t.op, t.offer, t.reward, t.source, t.unsaved FROM "
                                  << rows_past(after) << " ORDER BY t.account, t.sequence LIMIT " << max_rows,
              [&found, read_row = into(found)](fields& f) {
                read_row(f);
                auto& row = found.back();
                for (auto* copy : {&row.op, &row.offer, &row.reward, &row.source, &row.unsaved})
                  *copy = f.text();
              });
  return found;
}

std::optional<codec::position> mysql_store::skip_rows(const codec::position& after, std::size_t rows) {
  std::optional<codec::position> found;
  server_.run(sql_text{"SELECT t.account, t.sequence FROM "}
                  << rows_past(after) << " ORDER BY t.account, t.sequence LIMIT 1 OFFSET " << rows - 1,
              [&](fields& f) {
                found = {f.text(), f.number()};
              });
  return found;
}

std::vector<codec::row> mysql_store::sift_rows(const codec::position& after,
                                               const std::optional<codec::position>& last,
                                               const row_sieve& sieve, std::size_t max_rows) {
  auto sql = select_rows("") << rows_past(after);
  if (last) {
    sql << " AND (t.account < " << last->account << " OR (t.account = " << last->account
        << " AND t.sequence <= " << last->sequence << "))";
  }
  sql << " AND t.time_ms >= " << sieve.from.time_since_epoch().count() << " AND t.time_ms < "
      << sieve.to.time_since_epoch().count();
  if (sieve.rows == row_sieve::kind::applied) sql << " AND t.ledger_lines IS NOT NULL";
  if (!sieve.naming.empty())
    sql << " AND (LOCATE(" << sieve.naming << ", t.request) OR LOCATE(" << sieve.naming << ", t.remarks))";
  if (!sieve.op.empty()) sql << " AND t.op = " << sieve.op;
  if (!sieve.texts.empty()) {
    sql << " AND (FALSE";
    for (const auto& text : sieve.texts)
      sql << " OR LOCATE(" << text << ", t.ledger_lines) OR LOCATE(" << text << ", t.records)";
    sql << ")";
  }
  std::vector<codec::row> found;
  server_.run(sql << " ORDER BY t.account, t.sequence LIMIT " << max_rows, into(found));
  return found;
}

std::vector<balance_row> mysql_store::scan_balances(const balance_row& after, const account_bound& end,
                                                    std::size_t max_rows) {
  std::vector<balance_row> found;
  server_.run(sql_text{"SELECT account, asset, amount FROM balances FORCE INDEX (PRIMARY) WHERE (account > "}
                  << after.account << " OR (account = " << after.account << " AND asset > " << after.asset
                  << "))" << within(end) << " ORDER BY account, asset LIMIT " << max_rows,
              into(found));
  return found;
}

std::vector<mark_row> mysql_store::scan_marks(const mark_row& after, const account_bound& end,
                                              std::size_t max_rows) {
  std::vector<mark_row> found;
  server_.run(
      sql_text{"SELECT account, kind, name, value FROM account_state FORCE INDEX (PRIMARY) WHERE (account > "}
          << after.account << " OR (account = " << after.account << " AND (kind > " << after.id.kind
          << " OR (kind = " << after.id.kind << " AND name > " << after.id.name << "))))" << within(end)
          << " ORDER BY account, kind, name LIMIT " << max_rows,
      into(found));
  return found;
}

std::vector<claim_row> mysql_store::scan_claims(const std::string& after, std::size_t max_rows) {
  std::vector<claim_row> found;
  server_.run(sql_text{"SELECT name, account, sequence FROM claims FORCE INDEX (PRIMARY) WHERE name > "}
                  << after << " ORDER BY name LIMIT " << max_rows,
              into(found));
  return found;
}

later<stock_counts> mysql_store::scan_stock(stock_scope scope) {
  static_assert(economy::tally_prefix + 1 == '$');
  const auto* sql = scope == stock_scope::all
                        ? "SELECT offer, sold FROM stock"
                        : "SELECT offer, sold FROM stock WHERE offer < '#' OR offer >= '$'";
  return server_.ask<stock_counts>([&](auto& found) { server_.queue(sql, mysql::into(found)); });
}

}  // namespace bursar::persistence::mysql
