// The database `memory:`.
#pragma once

#include <mutex>

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include "persistence/store/store.hpp"

namespace bursar::persistence {

struct memory_tables {
  struct packed_row {
    economy::nonce nonce{};
    /// From `codec::pack`.
    std::string bytes;
  };

  struct account {
    boost::container::flat_map<economy::sequence_number, packed_row> rows;
    absl::flat_hash_map<std::string, economy::sequence_number> keys;
    boost::container::flat_map<std::string, amount> balances;
    std::map<economy::mark_id, std::string> marks;
    /// The ids of the items that it holds, by asset and slot. Each is also there under the asset "".
    std::map<std::pair<std::string, std::int64_t>, std::string> slots;
  };

  template <class Row>
  struct dated {
    Row row;
    timestamp written;
  };

  absl::node_hash_map<std::string, account> accounts;
  /// Their ids, for scans.
  std::set<std::string> ids;
  std::map<std::string, codec::position> claims;
  std::map<std::string, item_row> items;
  std::map<codec::position, hold_row> holds;
  /// Where the holds are: by number for each of their two accounts, and by time for their own and for all.
  std::map<std::pair<std::string, std::int64_t>, codec::position> inboxes;
  std::map<std::tuple<std::string, timestamp, codec::position>, codec::position> due;
  std::int64_t last_hold_number = 0;
  std::map<economy::lot_key, lot_row> lots;
  stock_counts stock;
  std::map<std::int64_t, catalog_row> catalogs;
  std::map<std::int64_t, std::string> catalog_sources;
  std::map<std::int64_t, dated<outbox_row>> outbox;
  std::int64_t last_outbox_id = 0;
  std::map<std::pair<holder_id, std::string>, timestamp> turns;
  std::map<std::string, dated<lease_row>> leases;
  std::optional<dated<std::int64_t>> audit;
  repair_stamp repair{};
  std::string secret;
  property_map properties{{property::in_memory, ""}};
};

struct memory_database {
  /// A unit of work holds it from start to end, so they run one at a time.
  std::recursive_mutex mutex;
  memory_tables tables;
  std::function<timestamp()> clock = [] {
    return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  };
};

std::unique_ptr<store> open_memory_store(std::shared_ptr<memory_database>);

}  // namespace bursar::persistence
