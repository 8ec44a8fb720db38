#include <set>

#include <absl/time/time.h>

#include "persistence/checkup/checkup.hpp"
#include "persistence/mysql/migrations.hpp"
#include "persistence/mysql/schema.hpp"
#include "persistence/mysql/server_state.hpp"
#include "persistence/mysql/writers.hpp"

namespace bursar::persistence {
namespace {

using mysql::connection;
using mysql::fields;
using mysql::sql_text;

constexpr mysql::timeouts checkup_timeouts{std::chrono::seconds{10}};

/// The code of the error that the server has for a statement, or 0. EXPLAIN asks for a statement's
/// privileges and its table's lock, and doesn't run it.
int error_in_explaining(connection& server, std::string_view table, const std::string& statement) try {
  server.run(("EXPLAIN " + statement).c_str(), [](fields&) {});
  server.undo();
  return 0;
} catch (const mysql::server_error& cause) {
  server.undo();
  if (cause.kind() == failure::lock_wait_timeout) {
    throw error{
        fmt::format("another session has locked {}, as a backup may: find it with SHOW PROCESSLIST", table)};
  }
  server.open(mysql::missing_database::ignore);
  return cause.code();
}

std::string in_megabytes(std::int64_t bytes) {
  constexpr std::int64_t megabyte = 1 << 20;
  return fmt::format("{} MB", (bytes + megabyte - 1) / megabyte);
}

class server_checkup {
 public:
  server_checkup(const mysql::server_address& address, findings& found)
      : address_(address), found_(found), server_(strict_and_readable(address), checkup_timeouts) {}

  std::string connect() {
    server_.open(mysql::missing_database::ignore);
    std::string version;
    server_.run("SELECT VERSION()", [&](fields& row) { version = row.text(); });
    return fmt::format("{}, version {}", place(), version);
  }

  std::string look_at_writer() {
    auto as_given = address_;
    as_given.allows_stale_reads = false;
    mysql::require_one_writer(as_given);
    connection{as_given, checkup_timeouts}.open(mysql::missing_database::ignore);
    return server_.server().cluster ? "a member of a cluster, which takes writes" : "it takes writes";
  }

  std::string look_at_tls() {
    auto shown = mysql::values_shown(
        server_, "SHOW SESSION STATUS WHERE Variable_name IN ('Ssl_version', 'Ssl_server_not_after')");
    if (shown["Ssl_version"].empty()) {
      if (address_.socket.empty() && !address_.hosts.at(*address_.last_writer).is_loopback())
        found_.warn(
            "the password and all data travel in plain text: use ?ssl-ca=FILE in place of ssl-mode=DISABLED");
      return "not needed on this machine";
    }
    const auto& last_day = shown["Ssl_server_not_after"];
    if (absl::Time end; absl::ParseTime("%b %e %H:%M:%S %Y GMT", last_day, &end, nullptr) &&
                        absl::ToChronoTime(end) - system_time() < std::chrono::days{30}) {
      found_.warn(fmt::format(
          "the server's certificate ends on {}, and no engine connects after that: renew it", last_day));
    }
    return fmt::format("{}, with a verified certificate that lasts until {}", shown["Ssl_version"], last_day);
  }

  std::string look_at_durability() {
    for (const auto& setting : mysql::ask_state(server_, {.has_tables = false}).get().risky_settings) {
      if (address_.allows_lost_writes) {
        found_.warn(setting +
                    ", so a crash or a failover can lose an ok: change it, and drop allow=lost-writes");
      } else {
        found_.fault(setting + ", so nothing is written: change that setting");
      }
    }
    return "no setting can lose a commit";
  }

  std::string look_at_settings(const settings& chosen) {
    constexpr std::size_t beside_requests = 8;
    auto set =
        mysql::values_shown(server_, "SHOW VARIABLES WHERE Variable_name IN ('log_bin', 'binlog_format')");
    if (mysql::says_on(set["log_bin"]) && set["binlog_format"] == "STATEMENT")
      found_.fault("binlog_format is STATEMENT, with which each write fails: set it to ROW");
    const auto most = server_.run_for_number(sql_text{"SELECT @@max_connections"});
    const auto used = std::stoll(
        mysql::values_shown(server_, "SHOW GLOBAL STATUS LIKE 'Threads_connected'")["Threads_connected"]);
    if (const auto needed = chosen.connections + beside_requests; std::cmp_less(most - used, needed)) {
      found_.warn(
          fmt::format("{} of {} connections are in use, and one more engine needs {}: raise max_connections",
                      used, most, needed));
    }
    return fmt::format("{} of {} connections are in use", used, most);
  }

  std::string look_at_grants() {
    if (!server_.server().shows_sources && !server_.server().cluster)
      found_.warn("this user can't tell every replica from its primary: run " +
                  mysql::grant_to_see_sources(server_));
    if (!server_.server().has_database) return "there is no database to try them on";
    std::set<std::string_view> lacking;
    for (const auto& [table, column] : mysql::tables()) {
      const std::map<std::string_view, std::string> trials{
          {"SELECT", fmt::format("SELECT * FROM {} WHERE FALSE", table)},
          {"INSERT", fmt::format("INSERT INTO {} ({}) VALUES (0)", table, column)},
          {"UPDATE", fmt::format("UPDATE {} SET {} = 0 WHERE FALSE", table, column)},
          {"DELETE", fmt::format("DELETE FROM {} WHERE FALSE", table)}};
      for (const auto& [privilege, statement] : trials) {
        if (error_in_explaining(server_, table, statement) == mysql::table_denied) lacking.insert(privilege);
      }
    }
    if (!lacking.empty()) {
      found_.fault(fmt::format("this user lacks a privilege: run GRANT {} ON {}.* TO {}",
                               fmt::join(lacking, ", "), mysql::as_identifier(address_.database),
                               mysql::current_user(server_)));
    }
    return server_.server().read_only ? "this user may read each table; its writes can't be tried here"
                                      : "this user may read and write each table";
  }

  std::string look_at_schema() {
    const auto schema = mysql::read_schema(server_.address(), checkup_timeouts);
    if (schema.version == 0) {
      throw error{fmt::format("database {:?} {}: check its URL, or make it with `bursar migrate`",
                              address_.database,
                              schema.has_database ? "has no tables of Bursar's" : "doesn't exist")};
    }
    if (schema.is_outdated()) mysql::refuse_outdated(schema, address_.database);
    const auto is_missing = [&](std::string_view name) {
      return error_in_explaining(server_, name, fmt::format("SELECT * FROM {} WHERE FALSE", name)) ==
             mysql::no_such_table;
    };
    for (const auto& each : mysql::tables()) {
      if (is_missing(each.name)) found_.fault(fmt::format("the table {} is missing: restore it", each.name));
    }
    for (const auto* view : {"ledger", "balances", "current_balances"}) {
      if (is_missing(view)) found_.warn(fmt::format("the view {} is missing: run `bursar migrate`", view));
    }
    return fmt::format("version {}", schema.version);
  }

  /// Rows lie in the order of their accounts, so an active account keeps about a page of each index in use.
  std::string look_at_buffer_pool() {
    // It reads every account's row.
    connection patient{server_.address(), {std::chrono::minutes{10}}};
    patient.open();
    const auto active = patient.run_for_number(sql_text{"SELECT COUNT(*) FROM accounts WHERE time_ms > "}
                                               << system_time() - std::chrono::days{1});
    // MySQL would give sizes of up to a day ago.
    patient.run("SET autocommit = 0 /*!80000 , information_schema_stats_expiry = 0 */");
    const auto needed = patient.run_for_number(
        sql_text{"SELECT SUM(LEAST(data_length, "}
        << active << " * @@innodb_page_size) + LEAST(index_length, " << active
        << " * @@innodb_page_size)) FROM information_schema.tables WHERE table_schema = DATABASE() AND "
           "table_name IN ('accounts', 'transactions', 'saved_balances', 'account_state', "
           "'item_state', 'open_holds', 'paid_lots', 'archived_keys')");
    const auto pool = patient.run_for_number(sql_text{"SELECT @@innodb_buffer_pool_size"});
    auto sizes = fmt::format("it has {}, and the {} accounts of the last day use about {}",
                             in_megabytes(pool), active, in_megabytes(needed));
    if (needed > pool) found_.warn(sizes + ": raise innodb_buffer_pool_size, or archive old transactions");
    return sizes;
  }

 private:
  /// It reports each risk, and gets as far as it can on a replica.
  static mysql::server_address strict_and_readable(mysql::server_address address) {
    address.allows_lost_writes = false;
    address.allows_stale_reads = true;
    return address;
  }

  [[nodiscard]] std::string place() const { return address_.place(*address_.last_writer); }

  const mysql::server_address& address_;
  findings& found_;
  connection server_;
};

}  // namespace

bool check_server(const mysql::server_address& address, const settings& chosen, findings& found) {
  server_checkup checkup{address, found};
  if (!found.check("connection", [&] { return checkup.connect(); })) return false;
  found.check("tls", [&] { return checkup.look_at_tls(); });
  found.check("durability", [&] { return checkup.look_at_durability(); });
  found.check("settings", [&] { return checkup.look_at_settings(chosen); });
  found.check("grants", [&] { return checkup.look_at_grants(); });
  const bool has_schema = found.check("schema", [&] { return checkup.look_at_schema(); });
  // These two come last, since they may take longer than the first connection may be idle.
  const bool has_writer = found.check("writer", [&] { return checkup.look_at_writer(); });
  if (has_schema) found.check("buffer_pool", [&] { return checkup.look_at_buffer_pool(); });
  return has_schema && (has_writer || !address.has_several_hosts);
}

}  // namespace bursar::persistence
