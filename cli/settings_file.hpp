#pragma once

#include "cli/commands.hpp"

namespace bursar::cli {

/// The settings from the options, the environment and the file, in that order of priority. The database is
/// empty if none names one. Call it once, before any thread starts. Throws `settings_error`.
settings read_settings(const options&);

/// Throws `settings_error` unless the option's value is RFC 3339.
timestamp time_option(std::string_view name, const std::string& value);

/// Throws if the options name TLS files, which would do nothing without the option `needed`.
void reject_tls(const options&, std::string_view needed);

}  // namespace bursar::cli
