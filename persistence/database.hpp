#pragma once

#include <string_view>

#include "metrics/log.hpp"
#include "persistence/store/store.hpp"

namespace bursar::persistence {

/// For the audit, which is as true of a replica as of its primary.
enum class replica_reads { as_the_url_says, allowed };

/// Opens `memory:` or a MySQL URL, and gives a missing or empty database its schema. It upgrades an earlier
/// one only with `settings::migrate`. Its timeouts are set to fit within `deadline`. Throws `error`.
store_factory open_database(const settings&, metrics::log&, replica_reads = {});

struct database_summary {
  std::string name;
  bool exists = true;
  bool has_schema = true;
  property_map properties{};
};

/// It makes and changes nothing. Throws `error`.
database_summary inspect_database(const settings&, replica_reads = {});

/// Opens the database, upgrades it, makes the analysts' views again, and returns the schema's version. Throws
/// `error`.
std::int64_t migrate_database(settings, metrics::log&);

/// Gives it a property, unless it has that one. Throws `error`.
void add_property(store&, const std::string& name, const std::string& value = {});

/// Inside a unit of work: throws `error` if the clock that has just read `now` is too far from the
/// database's.
void require_right_clock(store&, timestamp now);

}  // namespace bursar::persistence
