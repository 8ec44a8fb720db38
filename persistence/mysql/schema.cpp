#include "persistence/mysql/schema.hpp"

#include "persistence/mysql/migrations.hpp"
#include "persistence/mysql/views.hpp"

namespace bursar::persistence::mysql {
namespace {

constexpr timeouts migration_timeouts{std::chrono::seconds{90}, std::chrono::seconds{30}};

std::int64_t select_number(connection& server, const char* sql) {
  std::int64_t value = 0;
  server.run(sql, [&](fields& row) { value = row.number(); });
  server.undo();
  return value;
}

bool has_schema_table(connection& server) {
  return 0 != select_number(server,
                            "SELECT COUNT(*) FROM information_schema.tables "
                            "WHERE table_schema = DATABASE() AND table_name = 'bursar_schema'");
}

std::int64_t read_version(connection& server) {
  const auto version =
      has_schema_table(server) ? select_number(server, "SELECT MAX(version) FROM bursar_schema") : 0;
  if (version > std::ssize(migrations())) {
    throw error{
        fmt::format("the database has schema {}, which is newer than this release's {}: upgrade Bursar",
                    version, migrations().size())};
  }
  return version;
}

/// `CREATE TABLE IF NOT EXISTS` would take another program's table for ours.
void refuse_tables(connection& server, const sql_text& names) {
  server.run(sql_text{"SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND "
                      "table_name IN ("}
                 << names << ")",
             [](fields& row) {
               throw error{
                   fmt::format("the database has a table {} that isn't Bursar's: rename it, or give Bursar a "
                               "database of its own",
                               row.text())};
             });
}

bool has_been_taken(connection& server, const migration_step& step) {
  if (step.table.empty()) return false;
  const auto query =
      sql_text{
          "SELECT COUNT(*) FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = "}
      << step.table << " AND column_name = " << step.new_column;
  return select_number(server, query.str().c_str()) != 0;
}

/// Before any step, so that the engines of the earlier release go on.
void refuse_foreign_tables(connection& server) {
  if (!has_schema_table(server)) {
    refuse_tables(server,
                  sql_text{"'transactions', 'balances', 'account_state', 'claims', 'stock', 'outbox', "
                           "'catalogs', 'turns', 'leases', 'last_audit', 'ledger'"});
  }
  // The view needs this column, so one that is there before it isn't ours.
  if (!has_been_taken(server, {"", "transactions", "unsaved"}))
    refuse_tables(server, sql_text{"'current_balances'"});
  for (const auto& steps : migrations()) {
    for (const auto& step : steps) {
      if (step.makes_the_table && !has_been_taken(server, step))
        refuse_tables(server, sql_text{} << step.table);
    }
  }
}

void run_migrations(connection& server, metrics::log& log) {
  // The lock's name is server-wide, and at most 64 characters. The session's end releases it.
  if (select_number(server, "SELECT GET_LOCK(CONCAT('bursar.', LEFT(HEX(DATABASE()), 56)), 60)") != 1) {
    throw error{"another process has been migrating the database for 60 s"};
  }
  refuse_foreign_tables(server);
  server.run("CREATE TABLE IF NOT EXISTS bursar_schema (version INT NOT NULL PRIMARY KEY) ENGINE = InnoDB");
  auto version = read_version(server);
  for (const auto& steps : migrations().subspan(static_cast<std::size_t>(version))) {
    for (const auto& step : steps) {
      if (!has_been_taken(server, step)) server.run(step.statement);
    }
    if (++version == std::ssize(migrations())) make_views(server, log);
    server.run(sql_text{"INSERT INTO bursar_schema VALUES ("} << version << ")");
    server.make_durable();
  }
}

}  // namespace

void migrate(const server_address& address, timeouts limits, metrics::log& log) {
  connection server{address, limits};
  server.open(missing_database::create);
  if (const auto found = read_version(server); found < std::ssize(migrations())) {
    require_writer(server.server().read_only);
    log.write(found == 0 ? log_level::info : log_level::warning, "schema",
              fmt::format("database {:?} {}; giving it schema {}{}", address.database,
                          found == 0 ? "is new" : "is out of date", migrations().size(),
                          found == 0 ? "" : ", which stops every engine of an earlier release that uses it"));
    connection patient{address, migration_timeouts};
    patient.open();
    run_migrations(patient, log);
  }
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
  require_writer(server.server().read_only);
  make_views(server, log);
}

}  // namespace bursar::persistence::mysql
