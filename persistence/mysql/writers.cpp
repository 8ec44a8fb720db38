#include "persistence/mysql/writers.hpp"

#include <map>

#include "persistence/mysql/connection.hpp"

namespace bursar::persistence::mysql {
namespace {

/// Two hosts may be proxies for one server. Empty for one that is down, or is no writer.
std::optional<std::string> identity_of(const server_address& host) try {
  connection server{host, {std::chrono::seconds{2}}};
  server.open(missing_database::ignore);
  auto identity = server.server().cluster;
  if (!identity)
    server.run("SELECT CONCAT_WS(' ', @@hostname, @@port, @@datadir)",
               [&](fields& row) { identity = row.text(); });
  return identity;
} catch (const store_error&) {
  return std::nullopt;
}

}  // namespace

void require_one_writer(const server_address& address) {
  if (!address.has_several_hosts) return;
  std::map<std::string, std::string> writers;
  for (std::size_t host = 0; host < address.hosts.size(); ++host) {
    if (auto identity = identity_of(address.only(host)))
      writers.emplace(std::move(*identity), address.place(host));
  }
  if (writers.size() < 2) return;
  throw error{
      fmt::format("several of the hosts take writes, such as {} and {}, and they are no cluster: set "
                  "read_only on all but the primary",
                  writers.begin()->second, writers.rbegin()->second)};
}

}  // namespace bursar::persistence::mysql
