// All that can be written to a store.
#pragma once

#include <algorithm>
#include <functional>
#include <set>
#include <variant>

#include "persistence/store/keyed_tables.hpp"

namespace bursar::persistence {

namespace change {

/// Keeps the accounts' writers out until the end. It writes each row, making it if need be, since a cluster
/// orders only writes against its other members.
struct lock_accounts {
  std::set<std::string> accounts;
};
/// Adds to each count, making the row if need be.
struct add_stock {
  stock_counts sales;
};
struct edit_notes {
  std::vector<notes_edit> edits;
};
/// Of `transactions`. Only the archiver does this.
struct delete_rows {
  std::vector<row_range> ranges;
};
struct insert_outbox {
  std::vector<outbox_row> rows;
};
/// Moves these rows of `outbox`, in order, to the end of every consumer's queue. Their totals are dropped.
struct queue_events {
  std::vector<std::int64_t> ids;
};
struct delete_queued {
  std::vector<std::int64_t> ids;
};
struct insert_consumer {
  std::string name;
};
struct delete_consumer {
  std::string name;
};
struct insert_turns {
  std::vector<turn_row> rows;
};
struct delete_turns {
  std::vector<holder_id> holders;
};
struct insert_catalog {
  catalog_row row;
  std::string source;
  /// Empty for the database's clock.
  std::optional<timestamp> time{};
  release_notes release{};
};
struct cancel_catalog {
  std::int64_t version = 0;
  /// Empty to take that back.
  std::optional<cancellation> cancelled{};
};
struct insert_secret {
  std::string secret;
};
struct insert_property {
  std::string name;
  std::string value;
};
struct put_lease {
  std::string name;
  lease_row row;
};
struct put_audit {
  std::int64_t mismatches = 0;
};
struct put_repair {
  repair_stamp stamp{};
};

}  // namespace change

/// A write that has SQL of its own.
using other_change =
    std::variant<change::lock_accounts, change::add_stock, change::edit_notes, change::delete_rows,
                 change::insert_outbox, change::queue_events, change::delete_queued, change::insert_consumer,
                 change::delete_consumer, change::insert_turns, change::delete_turns, change::insert_catalog,
                 change::cancel_catalog, change::insert_secret, change::insert_property, change::put_lease,
                 change::put_audit, change::put_repair>;

template <class Row>
struct row_changes {
  std::vector<Row> put{};
  /// Only their keys count.
  std::vector<Row> deleted{};
};

/// It is written in the order of its fields, and a table's deletions after its other rows.
struct change_set {
  /// If one comparison fails, the write throws `failure::stale`. No account may be here twice.
  std::vector<account_write> accounts{};
  /// For `transactions`.
  std::vector<codec::row> rows{};
  /// Most writes have none of these.
  economy::boxed<keyed_tables<row_changes>> tables{};
  std::vector<other_change> others{};

  template <class Row>
  void put(Row row) {
    edit<Row>().put.push_back(std::move(row));
  }
  template <class Row>
  void erase(Row row) {
    edit<Row>().deleted.push_back(std::move(row));
  }
  template <class Row>
  [[nodiscard]] const row_changes<Row>& of() const {
    static const row_changes<Row> none;
    return tables ? std::get<row_changes<Row>>(*tables) : none;
  }
  template <class Row>
  row_changes<Row>& edit() {
    return std::get<row_changes<Row>>(tables ? *tables : tables.emplace());
  }
};

/// The rows that `part` gives of each set.
template <class Row>
std::vector<const Row*> gather(list_of<change_set> sets, const auto& part) {
  std::vector<const Row*> all;
  for (const auto* set : sets) {
    for (const auto& row : std::invoke(part, *set)) all.push_back(&row);
  }
  return all;
}

inline void sort_by_account(std::vector<const codec::row*>& rows) {
  std::ranges::stable_sort(rows, {}, &codec::row::account);
}

/// For a store: writes the sets as one, through the functions of `writer` that this calls. Rows go in the
/// order of their owners, so that writers seldom deadlock.
void write_in_order(list_of<change_set> sets, auto& writer) {
  auto accounts = gather<account_write>(sets, &change_set::accounts);
  std::ranges::sort(
      accounts, {}, [](const account_write* each) -> auto& { return each->row.account; });
  writer.compare_and_set(accounts);
  auto rows = gather<codec::row>(sets, &change_set::rows);
  sort_by_account(rows);
  writer.insert_entries(rows);

  const auto write_table = [&]<class Row>(const row_changes<Row>& /*type*/) {
    const auto in_order = [&](std::vector<Row> row_changes<Row>::*part) {
      auto all = gather<Row>(
          sets, [&](const change_set& set) -> auto& { return set.of<Row>().*part; });
      if (table<Row>::sorts_rows)
        std::ranges::stable_sort(
            all, {}, [](const Row* row) -> auto& { return owner_of(*row); });
      return all;
    };
    writer.template put<Row>(in_order(&row_changes<Row>::put));
    writer.template erase<Row>(in_order(&row_changes<Row>::deleted));
  };
  std::apply([&](const auto&... each) { (write_table(each), ...); }, keyed_tables<row_changes>{});

  for (const auto* other : gather<other_change>(sets, &change_set::others))
    std::visit([&](const auto& each) { writer.apply(each); }, *other);
}

}  // namespace bursar::persistence
