// The check that travels with a write. It gives one row, however many accounts there are.
#include "persistence/mysql/mysql_store.hpp"
#include "persistence/mysql/schema.hpp"

namespace bursar::persistence::mysql {
namespace {

/// Up to here, ranges cost the server less than the temporary table of a JSON list.
constexpr std::size_t few_heads = 8;

struct confirmation {
  std::int64_t rows = 0;
  /// Modulo 2^64. Nonces are random, so equal sums are as good as equal nonces.
  std::uint64_t nonces = 0;
  bool is_rest_as_expected = true;
};

row_reader into(confirmation& found) {
  return [&found](fields& f) {
    found.rows += f.number();
    found.nonces += std::stoull(f.text());
    const bool has_same_stamps = f.number() != 0;
    const bool has_turns = f.number() != 0;
    if (!has_same_stamps || has_turns) found.is_rest_as_expected = false;
  };
}

sql_text select_confirmation(const expectation& expected) {
  return sql_text{
             "SELECT COUNT(*), COALESCE(SUM(CAST(CONV(LEFT(t.transaction_id, 16), 16, 10) AS UNSIGNED)), 0) "
             "MOD 18446744073709551616, "
             "COALESCE((SELECT publication FROM catalogs ORDER BY version DESC LIMIT 1), 0) = "}
         << expected.catalog
         << " AND COALESCE((SELECT stamp FROM last_repair WHERE id = 1), 0) = " << expected.repair
         << ", EXISTS (SELECT 1 FROM turns WHERE since > NOW(6) - INTERVAL "
         << expected.no_turn_within.count() << " MICROSECOND) FROM ";
}

void queue_confirmation(connection& server, const expectation& expected, confirmation& found) {
  auto sql = select_confirmation(expected);
  if (expected.heads.size() <= few_heads) {
    sql << "transactions t FORCE INDEX (PRIMARY) WHERE FALSE";
    for (const auto& [account, last] : expected.heads)
      sql << " OR (t.account = " << account << " AND t.sequence = " << last.sequence << ")";
    return server.queue(sql, into(found));
  }
  // One string for each is quicker to take apart than a list of two.
  server.queue_list(
      (sql << "JSON_TABLE('[").str().c_str(), expected.heads,
      [](sql_text& list, const expected_head& each) {
        list << "\"" << each.last.sequence << " " << bare_hex{each.account} << "\"";
      },
      sql_text{"]', '$[*]' COLUMNS (place VARBINARY(160) PATH '$')) w STRAIGHT_JOIN transactions t "
               "FORCE INDEX (PRIMARY) ON t.account = UNHEX(SUBSTRING_INDEX(w.place, ' ', -1)) "
               "AND t.sequence = CAST(SUBSTRING_INDEX(w.place, ' ', 1) AS SIGNED)"},
      into(found));
}

}  // namespace

later<bool> mysql_store::send(const query::confirm& wanted) {
  const auto& expected = wanted.expected;
  confirmation due{.rows = std::ssize(expected.heads)};
  for (const auto& each : expected.heads) due.nonces += static_cast<std::uint64_t>(each.last.nonce);
  auto asked = server_.ask<confirmation>([&](auto& found) { queue_confirmation(server_, expected, found); });
  return later<bool>{
      [asked = std::move(asked), due, state = ask_state(), clocks = expected.clocks]() mutable {
        const auto found = asked.get();
        const auto server = state.get();
        const auto is_wrong = [&](clock_offset each) { return clock_fault(each, server.clock).has_value(); };
        return found.rows == due.rows && found.nonces == due.nonces && found.is_rest_as_expected &&
               is_own_schema(server.schema) && !server.read_only && !server.risk &&
               std::ranges::none_of(clocks, is_wrong);
      }};
}

}  // namespace bursar::persistence::mysql
