#include "persistence/mysql/migrations.hpp"

#include <absl/strings/str_split.h>

namespace bursar::persistence::mysql {
namespace {

using effect = migration_step::effect;

// Ids are VARBINARY, since even utf8mb4_bin ignores trailing spaces. Each further row or index for a purchase
// costs 15 to 30% of the rate, so the ledger's lines sit in the transaction's row and `ledger` is a view.
// Its table `balances` is now `saved_balances`, which `take_over_balances` in schema.cpp sees to.
migration schema_1() {
  return {
      {R"(CREATE TABLE IF NOT EXISTS transactions (
        account VARBINARY(64) NOT NULL,
        sequence BIGINT NOT NULL,
        transaction_id VARBINARY(600) NOT NULL,
        version BIGINT NOT NULL,
        request_key VARBINARY(128) NULL,
        time_ms BIGINT NOT NULL,
        catalog_version BIGINT NOT NULL,
        request MEDIUMBLOB NOT NULL,
        ledger_lines MEDIUMBLOB NULL,
        remarks MEDIUMBLOB NULL,
        notes BLOB NULL,
        op VARBINARY(32) NOT NULL,
        offer VARBINARY(64) NULL,
        reward VARBINARY(64) NULL,
        source VARBINARY(1024) NULL,
        PRIMARY KEY (account, sequence),
        UNIQUE KEY by_key (account, request_key)
      ) ENGINE = InnoDB ROW_FORMAT = DYNAMIC)"},

      {R"(CREATE TABLE IF NOT EXISTS account_state (
        account VARBINARY(64) NOT NULL,
        kind VARBINARY(32) NOT NULL,
        name VARBINARY(64) NOT NULL,
        value BLOB NOT NULL,
        PRIMARY KEY (account, kind, name)
      ) ENGINE = InnoDB)"},

      {R"(CREATE TABLE IF NOT EXISTS claims (
        name BINARY(32) NOT NULL PRIMARY KEY,
        account VARBINARY(64) NOT NULL,
        sequence BIGINT NOT NULL
      ) ENGINE = InnoDB)"},

      {R"(CREATE TABLE IF NOT EXISTS stock (
        offer VARBINARY(64) NOT NULL PRIMARY KEY,
        sold BIGINT NOT NULL
      ) ENGINE = InnoDB)"},

      {R"(CREATE TABLE IF NOT EXISTS outbox (
        id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
        events INT NOT NULL,
        positions MEDIUMBLOB NOT NULL,
        created_at DATETIME(3) NOT NULL
      ) ENGINE = InnoDB ROW_FORMAT = DYNAMIC)"},

      {R"(CREATE TABLE IF NOT EXISTS catalogs (
        version BIGINT NOT NULL PRIMARY KEY,
        stamp BIGINT NOT NULL,
        terms MEDIUMBLOB NOT NULL,
        source MEDIUMBLOB NOT NULL,
        published_at DATETIME(3) NOT NULL
      ) ENGINE = InnoDB ROW_FORMAT = DYNAMIC)"},

      {R"(CREATE TABLE IF NOT EXISTS turns (
        holder BIGINT NOT NULL,
        account VARBINARY(64) NOT NULL,
        since DATETIME(6) NOT NULL,
        PRIMARY KEY (holder, account)
      ) ENGINE = InnoDB)"},

      {R"(CREATE TABLE IF NOT EXISTS leases (
        name VARBINARY(64) NOT NULL PRIMARY KEY,
        holder BIGINT NOT NULL,
        token BIGINT NOT NULL,
        expires_at DATETIME(3) NOT NULL
      ) ENGINE = InnoDB)"},

      {R"(CREATE TABLE IF NOT EXISTS last_audit (
        id INT NOT NULL PRIMARY KEY,
        finished_at DATETIME(3) NOT NULL,
        mismatches BIGINT NOT NULL
      ) ENGINE = InnoDB)"},
  };
}

migration schema_2() {
  return {
      // Release 1.0 checks the schema only as it starts. But it reads the first of these columns for every
      // write, and the second to relay or audit. Each rename waits for the transactions that have read it.
      {"ALTER TABLE catalogs RENAME COLUMN stamp TO publication", "catalogs", "publication",
       effect::stops_earlier_engines},
      {"ALTER TABLE leases RENAME COLUMN token TO fencing_token", "leases", "fencing_token",
       effect::stops_earlier_engines},

      // Nullable, so that such an engine can still settle a commit in doubt. The server adds them at once,
      // but rebuilds a table that is compressed, beside its writers.
      {"ALTER TABLE transactions ADD COLUMN records MEDIUMBLOB NULL, ADD COLUMN batch VARBINARY(64) NULL, "
       "ADD COLUMN unsaved VARBINARY(512) NULL",
       "transactions", "records"},

      {R"(CREATE TABLE IF NOT EXISTS last_repair (
        id INT NOT NULL PRIMARY KEY,
        stamp BIGINT NOT NULL
      ) ENGINE = InnoDB)",
       "last_repair", "stamp", effect::makes_the_table},

      {R"(CREATE TABLE IF NOT EXISTS item_state (
        id VARBINARY(64) NOT NULL PRIMARY KEY,
        account VARBINARY(64) NOT NULL,
        sequence BIGINT NOT NULL,
        asset VARBINARY(64) NOT NULL,
        revision BIGINT NOT NULL,
        data VARBINARY(4096) NOT NULL,
        bound BOOLEAN NOT NULL,
        place VARBINARY(16) NOT NULL,
        step BIGINT NOT NULL,
        slot BIGINT NOT NULL,
        KEY by_slot (account, place, slot),
        KEY by_asset (account, place, asset, slot)
      ) ENGINE = InnoDB ROW_FORMAT = DYNAMIC)",
       "item_state", "slot", effect::makes_the_table},

      // No second key is unique, since its check would lock gaps between other accounts' holds.
      {R"(CREATE TABLE IF NOT EXISTS open_holds (
        account VARBINARY(64) NOT NULL,
        sequence BIGINT NOT NULL,
        recipient VARBINARY(64) NULL,
        until_ms BIGINT NULL,
        number BIGINT NOT NULL AUTO_INCREMENT,
        PRIMARY KEY (account, sequence),
        KEY by_number (number),
        KEY by_maker (account, number),
        KEY by_recipient (recipient, number),
        KEY by_makers_time (account, until_ms, sequence),
        KEY by_time (until_ms, account)
      ) ENGINE = InnoDB)",
       "open_holds", "until_ms", effect::makes_the_table},

      {R"(CREATE TABLE IF NOT EXISTS draw_secret (
        id INT NOT NULL PRIMARY KEY,
        secret BINARY(32) NOT NULL
      ) ENGINE = InnoDB)",
       "draw_secret", "secret", effect::makes_the_table},

      {R"(CREATE TABLE IF NOT EXISTS paid_lots (
        account VARBINARY(64) NOT NULL,
        asset VARBINARY(64) NOT NULL,
        hold BIGINT NOT NULL,
        slot BIGINT NOT NULL,
        units BIGINT NOT NULL,
        money BIGINT NOT NULL,
        currency VARBINARY(16) NOT NULL,
        store VARBINARY(64) NOT NULL,
        PRIMARY KEY (account, asset, hold, slot)
      ) ENGINE = InnoDB)",
       "paid_lots", "money", effect::makes_the_table},

      // For an offer and a period. Only the table's definition changes.
      {"ALTER TABLE stock MODIFY offer VARBINARY(96) NOT NULL, ALGORITHM = INPLACE"},
  };
}

migration schema_3() {
  return {
      {R"(CREATE TABLE IF NOT EXISTS properties (
        name VARBINARY(64) NOT NULL PRIMARY KEY,
        value VARBINARY(64) NOT NULL
      ) ENGINE = InnoDB)",
       "properties", "value", effect::makes_the_table},

      // With no second index, so that a write changes one page.
      {R"(CREATE TABLE IF NOT EXISTS accounts (
        account VARBINARY(64) NOT NULL PRIMARY KEY,
        nonce BIGINT NOT NULL,
        sequence BIGINT NOT NULL,
        version BIGINT NOT NULL,
        time_ms BIGINT NOT NULL,
        writes BIGINT NOT NULL DEFAULT 1,
        recent_balances VARBINARY(1024) NOT NULL,
        recent_made VARBINARY(1024) NOT NULL DEFAULT '',
        archived_sequence BIGINT NOT NULL DEFAULT 0,
        archived_version BIGINT NOT NULL DEFAULT 0,
        archived_before_ms BIGINT NOT NULL DEFAULT 0
      ) ENGINE = InnoDB ROW_FORMAT = DYNAMIC)",
       "accounts", "recent_balances", effect::makes_the_table},

      {"ALTER TABLE outbox ADD COLUMN totals MEDIUMBLOB NULL", "outbox", "totals"},

      // A `takes_effect_ms` of 0 is at once.
      {R"(ALTER TABLE catalogs
        ADD COLUMN operator VARBINARY(128) NOT NULL DEFAULT '',
        ADD COLUMN reason VARBINARY(256) NOT NULL DEFAULT '',
        ADD COLUMN takes_effect_ms BIGINT NOT NULL DEFAULT 0,
        ADD COLUMN reverts BIGINT NOT NULL DEFAULT 0,
        ADD COLUMN cancelled BOOLEAN NOT NULL DEFAULT FALSE,
        ADD COLUMN cancelled_ms BIGINT NOT NULL DEFAULT 0,
        ADD COLUMN cancelled_operator VARBINARY(128) NOT NULL DEFAULT '',
        ADD COLUMN cancelled_reason VARBINARY(256) NOT NULL DEFAULT '')",
       "catalogs", "cancelled_reason"},

      {"ALTER TABLE item_state ADD COLUMN until_ms BIGINT NULL, ADD KEY by_time (account, place, until_ms)",
       "item_state", "until_ms"},

      // For a consumer's name. Only the table's definition changes.
      {"ALTER TABLE leases MODIFY name VARBINARY(96) NOT NULL, ALGORITHM = INPLACE"},

      {R"(CREATE TABLE IF NOT EXISTS event_consumers (
        name VARBINARY(64) NOT NULL PRIMARY KEY
      ) ENGINE = InnoDB)",
       "event_consumers", "name", effect::makes_the_table},

      {R"(CREATE TABLE IF NOT EXISTS event_queues (
        id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
        consumer VARBINARY(64) NOT NULL,
        events INT NOT NULL,
        positions MEDIUMBLOB NOT NULL,
        created_at DATETIME(3) NOT NULL,
        KEY by_consumer (consumer, id)
      ) ENGINE = InnoDB ROW_FORMAT = DYNAMIC)",
       "event_queues", "positions", effect::makes_the_table},

      {R"(CREATE TABLE IF NOT EXISTS economy_totals (
        book VARBINARY(16) NOT NULL,
        span TINYINT NOT NULL,
        day INT NOT NULL,
        asset VARBINARY(64) NOT NULL,
        from_ms BIGINT NOT NULL,
        until_ms BIGINT NOT NULL,
        cause VARBINARY(128) NOT NULL,
        currency VARBINARY(16) NOT NULL,
        store VARBINARY(64) NOT NULL,
        entries BIGINT NOT NULL,
        made DECIMAL(38) NOT NULL,
        destroyed DECIMAL(38) NOT NULL,
        money DECIMAL(38) NOT NULL,
        recipients VARBINARY(512) NOT NULL,
        PRIMARY KEY (book, span, day, asset, from_ms, until_ms, cause, currency, store)
      ) ENGINE = InnoDB ROW_FORMAT = DYNAMIC)",
       "economy_totals", "recipients", effect::makes_the_table},

      {R"(CREATE TABLE IF NOT EXISTS archived_keys (
        name BINARY(16) NOT NULL PRIMARY KEY,
        request VARBINARY(8) NOT NULL,
        operators VARBINARY(4) NOT NULL,
        error VARBINARY(32) NOT NULL
      ) ENGINE = InnoDB)",
       "archived_keys", "operators", effect::makes_the_table},

      {R"(CREATE TABLE IF NOT EXISTS archive_state (
        name VARBINARY(128) NOT NULL,
        part BIGINT NOT NULL,
        value MEDIUMBLOB NOT NULL,
        PRIMARY KEY (name, part)
      ) ENGINE = InnoDB ROW_FORMAT = DYNAMIC)",
       "archive_state", "part", effect::makes_the_table},
  };
}

}  // namespace

std::span<const migration> migrations() {
  static const std::vector<migration> all{schema_1(), schema_2(), schema_3()};
  return all;
}

std::vector<table_name> tables() {
  std::vector<table_name> made;
  const auto note = [&](const char* statement) {
    // CREATE TABLE IF NOT EXISTS name ( first_column
    const std::vector<absl::string_view> words =
        absl::StrSplit(statement, absl::ByAnyChar(" (\n"), absl::SkipEmpty());
    const auto word = [&](std::size_t at) {
      return std::string_view{words.at(at).data(), words.at(at).size()};
    };
    if (word(0) == "CREATE") made.push_back({word(5), word(6)});
  };
  for (const auto& steps : migrations()) {
    for (const auto& step : steps) note(step.statement);
  }
  note(saved_balances_table);
  return made;
}

// With its maker's rights, a view would break when that user is dropped.
const char* const ledger_view = R"(CREATE OR REPLACE SQL SECURITY INVOKER VIEW ledger AS SELECT
        t.account, t.version, t.transaction_id, CONVERT(t.op USING utf8mb4) AS op, t.offer, t.reward, t.source,
        JSON_UNQUOTE(JSON_EXTRACT(CONVERT(t.notes USING utf8mb4), '$.reason')) AS reason,
        t.catalog_version, CAST(line.asset AS BINARY) AS asset, line.amount, line.balance_after,
        CAST(TIMESTAMP '1970-01-01 00:00:00' + INTERVAL t.time_ms * 1000 MICROSECOND AS DATETIME(3)) AS created_at,
        t.batch, JSON_UNQUOTE(JSON_EXTRACT(CONVERT(t.notes USING utf8mb4), '$.operator')) AS operator
      FROM transactions t, JSON_TABLE(CONVERT(t.ledger_lines USING utf8mb4), '$[*]' COLUMNS (
        asset VARCHAR(64) CHARACTER SET utf8mb4 PATH '$[0]',
        amount BIGINT PATH '$[1]',
        balance_after BIGINT PATH '$[2]')) line)";

const char* const saved_balances_table = R"(CREATE TABLE IF NOT EXISTS saved_balances (
        account VARBINARY(64) NOT NULL,
        asset VARBINARY(64) NOT NULL,
        amount BIGINT NOT NULL,
        PRIMARY KEY (account, asset),
        CONSTRAINT balance_not_negative CHECK (amount >= 0)
      ) ENGINE = InnoDB)";

// A UNION of the two tables would be copied whole for a join, where MERGE lets the account reach their keys.
// So the recent balances become a JSON list, whose first entry is empty and stands for the saved ones.
const char* const balances_view =
    R"(CREATE OR REPLACE ALGORITHM = MERGE SQL SECURITY INVOKER VIEW balances AS SELECT
        a.account, COALESCE(saved.asset, CAST(recent.asset AS BINARY)) AS asset,
        COALESCE(saved.amount, recent.amount) AS amount
      FROM accounts a JOIN JSON_TABLE(CONVERT(CONCAT('[[',
          REPLACE(REPLACE(REPLACE(REPLACE(a.recent_balances, x'5c', x'5c5c'), '"', x'5c22'), x'0a', '],["'), x'09', '",'),
          ']]') USING utf8mb4), '$[*]' COLUMNS (
        asset VARCHAR(64) CHARACTER SET utf8mb4 PATH '$[0]',
        amount BIGINT PATH '$[1]')) recent
      LEFT JOIN saved_balances saved FORCE INDEX (PRIMARY) ON recent.amount IS NULL AND saved.account = a.account
        AND LOCATE(CONCAT(x'0a', saved.asset, x'09'), a.recent_balances) = 0
      WHERE recent.amount IS NOT NULL OR saved.amount IS NOT NULL)";

// A mark is a msgpack map, and this one's count starts at its eighth byte: a small number, or the tag of one
// with 1, 2, 4 or 8 bytes.
const char* const current_balances_view =
    R"(CREATE OR REPLACE ALGORITHM = MERGE SQL SECURITY INVOKER VIEW current_balances AS SELECT
        b.account, b.asset, b.amount,
        CAST(CASE WHEN held.value IS NULL THEN 0 WHEN ORD(SUBSTRING(held.value, 8)) < 128 THEN ORD(SUBSTRING(held.value, 8))
          ELSE CONV(HEX(SUBSTRING(held.value, 9, 1 << (ORD(SUBSTRING(held.value, 8)) & 3))), 16, 10) END AS SIGNED) AS on_hold
      FROM balances b LEFT JOIN account_state held FORCE INDEX (PRIMARY)
        ON held.account = b.account AND held.kind = 'on_hold' AND held.name = b.asset)";

}  // namespace bursar::persistence::mysql
