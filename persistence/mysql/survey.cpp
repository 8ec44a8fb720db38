// The query that each load starts with, and that says what is wrong with a write.
#include <charconv>

#include <boost/range/irange.hpp>

#include "persistence/mysql/mysql_store.hpp"
#include "persistence/mysql/schema.hpp"

namespace bursar::persistence::mysql {
namespace {

constexpr std::size_t max_turns = 4096;

/// The first column of the answer.
enum survey_part : std::int64_t { head_part = 0, catalog_part, turn_part, repair_part };

/// Reads "sequence version time transaction unsaved", with or without the last, or nothing for an account
/// with no row.
head_row parse_head(std::string_view text) {
  head_row last;
  if (text.empty()) return last;
  const auto* version = std::from_chars(text.begin(), text.end(), last.head.sequence).ptr + 1;
  const auto* time = std::from_chars(version, text.end(), last.version).ptr + 1;
  std::int64_t time_ms = 0;
  const auto* transaction = std::from_chars(time, text.end(), time_ms).ptr + 1;
  last.time = timestamp{std::chrono::milliseconds{time_ms}};
  const auto* id_end = std::find(transaction, text.end(), ' ');
  last.head.nonce = economy::nonce_of({transaction, id_end});
  if (id_end != text.end()) last.unsaved.assign(id_end + 1, text.end());
  return last;
}

row_reader into(survey& found) {
  return [&found](fields& f) {
    const auto part = f.number();
    const auto number = f.number();
    const auto detail = f.number();
    if (part == head_part) found.heads.at(static_cast<std::size_t>(number)) = parse_head(f.text());
    if (part == catalog_part) found.catalog = catalog_stamp{number};
    if (part == turn_part)
      found.turns.push_back({holder_id{number}, f.text(), std::chrono::microseconds{detail}});
    if (part == repair_part) found.repair = repair_stamp{number};
  };
}

void queue_survey(connection& server, list_of<std::string> accounts, survey& found) {
  static const auto catalog_and_turns =
      sql_text{"(SELECT "} << catalog_part
                           << ", publication, 0, x'' FROM catalogs ORDER BY version DESC LIMIT 1) "
                           << "UNION ALL (SELECT " << turn_part
                           << ", holder, TIMESTAMPDIFF(MICROSECOND, since, NOW(6)), account FROM turns LIMIT "
                           << max_turns << ") UNION ALL (SELECT " << repair_part
                           << ", stamp, 0, x'' FROM last_repair WHERE id = 1)";
  found.heads.resize(accounts.size());
  if (accounts.empty()) server.queue(catalog_and_turns, into(found));
  // MAX(sequence) with GROUP BY may read an account's whole history. This subquery reads one row.
  server.queue_list(
      "SELECT 0, w.place, 0, "
      "(SELECT CONCAT_WS(' ', t.sequence, t.version, t.time_ms, t.transaction_id, t.unsaved) "
      "FROM transactions t FORCE INDEX (PRIMARY) WHERE t.account = UNHEX(w.account) "
      "ORDER BY t.account DESC, t.sequence DESC LIMIT 1) FROM JSON_TABLE('[",
      boost::irange(accounts.size()),
      [&](sql_text& sql, std::size_t place) {
        sql << "[" << place << "," << json_hex{*accounts[place]} << "]";
      },
      sql_text{"]', '$[*]' COLUMNS (place INT PATH '$[0]', account VARBINARY(128) PATH '$[1]')) w UNION ALL "}
          << catalog_and_turns,
      into(found));
}

}  // namespace

later<survey> mysql_store::send(const query::survey& wanted) {
  // First, since the rest may fail on another release's schema.
  auto state = ask_state();
  auto asked = server_.ask<survey>([&](survey& found) { queue_survey(server_, wanted.accounts, found); });
  return later<survey>{[this, state = std::move(state), asked = std::move(asked)]() mutable {
    auto server = state.get();
    require_own_schema(server.schema);
    if (server.read_only) server_.note_read_only();
    auto found = asked.get();
    found.read_only = server.read_only;
    found.risk = std::move(server.risk);
    found.clock = server.clock;
    return found;
  }};
}

}  // namespace bursar::persistence::mysql
