#include "persistence/mysql/mysql_store.hpp"
#include "persistence/mysql/schema.hpp"

namespace bursar::persistence::mysql {

void mysql_store::begin(isolation level) {
  state_.reset();
  server_.open();
  if (level == isolation::snapshot) server_.queue("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
  if (level == isolation::uncommitted) server_.queue("SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED");
}

later<server_state> mysql_store::ask_state() {
  return later<server_state>{[this, asked = mysql::ask_state(server_, tables::exist)]() mutable {
    return state_.emplace(asked.get());
  }};
}

void mysql_store::require_fit(const server_state& found) {
  require_own_schema(found.schema);
  if (found.read_only) server_.note_read_only();
  require_safe_writer(found);
}

void mysql_store::make_durable() {
  require_fit(state_ ? *state_ : ask_state().get());
  server_.make_durable();
}

void mysql_store::end() noexcept {
  server_.undo();
}

acknowledgement mysql_store::acknowledge() {
  return server_.acknowledge();
}

void mysql_store::expect_end() {
  server_.queue_undo();
}

later<stock_counts> mysql_store::lock_stock(std::span<const std::string> offers) {
  return server_.ask<stock_counts>([&](auto& found) {
    server_.queue_list("SELECT offer, sold FROM stock FORCE INDEX (PRIMARY) WHERE offer IN (", offers,
                       write_value, sql_text{") ORDER BY offer FOR UPDATE"}, into(found));
  });
}

void mysql_store::add_stock(const stock_counts& sales) {
  server_.queue_list(
      "INSERT INTO stock (offer, sold) VALUES ", sales,
      [](sql_text& sql, const auto& sale) { sql.row(sale.first, sale.second); },
      sql_text{" ON DUPLICATE KEY UPDATE sold = sold + VALUES(sold)"});
}

void mysql_store::insert_rows(list<codec::row> rows) {
  using column = std::pair<const char*, std::string codec::row::*>;
  std::vector<column> in_use{{"request_key", &codec::row::key}, {"ledger_lines", &codec::row::lines},
                             {"remarks", &codec::row::remarks}, {"notes", &codec::row::notes},
                             {"records", &codec::row::records}, {"batch", &codec::row::batch},
                             {"offer", &codec::row::offer},     {"reward", &codec::row::reward},
                             {"source", &codec::row::source},   {"unsaved", &codec::row::unsaved}};
  // The server takes about as long over a NULL as over a value.
  std::erase_if(in_use, [&](const column& each) {
    return std::ranges::all_of(rows, [&](const codec::row* r) { return (r->*each.second).empty(); });
  });
  sql_text head{
      "INSERT INTO transactions (account, sequence, transaction_id, version, time_ms, catalog_version, "
      "request, op"};
  for (const auto& [name, value] : in_use) head << ", " << name;
  head << ") VALUES ";
  server_.queue_list(head.str().c_str(), rows, [&](sql_text& sql, const codec::row* r) {
    sql << "(" << r->account << "," << r->sequence << "," << r->transaction << "," << r->version << ","
        << r->time.time_since_epoch().count() << "," << r->catalog_version << "," << r->request << ","
        << r->op;
    for (const auto& [name, value] : in_use) sql << "," << nullable{r->*value};
    sql << ")";
  });
}

void mysql_store::delete_rows(list<codec::row> rows) {
  server_.queue_list(
      "DELETE t FROM JSON_TABLE('[", rows,
      [](sql_text& sql, const codec::row* r) {
        write_position(sql, {r->account, r->sequence});
      },
      sql_text{join_positions});
}

void mysql_store::edit_notes(std::span<const notes_edit> edits) {
  server_.queue_list(
      "UPDATE JSON_TABLE('[", edits,
      [](sql_text& sql, const notes_edit& edit) {
        sql << "[" << json_hex{edit.at.account} << "," << edit.at.sequence << "," << json_hex{edit.was} << ","
            << json_hex{edit.notes} << "]";
      },
      sql_text{"]', '$[*]' COLUMNS (account VARBINARY(128) PATH '$[0]', sequence BIGINT PATH '$[1]', "
               "was MEDIUMBLOB PATH '$[2]', notes MEDIUMBLOB PATH '$[3]')) w STRAIGHT_JOIN transactions t "
               "FORCE INDEX (PRIMARY) ON t.account = UNHEX(w.account) AND t.sequence = w.sequence "
               "SET t.notes = NULLIF(UNHEX(w.notes), x'') WHERE t.notes = UNHEX(w.was)"});
}

void mysql_store::edit_unsaved(const unsaved_edit& edit) {
  server_.queue(sql_text{"UPDATE transactions SET unsaved = "} << nullable{edit.unsaved}
                                                               << " WHERE account = " << edit.at.account
                                                               << " AND sequence = " << edit.at.sequence);
}

void mysql_store::put_balances(list<balance_row> rows) {
  server_.queue_list(
      "INSERT INTO balances (account, asset, amount) VALUES ", rows,
      [](sql_text& sql, const balance_row* r) { sql.row(r->account, r->asset, r->held); },
      sql_text{" ON DUPLICATE KEY UPDATE amount = VALUES(amount)"});
}

void mysql_store::put_marks(list<mark_row> rows) {
  server_.queue_list(
      "INSERT INTO account_state (account, kind, name, value) VALUES ", rows,
      [](sql_text& sql, const mark_row* r) { sql.row(r->account, r->id.kind, r->id.name, r->value); },
      sql_text{" ON DUPLICATE KEY UPDATE value = VALUES(value)"});
}

void mysql_store::delete_marks(list<mark_row> rows) {
  // A join, for the reason given at `delete_outbox`.
  server_.queue_list(
      "DELETE t FROM JSON_TABLE('[", rows,
      [](sql_text& sql, const mark_row* r) {
        sql << "[" << json_hex{r->account} << "," << json_hex{r->id.kind} << "," << json_hex{r->id.name}
            << "]";
      },
      sql_text{"]', '$[*]' COLUMNS (account VARBINARY(128) PATH '$[0]', kind VARBINARY(64) PATH '$[1]', "
               "name VARBINARY(128) PATH '$[2]')) w STRAIGHT_JOIN account_state t FORCE INDEX (PRIMARY) "
               "ON t.account = UNHEX(w.account) AND t.kind = UNHEX(w.kind) AND t.name = UNHEX(w.name)"});
}

void mysql_store::insert_claims(list<claim_row> rows) {
  server_.queue_list(
      "INSERT INTO claims (name, account, sequence) VALUES ", rows,
      [](sql_text& sql, const claim_row* r) { sql.row(r->name, r->made_by.account, r->made_by.sequence); });
}

void mysql_store::delete_claims(list<claim_row> rows) {
  // A join, for the reason given at `delete_outbox`.
  server_.queue_list(
      "DELETE t FROM JSON_TABLE('[", rows,
      [](sql_text& sql, const claim_row* r) { sql << json_hex{r->name}; },
      sql_text{"]', '$[*]' COLUMNS (name VARBINARY(64) PATH '$')) w "
               "STRAIGHT_JOIN claims t FORCE INDEX (PRIMARY) ON t.name = UNHEX(w.name)"});
}

void mysql_store::insert_outbox(std::span<const outbox_row> rows) {
  server_.queue_list("INSERT INTO outbox (events, positions, created_at) VALUES ", rows,
                     [](sql_text& sql, const outbox_row& r) { sql.row(r.events, r.positions, "NOW(3)"); });
}

void mysql_store::insert_catalog(const catalog_row& r, std::string_view source) {
  server_.upload("@terms", r.terms);
  server_.upload("@source", source);
  // The column is one byte short of 16 MiB. Compressed, a text of that size begins with NUL, as no TOML does.
  server_.queue(
      sql_text{"INSERT INTO catalogs (version, publication, terms, source, published_at) VALUES "}.row(
          r.version, r.stamp, "@terms", "IF(LENGTH(@source) = 16777216, COMPRESS(@source), @source)",
          "NOW(3)"));
}

void mysql_store::insert_secret(const std::string& secret) {
  server_.queue(sql_text{"INSERT INTO draw_secret (id, secret) VALUES (1, "} << secret << ")");
}

void mysql_store::insert_property(const std::string& name, const std::string& value) {
  server_.queue(sql_text{"INSERT INTO properties (name, value) VALUES "}.row(name, value));
}

void mysql_store::insert_turns(std::span<const turn_row> rows) {
  server_.queue_list("INSERT INTO turns (holder, account, since) VALUES ", rows,
                     [](sql_text& sql, const turn_row& r) { sql.row(r.holder, r.account, "NOW(6)"); });
}

void mysql_store::delete_turns(std::span<const holder_id> holders) {
  // A join, for the reason given at `delete_outbox`.
  server_.queue_list("DELETE t FROM JSON_TABLE('[", holders, write_value,
                     sql_text{"]', '$[*]' COLUMNS (holder BIGINT PATH '$')) w "
                              "STRAIGHT_JOIN turns t FORCE INDEX (PRIMARY) ON t.holder = w.holder"});
}

}  // namespace bursar::persistence::mysql
