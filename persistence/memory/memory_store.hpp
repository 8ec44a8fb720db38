// The database `memory:`.
#pragma once

#include <mutex>

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include "persistence/store/store.hpp"

namespace bursar::persistence {

/// A table's rows, by the first column of their key. One owner's are found by a hash, and all can be read in
/// order.
template <class Rows>
class rows_by_owner {
 public:
  [[nodiscard]] const Rows& of(std::string_view owner) const {
    static const Rows none;
    const auto found = rows_.find(absl::string_view{owner.data(), owner.size()});
    return found != rows_.end() ? found->second : none;
  }

  Rows& edit(const std::string& owner) {
    const auto [found, is_new] = rows_.try_emplace(owner);
    if (is_new) owners_.insert(owner);
    return found->second;
  }

  /// Some may have no row left.
  [[nodiscard]] const std::set<std::string>& owners() const { return owners_; }

 private:
  absl::node_hash_map<std::string, Rows> rows_;
  std::set<std::string> owners_;
};

struct memory_tables {
  struct account_log {
    /// From `codec::pack`.
    boost::container::flat_map<economy::sequence_number, std::string> rows;
    absl::flat_hash_map<std::string, economy::sequence_number> keys;
  };

  struct in_key_order {
    bool operator()(const auto& a, const auto& b) const { return key_of(a) < key_of(b); }
  };

  template <class Row>
  using keyed_table = rows_by_owner<std::set<Row, in_key_order>>;

  struct secondary_indexes {
    /// The ids of the items that are in hand, by account, asset and slot. Each is also there under the asset
    /// "".
    std::map<std::tuple<std::string, std::string, std::int64_t>, std::string> slots;
    /// Those of them that are rented, by account, time and id.
    std::map<std::tuple<std::string, timestamp, std::string>, std::string> rentals;
    /// Where the holds are: by number for each of their two accounts, and by time for their own and for all.
    std::map<std::pair<std::string, std::int64_t>, codec::position> inboxes;
    std::map<std::tuple<std::string, timestamp, codec::position>, codec::position> due;
  };

  template <class Row>
  struct dated {
    Row row;
    timestamp written;
  };

  template <class Row>
  [[nodiscard]] const keyed_table<Row>& rows() const {
    return std::get<keyed_table<Row>>(keyed);
  }

  rows_by_owner<account_log> logs;
  keyed_tables<keyed_table> keyed;
  secondary_indexes indexes;
  std::int64_t last_row_number = 0;
  stock_counts stock;
  std::map<std::int64_t, catalog_row> catalogs;
  std::map<std::int64_t, std::string> catalog_sources;
  std::map<std::int64_t, publication_row> publications;
  /// By consumer and id. `outbox` is under "".
  std::map<std::pair<std::string, std::int64_t>, dated<outbox_row>> queues;
  std::map<std::string, std::monostate> consumers{{default_consumer, {}}};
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
  std::size_t clipped_column_bytes = query::clipped_column_bytes;
  std::function<timestamp()> clock = system_time;
};

std::unique_ptr<store> open_memory_store(std::shared_ptr<memory_database>);

/// For that store, which has locked the database.
void answer_from_memory(const memory_database&, const any_query&);

}  // namespace bursar::persistence
