#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "codec/address.hpp"

namespace bursar::persistence::mysql {

struct tls_files {
  /// With this, the connection uses TLS and verifies the server, or fails.
  std::string ca;
  /// A server's own certificate has no host's name in it.
  bool verifies_name = true;
  std::string certificate;
  std::string key;
};

struct server_address {
  static constexpr std::size_t max_hosts = 16;

  /// With several, a connection goes to one that takes writes.
  std::vector<codec::endpoint> hosts;
  /// A Unix socket, in place of the host.
  std::string socket;
  std::string user;
  std::string password;
  std::string database;
  tls_files tls;
  /// The host to try first. Copies share it, so that one connection's search saves the others theirs.
  std::shared_ptr<std::atomic<std::size_t>> last_writer = std::make_shared<std::atomic<std::size_t>>(0);

  /// For messages. It holds no password.
  [[nodiscard]] std::string place(std::size_t host = 0) const {
    return socket.empty() ? hosts.at(host).text() : socket;
  }

  [[nodiscard]] server_address only(std::size_t host) const {
    return {{hosts.at(host)}, socket, user, password, database, tls};
  }
};

/// Reads `mysql://user:password@host:port,host:port/name?option=value`. Throws `settings_error`.
server_address parse_address(std::string_view url);

}  // namespace bursar::persistence::mysql
