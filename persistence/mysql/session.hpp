// What a new connection sets, and what it finds out about its server.
#pragma once

#include <chrono>

#include "persistence/mysql/server_address.hpp"

namespace bursar::persistence::mysql {

class connection;

struct timeouts {
  /// For connecting, and for each read and write.
  std::chrono::seconds socket;
  std::chrono::seconds lock_wait{1};
};

enum class missing_database { fail, create, ignore };

struct server_traits {
  /// The least that a server can be set to, until it has told.
  std::size_t max_packet_bytes = 1024;
  bool read_only = false;
  /// A working member of Galera or of Group Replication.
  bool in_cluster = false;
};

/// An expression for `says_read_only`. It is text, since MariaDB 12 has words where others have numbers.
inline constexpr const char* read_only_flags = "CONCAT(@@read_only, ' ', @@innodb_read_only)";

bool says_read_only(std::string_view flags);

/// Throws `store_error`, also if the address has several hosts and this one isn't a writer.
server_traits set_up_session(connection&, const server_address&, timeouts, missing_database);

}  // namespace bursar::persistence::mysql
