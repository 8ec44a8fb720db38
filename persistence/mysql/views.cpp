#include "persistence/mysql/views.hpp"

namespace bursar::persistence::mysql {
namespace {

// With its maker's rights, a view would break when that user is dropped.
constexpr const char* ledger = R"(CREATE OR REPLACE SQL SECURITY INVOKER VIEW ledger AS SELECT
        t.account, t.version, t.transaction_id, CONVERT(t.op USING utf8mb4) AS op, t.offer, t.reward, t.source,
        JSON_UNQUOTE(JSON_EXTRACT(CONVERT(t.notes USING utf8mb4), '$.reason')) AS reason,
        t.catalog_version, CAST(line.asset AS BINARY) AS asset, line.amount, line.balance_after,
        CAST(TIMESTAMP '1970-01-01 00:00:00' + INTERVAL t.time_ms * 1000 MICROSECOND AS DATETIME(3)) AS created_at,
        t.batch
      FROM transactions t, JSON_TABLE(CONVERT(t.ledger_lines USING utf8mb4), '$[*]' COLUMNS (
        asset VARCHAR(64) CHARACTER SET utf8mb4 PATH '$[0]',
        amount BIGINT PATH '$[1]',
        balance_after BIGINT PATH '$[2]')) line)";

// MERGE lets a condition on the account reach the primary key. If the asset isn't listed, the inner cut
// leaves the whole list, which starts with a line feed, and so the outer one leaves nothing.
constexpr const char* current_balances =
    R"(CREATE OR REPLACE ALGORITHM = MERGE SQL SECURITY INVOKER VIEW current_balances AS SELECT
        b.account, b.asset,
        COALESCE(CAST(NULLIF(SUBSTRING_INDEX(SUBSTRING_INDEX(
          (SELECT t.unsaved FROM transactions t FORCE INDEX (PRIMARY) WHERE t.account = b.account
           ORDER BY t.account DESC, t.sequence DESC LIMIT 1),
          CONCAT(x'0a', b.asset, x'09'), -1), x'0a', 1), '') AS SIGNED), b.amount) AS amount
      FROM balances b)";

}  // namespace

void make_views(connection& server, metrics::log& log) {
  server.run(
      "SELECT 1 FROM information_schema.views WHERE table_schema = DATABASE() AND "
      "table_name = 'ledger' AND security_type = 'DEFINER'",
      [&](fields& /*found*/) {
        log.write(
            log_level::warning, "schema",
            "the view ledger now runs with its reader's rights: give its readers SELECT on transactions");
      });
  server.run(ledger);
  server.run(current_balances);
}

}  // namespace bursar::persistence::mysql
