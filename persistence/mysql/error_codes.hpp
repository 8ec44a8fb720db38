// What the servers' error codes mean for a transaction.
#pragma once

#include "persistence/store/store_error.hpp"

namespace bursar::persistence::mysql {

inline constexpr int unknown_database = 1049;
inline constexpr int table_denied = 1142;
inline constexpr int no_such_table = 1146;
inline constexpr int lacks_privilege = 1227;
inline constexpr int tls_failed = 2026;

constexpr bool is_read_only(int code) {
  switch (code) {
    case 1015:  // `innodb_read_only`, as on Aurora's readers.
    case 1036:
    case 1290:
    case 1792:
    case 1836:
    case 1874: return true;
    default: return false;
  }
}

constexpr failure classify(int code) {
  switch (code) {
    case 1048: return failure::stale;  // NULL, which only the comparison of an account's row assigns.
    case 1062: return failure::duplicate;
    case 1213: return failure::deadlock;
    case 1205:
    case 3572:  // NOWAIT (MySQL).
      return failure::lock_wait_timeout;
    case 1047:  // A member of Galera that is joining, or cut off.
    case 1053:  // The server is shutting down.
    case 1193:  // A variable has gone with its plugin, which a new session finds out.
    case 1317:  // The statement was killed.
    case 1927:  // The session was killed (MariaDB).
    case 3169:  // The session was killed (MySQL).
    case 3796:  // A member of Group Replication that isn't online,
    case 3797:  // that can't catch up with the group,
    case 3798:  // or that left it meanwhile.
    case 4031:  // The session was idle for too long.
      return failure::connection;
    default: break;
  }
  const bool from_client_library = code >= 2000 && code < 3000;
  return from_client_library || is_read_only(code) ? failure::connection : failure::other;
}

}  // namespace bursar::persistence::mysql
