// The database under test. BURSAR_TEST_SERVER names a mysqld or a mariadbd, or is "memory".
#pragma once

#include <string>

#include <bursar/settings.hpp>

namespace bursar::test {

inline constexpr const char* draw_key = "a key for the tests' draws, and no others";

/// The URL of a new database, which takes any clock. The first call starts the server, or throws.
std::string new_database();

/// For an engine on that database, with a deadline that no burst outlasts on a busy machine under ASan. With
/// the default one, a test of a rule would also be a test of speed.
settings patient_settings(std::string database = new_database());

}  // namespace bursar::test
