// The database under test. BURSAR_TEST_SERVER names a mysqld or a mariadbd, or is "memory".
#pragma once

#include <string>

namespace bursar::test {

/// The URL of a database that doesn't exist yet. The first call starts the server, or throws.
std::string new_database();

}  // namespace bursar::test
