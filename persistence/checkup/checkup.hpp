// What `bursar doctor` looks at. Nothing here changes the database.
#pragma once

#include <bursar/settings.hpp>

#include "persistence/checkup/finding.hpp"
#include "persistence/mysql/server_address.hpp"

namespace bursar::persistence {

/// For an engine with these settings, on this machine. It ends early at a fault that hides the rest. Throws
/// `settings_error` for a wrong URL.
std::vector<finding> check_deployment(const settings&);

/// The part that is about the server and its tables. False if an engine couldn't open the database.
bool check_server(const mysql::server_address&, const settings&, findings&);

}  // namespace bursar::persistence
