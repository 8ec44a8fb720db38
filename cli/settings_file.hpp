// The options that several commands share, and the settings that they make.
#pragma once

#include <bursar/settings.hpp>

namespace bursar::cli {

struct database_options {
  std::optional<std::string> url{};
  std::optional<std::string> config{};
};

struct engine_options {
  std::optional<std::string> metrics{};
  std::optional<std::string> now{};
  std::optional<double> deadline_seconds{};
};

/// A client of nodes has none, and ignores BURSAR_DB.
enum class has_database { no, yes };

/// The settings from the options, the environment and the file, in that order of priority. The database is
/// empty if none names one. Call it once, before any thread starts. Throws `settings_error`.
settings read_settings(const database_options&, const engine_options&, has_database = has_database::yes);

/// Throws `settings_error` unless the option's value is RFC 3339.
timestamp time_option(std::string_view name, const std::string& value);

}  // namespace bursar::cli
