#include "persistence/mysql/session.hpp"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "persistence/mysql/connection.hpp"
#include "persistence/mysql/error_codes.hpp"
#include "persistence/store/session_limits.hpp"

namespace bursar::persistence::mysql {
namespace {

void require_tls(connection& server) {
  std::string cipher;
  server.run("SHOW SESSION STATUS LIKE 'Ssl_cipher'", [&](fields& row) {
    row.text();
    cipher = row.text();
  });
  if (cipher.empty()) throw store_error{failure::connection, "the server doesn't offer TLS"};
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

/// Makes each transaction wait for what other members have committed. False if the server is in no cluster.
bool read_after_the_cluster(connection& server, bool has_other_hosts) {
  bool in_galera = false;
  bool in_group = false;
  server.run("SHOW GLOBAL VARIABLES WHERE Variable_name IN ('wsrep_on', 'group_replication_group_name')",
             [&](fields& row) {
               const auto name = row.text();
               const auto value = row.text();
               (name == "wsrep_on" ? in_galera : in_group) = !value.empty() && value != "OFF";
             });
  if (in_galera) server.run("SET wsrep_sync_wait = 7");
  if (!in_group) return in_galera;
  const bool is_online = is_in_its_groups_majority(server);
  // A member that restarts outside its group takes writes, which the group would never get.
  if (!is_online && has_other_hosts)
    throw store_error{failure::connection, "it is outside its group's majority"};
  if (is_online) server.run("SET group_replication_consistency = 'BEFORE'");
  return is_online;
}

void use_database(connection& server, const std::string& database, missing_database policy) {
  const auto name = absl::StrReplaceAll(database, {{"`", "``"}});
  const auto use = fmt::format("USE `{}`", name);
  try {
    server.run(use.c_str());
  } catch (const server_error& cause) {
    if (cause.code() != unknown_database || policy == missing_database::fail) throw;
    server.undo();
    if (policy == missing_database::ignore) return;
    server.run(fmt::format("CREATE DATABASE IF NOT EXISTS `{}` CHARACTER SET utf8mb4", name).c_str());
    server.run(use.c_str());
  }
}

}  // namespace

bool says_read_only(std::string_view flags) {
  const std::vector<std::string> words = absl::StrSplit(std::string{flags}, ' ');
  return std::ranges::any_of(words, [](const auto& word) { return word != "0" && word != "OFF"; });
}

server_traits set_up_session(connection& server, const server_address& address, timeouts limits,
                             missing_database policy) {
  // First, so that the server also drops a client that freezes during the rest.
  server.run(sql_text{"SET NAMES utf8mb4, autocommit = 1, completion_type = 0, unique_checks = 1, "
                      "sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', time_zone = '+00:00', "
                      "sql_safe_updates = 0, sql_select_limit = 18446744073709551615"}
             << ", innodb_lock_wait_timeout = " << limits.lock_wait.count() << ", lock_wait_timeout = "
             << limits.lock_wait.count() << ", wait_timeout = " << session_idle_limit.count()
             << ", net_read_timeout = " << session_idle_limit.count()
             << ", net_write_timeout = " << session_idle_limit.count());
  if (!address.tls.verifies_name) require_tls(server);
  server.run("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");

  server_traits found;
  server.run(sql_text{"SELECT @@max_allowed_packet, "} << read_only_flags, [&](fields& row) {
    found.max_packet_bytes = static_cast<std::size_t>(row.number());
    found.read_only = says_read_only(row.text());
  });
  const bool has_other_hosts = address.hosts.size() > 1;
  if (found.read_only && has_other_hosts) throw store_error{failure::connection, "it is read-only"};
  found.in_cluster = read_after_the_cluster(server, has_other_hosts);
  if (found.read_only && policy == missing_database::create) policy = missing_database::fail;
  use_database(server, address.database, policy);
  // Last, so that nothing above begins a transaction.
  server.run("SET autocommit = 0");
  return found;
}

}  // namespace bursar::persistence::mysql
