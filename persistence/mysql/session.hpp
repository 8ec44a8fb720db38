// What a new connection sets, and what it finds out about its server.
#pragma once

#include <chrono>
#include <map>
#include <optional>

#include "persistence/mysql/server_address.hpp"

namespace bursar::persistence::mysql {

class connection;

struct timeouts {
  /// For connecting, and for each read and write.
  std::chrono::seconds socket;
  std::chrono::seconds lock_wait{1};
};

enum class missing_database { fail, ignore };

/// What a server calls the settings of a semi-synchronous primary.
struct semi_sync_names {
  const char* prefix;
  const char* wait_for_none;
};

struct server_traits {
  /// The least that a server can be set to, until it has told.
  std::size_t max_packet_bytes = 1024;
  /// Also if it `is_replica`.
  bool read_only = false;
  bool is_replica = false;
  /// The session may run `show_sources`.
  bool shows_sources = false;
  /// Its name, for a working member of Galera or of Group Replication.
  std::optional<std::string> cluster{};
  /// Null if it lacks that plugin.
  const semi_sync_names* semi_sync = nullptr;
  bool has_database = false;
};

/// An expression for `says_on`. It is text, since MariaDB 12 has words where others have numbers.
inline constexpr const char* read_only_flags = "CONCAT(@@read_only, ' ', @@innodb_read_only)";

/// Whether any of the flags is on.
bool says_on(std::string_view flags);

/// It has a row for each server that this one replicates, running or stopped. Each kind of server skips the
/// other's comment.
inline constexpr const char* show_sources = "SHOW /*M! ALL SLAVES */ /*!80000 REPLICA */ STATUS";

/// The statement that would let this session's user run `show_sources`.
std::string grant_to_see_sources(connection&);

/// As a GRANT names it.
std::string current_user(connection&);

std::string as_identifier(const std::string& name);

/// By name, for a SHOW of variables or of the status.
std::map<std::string, std::string> values_shown(connection&, const char* show);

/// With the next packet, sets `found` if the server has those settings.
void queue_semi_sync_search(connection&, const semi_sync_names*& found);

/// Throws `store_error`, also if the server is no writer, unless it is the only host and the address allows
/// that.
server_traits set_up_session(connection&, const server_address&, timeouts, missing_database);

/// Makes it the session's.
void create_database(connection&, const std::string& name);

}  // namespace bursar::persistence::mysql
