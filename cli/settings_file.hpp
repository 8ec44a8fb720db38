#pragma once

#include <bursar/settings.hpp>

#include "cli/options.hpp"

namespace bursar::cli {

/// A client of nodes has none, and ignores BURSAR_DB.
enum class has_database { no, yes };

/// The settings from the options, the environment and the file, in that order of priority. The database is
/// empty if none names one. Call it once, before any thread starts. Throws `settings_error`.
settings read_settings(const database_options&, const engine_options&, has_database = has_database::yes);

/// Throws `settings_error` unless the option's value is RFC 3339.
timestamp time_option(std::string_view name, const std::string& value);

}  // namespace bursar::cli
