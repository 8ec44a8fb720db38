#include "persistence/mysql/session.hpp"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "persistence/mysql/connection.hpp"
#include "persistence/mysql/error_codes.hpp"
#include "persistence/store/session_limits.hpp"

namespace bursar::persistence::mysql {
namespace {

void require_tls(connection& server) {
  if (values_shown(server, "SHOW SESSION STATUS LIKE 'Ssl_cipher'")["Ssl_cipher"].empty())
    throw store_error{failure::connection, "the server doesn't offer TLS"};
}

/// Unlike the tables that describe the group, this function needs no privilege.
bool is_in_its_groups_majority(connection& server) {
  try {
    server.run("SELECT group_replication_get_write_concurrency()", [](fields&) {});
    return true;
  } catch (const store_error& cause) {
    if (cause.kind() != failure::other) throw;
    server.undo();
    return false;
  }
}

/// Makes each transaction wait for what other members have committed. Returns the cluster's id, if there is
/// one.
std::optional<std::string> read_after_the_cluster(connection& server, bool has_other_hosts) {
  // Not GLOBAL, since XtraDB Cluster has `wsrep_on` only in the session.
  auto set = values_shown(server,
                          "SHOW VARIABLES WHERE Variable_name IN "
                          "('wsrep_on', 'wsrep_provider', 'group_replication_group_name')");
  if (set["wsrep_on"] == "ON" && set["wsrep_provider"] != "none") {
    server.run("SET wsrep_sync_wait = 7");
    return values_shown(server,
                        "SHOW GLOBAL STATUS LIKE 'wsrep_cluster_state_uuid'")["wsrep_cluster_state_uuid"];
  }
  const auto& group = set["group_replication_group_name"];
  if (group.empty()) return std::nullopt;
  if (!is_in_its_groups_majority(server)) {
    // A member that restarts outside its group takes writes, which the group would never get.
    if (has_other_hosts) throw store_error{failure::connection, "it is outside its group's majority"};
    return std::nullopt;
  }
  server.run("SET group_replication_consistency = 'BEFORE'");
  return group;
}

/// By what any user may see: it has been told of a source since it started, or has applied another's writes.
bool has_ever_replicated(connection& server) {
  const auto counts =
      values_shown(server,
                   "SHOW GLOBAL STATUS WHERE Variable_name IN ('Slaves_running', "
                   "'Com_change_master', 'Com_change_replication_source', 'Com_replica_start')");
  if (std::ranges::any_of(counts, [](const auto& each) { return each.second != "0"; })) return true;
  auto ids = values_shown(server,
                          "SHOW GLOBAL VARIABLES WHERE Variable_name IN "
                          "('gtid_slave_pos', 'gtid_executed', 'server_uuid')");
  const auto& executed = ids["gtid_executed"];
  return !ids["gtid_slave_pos"].empty() || executed.find(',') != std::string::npos ||
         (!executed.empty() && !executed.starts_with(ids["server_uuid"]));
}

void find_sources(connection& server, const server_address& address, server_traits& found) {
  try {
    server.run(show_sources, [&](fields& /*source*/) { found.is_replica = true; });
    found.shows_sources = true;
    return;
  } catch (const server_error& cause) {
    if (cause.code() != lacks_privilege) throw;
    server.undo();
  }
  if (found.read_only || found.cluster) return;
  if (!address.has_several_hosts) {
    found.is_replica = has_ever_replicated(server);
    if (!found.is_replica || address.allows_stale_reads) return;
  }
  throw store_error{failure::connection,
                    "it may be a replica, which this user can't tell: run " + grant_to_see_sources(server)};
}

void refuse_reader(const server_address& address, const server_traits& found) {
  if (!found.read_only || (address.allows_stale_reads && !address.has_several_hosts)) return;
  std::string cause = found.is_replica
                          ? "it is a replica (if it has been promoted, run RESET REPLICA ALL on it)"
                          : "it is read-only";
  if (!address.has_several_hosts)
    cause +=
        ", so it takes no writes and may be behind: name the primary, or read from it with "
        "?allow=stale-reads in the URL";
  throw store_error{failure::connection, cause};
}

bool use_database(connection& server, const std::string& name, missing_database policy) try {
  server.run(("USE " + as_identifier(name)).c_str());
  return true;
} catch (const server_error& cause) {
  if (cause.code() != unknown_database || policy == missing_database::fail) throw;
  server.undo();
  return false;
}

}  // namespace

std::map<std::string, std::string> values_shown(connection& server, const char* show) {
  std::map<std::string, std::string> shown;
  server.run(show, [&](fields& row) {
    auto& value = shown[row.text()];
    value = row.text();
  });
  return shown;
}

std::string as_identifier(const std::string& name) {
  return fmt::format("`{}`", absl::StrReplaceAll(name, {{"`", "``"}}));
}

std::string current_user(connection& server) {
  std::string user;
  server.run("SELECT CURRENT_USER()", [&](fields& row) { user = row.text(); });
  const auto at = user.rfind('@');
  return fmt::format("'{}'@'{}'", user.substr(0, at), user.substr(at + 1));
}

std::string grant_to_see_sources(connection& server) {
  bool is_mariadb = false;
  server.run("SELECT VERSION() LIKE '%MariaDB%'", [&](fields& row) { is_mariadb = row.number() != 0; });
  return fmt::format("GRANT {} ON *.* TO {}", is_mariadb ? "REPLICA MONITOR" : "REPLICATION CLIENT",
                     current_user(server));
}

bool says_on(std::string_view flags) {
  const std::vector<std::string> words = absl::StrSplit(std::string{flags}, ' ');
  return std::ranges::any_of(words, [](const auto& word) { return word != "0" && word != "OFF"; });
}

void queue_semi_sync_search(connection& server, const semi_sync_names*& found) {
  static constexpr semi_sync_names older{"rpl_semi_sync_master_", "wait_no_slave"};
  static constexpr semi_sync_names newer{"rpl_semi_sync_source_", "wait_no_replica"};
  server.queue("SHOW GLOBAL VARIABLES LIKE 'rpl_semi_sync_%_wait_point'",
               [&found](fields& row) { found = row.text().starts_with(older.prefix) ? &older : &newer; });
}

void create_database(connection& server, const std::string& name) {
  server.run(
      fmt::format("CREATE DATABASE IF NOT EXISTS {} CHARACTER SET utf8mb4", as_identifier(name)).c_str());
  use_database(server, name, missing_database::fail);
}

server_traits set_up_session(connection& server, const server_address& address, timeouts limits,
                             missing_database policy) {
  // First, so that the server also drops a client that freezes during the rest.
  server.run(sql_text{"SET NAMES utf8mb4, autocommit = 1, completion_type = 0, unique_checks = 1, "
                      "sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', time_zone = '+00:00', "
                      "sql_safe_updates = 0, sql_select_limit = 18446744073709551615"}
             << ", innodb_lock_wait_timeout = " << limits.lock_wait.count() << ", lock_wait_timeout = "
             << limits.lock_wait.count() << ", wait_timeout = " << session_idle_limit.count()
             << ", net_read_timeout = " << session_idle_limit.count() << ", net_write_timeout = "
             << session_idle_limit.count()
             // MariaDB would make a subquery of 1,000 values after IN, and then scan the table.
             << " /*M! , in_predicate_conversion_threshold = 0 */");
  if (address.tls.mode == tls_mode::any_name) require_tls(server);
  server.run("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");

  server_traits found;
  queue_semi_sync_search(server, found.semi_sync);
  server.run(sql_text{"SELECT @@max_allowed_packet, "} << read_only_flags, [&](fields& row) {
    found.max_packet_bytes = static_cast<std::size_t>(row.number());
    found.read_only = says_on(row.text());
  });
  refuse_reader(address, found);
  found.cluster = read_after_the_cluster(server, address.has_several_hosts);
  find_sources(server, address, found);
  found.read_only = found.read_only || found.is_replica;
  refuse_reader(address, found);
  found.has_database = use_database(server, address.database, policy);
  // Last, so that nothing above begins a transaction.
  server.run("SET autocommit = 0");
  return found;
}

}  // namespace bursar::persistence::mysql
