#pragma once

#include <chrono>
#include <string_view>

#include "metrics/log.hpp"
#include "persistence/store/store.hpp"

namespace bursar::persistence {

/// Opens `memory:` or a MySQL URL, and brings the schema up to date. Its timeouts are set to fit within
/// `deadline`. Throws `error`.
store_factory open_database(const settings&, metrics::log&);

/// Opens the database, makes the analysts' view again, and returns the schema's version. Throws `error`.
std::int64_t migrate_database(std::string_view url, metrics::log&);

}  // namespace bursar::persistence
