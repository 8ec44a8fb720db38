#pragma once

#include <bursar/settings.hpp>

namespace bursar::cli {

/// For `--now`, once the database has been opened: warns if the real clock has written to it.
void warn_of_real_time(const settings&);

}  // namespace bursar::cli
