#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "codec/address.hpp"

namespace bursar::persistence::mysql {

enum class tls_mode {
  /// As `verified` for a host beyond loopback, and else `off`.
  by_host,
  off,
  /// The server's certificate must be from the authority, and have the host's name.
  verified,
  /// It may have any name, as one that a server made itself does.
  any_name,
};

struct tls_options {
  tls_mode mode = tls_mode::by_host;
  /// Empty for the system's authorities.
  std::string ca;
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
  tls_options tls;
  bool allows_lost_writes = false;
  bool allows_stale_reads = false;
  /// Of the URL, even if `hosts` has been cut down to one.
  bool has_several_hosts = false;
  /// The host to try first. Copies share it, so that one connection's search saves the others theirs.
  std::shared_ptr<std::atomic<std::size_t>> last_writer = std::make_shared<std::atomic<std::size_t>>(0);
  /// By place, for `tls_mode::any_name`. Copies share it.
  struct certificates {
    std::mutex mutex;
    std::map<std::string, std::string> fingerprints;
  };
  std::shared_ptr<certificates> verified = std::make_shared<certificates>();

  /// For messages. It holds no password.
  [[nodiscard]] std::string place(std::size_t host = 0) const {
    return socket.empty() ? hosts.at(host).text() : socket;
  }

  [[nodiscard]] server_address only(std::size_t host) const {
    auto one = *this;
    one.hosts = {hosts.at(host)};
    one.last_writer = std::make_shared<std::atomic<std::size_t>>(0);
    return one;
  }
};

/// Reads `mysql://user:password@host:port,host:port/name?option=value`. Throws `settings_error`.
server_address parse_address(std::string_view url);

}  // namespace bursar::persistence::mysql
