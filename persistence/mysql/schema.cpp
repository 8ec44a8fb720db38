// No lock keeps migrations apart: GET_LOCK binds one member of a cluster only, and XtraDB Cluster denies it.
// So each step bears being raced by another process's.
#include "persistence/mysql/schema.hpp"

#include "persistence/mysql/account_filling.hpp"
#include "persistence/mysql/migrations.hpp"
#include "persistence/mysql/mysql_store.hpp"

namespace bursar::persistence::mysql {
namespace {

using effect = migration_step::effect;

// The properties of a database that is part way through an upgrade: before it has stopped the earlier
// engines, and after. Each is also the place of a `fill_accounts`.
constexpr const char* filled_ahead = "filled_ahead";
constexpr const char* unconverted = "unconverted";

std::int64_t select_number(connection& server, const sql_text& sql) {
  const auto value = server.run_for_number(sql);
  server.undo();
  return value;
}

/// `type` is a pattern: "VIEW", "BASE TABLE" or either.
bool has_table(connection& server, std::string_view name, const char* type = "%") {
  return 0 != select_number(server, sql_text{"SELECT COUNT(*) FROM information_schema.tables "
                                             "WHERE table_schema = DATABASE() AND table_name = "}
                                        << name << " AND table_type LIKE '" << type << "'");
}

bool has_old_balances(connection& server) {
  return has_table(server, "balances", "BASE TABLE");
}

bool has_been_taken(connection& server, const migration_step& step) {
  return !step.table.empty() &&
         0 != select_number(server, sql_text{"SELECT COUNT(*) FROM information_schema.columns "
                                             "WHERE table_schema = DATABASE() AND table_name = "}
                                        << step.table << " AND column_name = " << step.new_column);
}

schema_state schema_of(connection& server) {
  schema_state found{server.server().has_database};
  if (!has_table(server, "bursar_schema")) return found;
  found.version = select_number(server, sql_text{"SELECT MAX(version) FROM bursar_schema"});
  if (found.version > std::ssize(migrations())) {
    throw error{
        fmt::format("the database has schema {}, which is newer than this release's {}: upgrade Bursar",
                    found.version, migrations().size())};
  }
  if (is_own_schema(found.version)) found.properties = read_properties(server);
  server.undo();
  return found;
}

/// `CREATE TABLE IF NOT EXISTS` would take another program's table for ours. Each sign that it is ours is
/// read after the table, since another migration may make both in between.
void refuse_foreign_tables(connection& server) {
  const auto refuse = [](std::string_view table) {
    throw error{fmt::format(
        "the database has a table {} that isn't Bursar's: rename it, or give Bursar a database of its own",
        table)};
  };
  const auto refuse_unless = [&](std::string_view table, const migration_step& sign) {
    if (has_table(server, table) && !has_been_taken(server, sign)) refuse(table);
  };
  if (has_table(server, "saved_balances") && has_old_balances(server)) refuse("saved_balances");
  for (const auto* table : {"transactions", "balances", "saved_balances", "account_state", "claims", "stock",
                            "outbox", "catalogs", "turns", "leases", "last_audit", "ledger"})
    refuse_unless(table, {"", "bursar_schema", "version"});
  refuse_unless("current_balances", {"", "transactions", "unsaved"});
  for (const auto& steps : migrations()) {
    for (const auto& step : steps) {
      if (step.has == effect::makes_the_table) refuse_unless(step.table, step);
    }
  }
}

/// Runs `work` again if it has met another process's DDL, until `is_done` says that there is no need.
void in_a_race(connection& server, const auto& is_done, const auto& work) {
  constexpr int max_tries = 20;
  for (int tries = 1; !is_done(); ++tries) {
    try {
      return work();
    } catch (const server_error& cause) {
      server.undo();
      const bool may_try_again = is_a_race(cause) && tries < max_tries;
      if (cause.kind() == failure::connection || (!may_try_again && !is_done())) throw;
    }
  }
}

void take_steps(connection& server, std::int64_t version, bool stopping) {
  for (const auto& steps : migrations().subspan(static_cast<std::size_t>(version))) {
    for (const auto& step : steps) {
      if ((step.has == effect::stops_earlier_engines) != stopping) continue;
      in_a_race(
          server, [&] { return has_been_taken(server, step); }, [&] { server.run(step.statement); });
    }
  }
}

/// Without its table `balances`, an earlier engine can load nothing. So this stops them, or fails and leaves
/// them running.
void take_over_balances(connection& server) {
  in_a_race(
      server, [&] { return !has_old_balances(server); },
      [&] { server.run("RENAME TABLE balances TO saved_balances"); });
  in_a_race(
      server, [&] { return has_table(server, "saved_balances"); }, [&] { server.run(saved_balances_table); });
}

void make_ledger_view(connection& server, metrics::log& log) {
  server.run(
      "SELECT 1 FROM information_schema.views WHERE table_schema = DATABASE() AND "
      "table_name = 'ledger' AND security_type = 'DEFINER'",
      [&](fields& /*found*/) {
        log.write(
            log_level::warning, "schema",
            "the view ledger now runs with its reader's rights: give its readers SELECT on transactions");
      });
  server.run(ledger_view);
}

/// Only once every account has its row, since they would show old amounts before.
void make_balance_views(connection& server) {
  for (const auto* view : {balances_view, current_balances_view}) {
    in_a_race(
        server, [] { return false; }, [&] { server.run(view); });
  }
}

/// Beside the earlier engines. It is all done again once they have stopped, but by then the table has its
/// room, and the pages are in the server's cache.
void fill_ahead(connection& server, metrics::log& log) {
  try_while_racing([&] {
    server.undo();
    // It keeps the place that a killed or racing migration has reached.
    server.run(sql_text{"INSERT INTO properties VALUES ('"} << filled_ahead
                                                            << "', '') ON DUPLICATE KEY UPDATE name = name");
    // Only now, since the insert may have waited for the commit that put this release's version on record.
    const auto version = server.run_for_number(sql_text{"SELECT MAX(version) FROM bursar_schema"});
    is_own_schema(version) ? server.undo() : server.make_durable();
  });
  fill_accounts(server, filled_ahead, log, "giving each account a row");
}

/// Only the last version is ever put on record, so a new database never looks like an earlier release's.
void change_tables(connection& server, std::int64_t version, metrics::log& log) {
  const auto is_up_to_date = [&] { return is_own_schema(schema_of(server).version); };
  refuse_foreign_tables(server);
  // In this order, since another migration may rename it in between.
  if (version != 0 && !has_old_balances(server) && !has_table(server, "saved_balances")) {
    throw error{
        "the database has lost its table balances, so every account would come out empty: restore it from a "
        "dump that has that table"};
  }
  server.run("CREATE TABLE IF NOT EXISTS bursar_schema (version INT NOT NULL PRIMARY KEY) ENGINE = InnoDB");
  take_steps(server, version, false);
  in_a_race(server, is_up_to_date, [&] { make_ledger_view(server, log); });
  if (version != 0) {
    fill_ahead(server, log);
    // It shows that `await_earlier_writes` can be done.
    server.run("ALTER TABLE bursar_schema COMMENT = 'Upgrading'");
  }
  take_over_balances(server);
  take_steps(server, version, true);
  if (version == 0) make_balance_views(server);
  in_a_race(server, is_up_to_date, [&] {
    // Engines from release 1.1 on stop at this row.
    server.run(sql_text{"INSERT INTO bursar_schema VALUES ("} << migrations().size() << ")");
    server.run(sql_text{"REPLACE INTO event_consumers (name) VALUES ('"} << default_consumer << "')");
    server.run(sql_text{"DELETE FROM properties WHERE name = '"} << filled_ahead << "'");
    if (version != 0) server.run(sql_text{"INSERT INTO properties VALUES ('"} << unconverted << "', '')");
    server.make_durable();
  });
}

/// Each write reads this table, so a change to it waits for those that saw the earlier version.
void await_earlier_writes(connection& server) {
  server.run("ALTER TABLE bursar_schema COMMENT = ''");
}

}  // namespace

bool schema_state::is_outdated() const {
  return version != 0 && (!is_own_schema(version) || properties.contains(unconverted));
}

void refuse_outdated(const schema_state& found, const std::string& name) {
  throw error{fmt::format(
      "database {:?} {}: run `bursar migrate`, which stops every engine of an earlier release, or in C++ use "
      "the setting migrate",
      name,
      is_own_schema(found.version)
          ? "is part way through an upgrade"
          : fmt::format("has schema {}, and this release needs {}", found.version, migrations().size()))};
}

schema_state read_schema(const server_address& address, timeouts limits) {
  connection server{address, limits};
  server.open(missing_database::ignore);
  return schema_of(server);
}

void migrate(const server_address& address, const std::function<void()>& convert, metrics::log& log) {
  connection server{address, migration_timeouts};
  server.open(missing_database::ignore);
  require_safe_writer(ask_state(server, {.has_tables = false}).get());
  if (!server.server().has_database) create_database(server, address.database);
  if (const auto found = schema_of(server).version; !is_own_schema(found)) {
    log.write(log_level::info, "schema",
              fmt::format("database {:?} {}; giving it schema {}{}", address.database,
                          found == 0 ? "is new" : "is out of date", migrations().size(),
                          found == 0 ? "" : ", which stops every engine of an earlier release that uses it"));
    change_tables(server, found, log);
  }
  if (!schema_of(server).is_outdated()) return;
  await_earlier_writes(server);
  fill_accounts(server, unconverted, log, "bringing the rows up to date");
  make_balance_views(server);
  log.write(log_level::warning, "views",
            "balances is now a view: give its readers SELECT on accounts, saved_balances and account_state, "
            "and leave it out of dumps");
  convert();
  // The server may have dropped the first one meanwhile.
  connection later{address, migration_timeouts};
  later.open();
  later.run(sql_text{"DELETE FROM properties WHERE name = '"} << unconverted << "'");
  later.make_durable();
}

bool is_own_schema(std::int64_t version) {
  return version == std::ssize(migrations());
}

void require_own_schema(std::int64_t version) {
  if (is_own_schema(version)) return;
  throw store_error{
      failure::other,
      fmt::format("the database now has schema {}, and this engine is for schema {}: {}", version,
                  migrations().size(),
                  version > std::ssize(migrations()) ? "upgrade Bursar" : "run `bursar migrate`")};
}

void renew_views(const server_address& address, metrics::log& log) {
  connection server{address, migration_timeouts};
  server.open();
  require_safe_writer(ask_state(server).get());
  in_a_race(
      server, [] { return false; }, [&] { make_ledger_view(server, log); });
  make_balance_views(server);
}

}  // namespace bursar::persistence::mysql
