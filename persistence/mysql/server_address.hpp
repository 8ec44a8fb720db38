#pragma once

#include <string>

#include "codec/address.hpp"

namespace bursar::persistence::mysql {

struct server_address {
  codec::endpoint host;
  /// A Unix socket, in place of `host`.
  std::string socket;
  std::string user;
  std::string password;
  std::string database;
  /// With this, the connection uses TLS and verifies the server, or fails.
  std::string ca_file;

  /// For messages. It holds no password.
  [[nodiscard]] std::string place() const { return socket.empty() ? host.text() : socket; }
};

/// Reads `mysql://user:password@host:port/name?ssl-ca=FILE&socket=PATH`. Throws `settings_error`.
server_address parse_address(std::string_view url);

}  // namespace bursar::persistence::mysql
