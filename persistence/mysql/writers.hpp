#pragma once

#include "persistence/mysql/server_address.hpp"

namespace bursar::persistence::mysql {

/// Throws `error` if several of the hosts take writes, and are neither one server nor one cluster. Engines
/// could each pick another, and every receipt could pay once on each.
void require_one_writer(const server_address&);

}  // namespace bursar::persistence::mysql
