#pragma once

#include "persistence/mysql/session.hpp"

namespace bursar::persistence::mysql {

/// Names each setting, on any of the hosts, under which a crash or a failover can lose an acknowledged write.
std::vector<std::string> warnings_about(const server_address&);

}  // namespace bursar::persistence::mysql
