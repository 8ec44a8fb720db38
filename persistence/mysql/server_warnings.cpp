#include "persistence/mysql/server_warnings.hpp"

#include <map>
#include <set>

#include <absl/strings/numbers.h>

#include "persistence/mysql/connection.hpp"

namespace bursar::persistence::mysql {
namespace {

using variables = std::map<std::string, std::string>;

variables read_variables(connection& server) {
  variables found;
  server.run(
      "SHOW GLOBAL VARIABLES WHERE Variable_name LIKE 'rpl_semi_sync%' OR Variable_name IN "
      "('innodb_flush_log_at_trx_commit', 'log_bin', 'sync_binlog', 'hostname', 'port', 'datadir')",
      [&](fields& row) {
        auto& value = found[row.text()];
        value = row.text();
      });
  return found;
}

void check_flushing(variables& set, std::vector<std::string>& faults) {
  if (const auto& flush = set["innodb_flush_log_at_trx_commit"]; flush == "0" || flush == "2") {
    faults.push_back(fmt::format("innodb_flush_log_at_trx_commit is {}, not 1: a crash", flush));
  }
  if (set["log_bin"] == "ON" && set["sync_binlog"] != "1")
    faults.emplace_back("sync_binlog is not 1: a power cut");
}

void check_semi_sync(variables& set, std::vector<std::string>& faults) {
  constexpr std::uint64_t day_ms = 86'400'000;
  for (const auto& [prefix, replica] :
       {std::pair{"rpl_semi_sync_master_", "slave"}, {"rpl_semi_sync_source_", "replica"}}) {
    const auto name = [start = std::string{prefix}](const std::string& rest) { return start + rest; };
    if (set[name("enabled")] != "ON") continue;
    if (set[name("wait_point")] != "AFTER_SYNC") {
      faults.push_back(
          fmt::format("{} is {}, not AFTER_SYNC: a failover", name("wait_point"), set[name("wait_point")]));
    }
    if (std::uint64_t timeout = 0; absl::SimpleAtoi(set[name("timeout")], &timeout) && timeout < day_ms) {
      faults.push_back(fmt::format("{} is {} ms, after which replication is asynchronous: a failover",
                                   name("timeout"), timeout));
    }
    if (const auto waits_for_none = name("wait_no_") + replica; set[waits_for_none] == "OFF") {
      faults.push_back(waits_for_none + " is OFF, so with no replica nothing is waited for: a failover");
    }
  }
}

}  // namespace

std::vector<std::string> warnings_about(const server_address& address) {
  std::vector<std::string> warnings;
  // Two hosts may be proxies for one server.
  std::set<std::string> lone_writers;
  for (std::size_t host = 0; host < address.hosts.size(); ++host) {
    try {
      connection server{address.only(host), {std::chrono::seconds{2}}};
      server.open(missing_database::ignore);
      auto set = read_variables(server);
      std::vector<std::string> faults;
      check_flushing(set, faults);
      check_semi_sync(set, faults);
      for (const auto& fault : faults) {
        warnings.push_back(fmt::format("on {}, {} can lose acknowledged writes", address.place(host), fault));
      }
      if (!server.server().read_only && !server.server().in_cluster) {
        lone_writers.insert(fmt::format("{} {} {}", set["hostname"], set["port"], set["datadir"]));
      }
    } catch (const store_error& cause) {
      warnings.emplace_back(cause.what());
    }
  }
  if (lone_writers.size() > 1) {
    warnings.emplace_back(
        "several of the hosts take writes, and they are no cluster: set read_only on all but the primary, or "
        "engines may write to different ones");
  }
  return warnings;
}

}  // namespace bursar::persistence::mysql
