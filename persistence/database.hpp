#pragma once

#include <chrono>
#include <string_view>

#include "metrics/log.hpp"
#include "persistence/store.hpp"

namespace bursar::persistence {

struct database {
  store_factory connect;
  std::int64_t schema_version = 0;
};

/// Opens `memory:` or a MySQL URL, and brings the schema up to date. Its timeouts are set to fit within
/// `deadline`. Throws `error`.
database open_database(std::string_view url, std::chrono::milliseconds deadline, metrics::log&);

}  // namespace bursar::persistence
