// All that can be read from a store. A query of several things answers with those that exist, in any order.
// What a query refers to need only last until it has been asked.
#pragma once

#include <set>
#include <variant>

#include "persistence/store/keyed_tables.hpp"
#include "persistence/store/later.hpp"

namespace bursar::persistence {

namespace query {

// Any keyed table

template <class Row>
struct by_key {
  using answer = std::vector<Row>;
  /// Each is what the table's `at` takes.
  explicit by_key(const auto& wanted) {
    keys.reserve(wanted.size());
    for (const auto& each : wanted) keys.push_back(table<Row>::at(each));
  }
  std::vector<Row> keys;
};
/// All the rows of which these are the `owner_of`.
template <class Row>
struct by_owner {
  using answer = std::vector<Row>;
  list_of<std::string> owners;
};
/// The next rows in key order.
template <class Row>
struct scan {
  using answer = std::vector<Row>;
  const Row& after;
  std::size_t max_rows = 0;
  account_bound end{};
};

// What a write rests on

/// It also fails if the schema is no longer this release's, as `lock_lease` does.
struct survey {
  using answer = persistence::survey;
};
struct turns {
  using answer = std::vector<turn_row>;
};
/// Those of which another transaction has locked the row, a saved balance or a mark. It never waits, and
/// locks the rest.
struct locked_accounts {
  using answer = std::set<std::string>;
  list_of<std::string> accounts;
};
/// How often each account's row has been written or locked by an engine or a repair.
struct account_writes {
  using answer = std::map<std::string, std::int64_t>;
  list_of<std::string> accounts;
};

// `transactions`. A row may have megabytes, so these clip each of its long columns. See row_pages.hpp.

inline constexpr std::size_t clipped_column_bytes = 2048;

struct rows {
  using answer = std::vector<codec::row>;
  std::span<const codec::position> places;
  bool is_clipped = true;
};
struct keys {
  using answer = std::vector<codec::row>;
  std::span<const account_key> wanted;
};
/// Newest first, among the rows past the sequence `after`. Some may not pass the filter.
struct history_page {
  using answer = std::vector<codec::row>;
  const economy::page& page;
  std::int64_t after = 0;
};
struct versions {
  using answer = std::map<codec::position, std::int64_t>;
  std::span<const codec::position> places;
};
struct stamps {
  using answer = std::map<codec::position, row_stamp>;
  std::span<const codec::position> places;
};
/// In key order, as the ranges are. It fills in the copies.
struct row_ranges {
  using answer = std::vector<codec::row>;
  std::span<const row_range> ranges;
};
/// The next in key order. It fills in the copies.
struct scan_rows {
  using answer = std::vector<codec::row>;
  codec::position after;
  std::size_t max_rows = 0;
  account_bound end{};
};
/// The place of the row so many past `after`, unless there are fewer.
struct skip_rows {
  using answer = std::optional<codec::position>;
  codec::position after;
  std::size_t count = 0;
};
/// The next that pass the sieve, up to and with `last` if there is one.
struct sift_rows {
  using answer = std::vector<codec::row>;
  codec::position after;
  std::optional<codec::position> last;
  const row_sieve& sieve;
  std::size_t max_rows = 0;
};
struct row_estimate {
  using answer = std::int64_t;
};

// Pages of the keyed tables, each in its own order

struct item_page {
  using answer = std::vector<item_row>;
  const economy::item_page& page;
};
/// All that these accounts have in hand, each account's in the order of its slots.
struct items_of {
  using answer = std::vector<item_row>;
  list_of<std::string> accounts;
};
struct hold_page {
  using answer = std::vector<hold_row>;
  const economy::hold_page& page;
};
struct due_pages {
  using answer = persistence::due_pages;
  const std::set<economy::due_page>& pages;
};
/// Up to `count` of the open holds that lapse by some time, in the order of their times and accounts.
struct lapsed_holds {
  using answer = std::vector<hold_row>;
  timestamp by{};
  std::size_t count = 0;
  std::pair<timestamp, std::string> after{timestamp::min(), ""};
};
struct lot_page {
  using answer = std::vector<lot_row>;
  const economy::lot_page& page;
};

/// The next in key order.
struct total_page {
  using answer = std::vector<total_row>;
  const total_range& range;
  std::optional<economy::total_key> after{};
  std::size_t max_rows = 0;
};
/// The account so many past `after`, unless there are fewer.
struct skip_accounts {
  using answer = account_bound;
  std::string after;
  std::size_t count = 0;
};
/// Of the accounts past `after`, up to and with `last`: those that have some on hold, or at least `least`.
struct holders {
  using answer = std::vector<holder_row>;
  std::string asset;
  std::string after;
  account_bound last;
  amount least = 1;
};

// The other tables

struct stock {
  using answer = stock_counts;
  std::span<const std::string> offers;
};
/// It also keeps other writers out until the end.
struct lock_stock {
  using answer = stock_counts;
  std::span<const std::string> offers;
};
struct all_stock {
  using answer = stock_counts;
  stock_scope scope = stock_scope::all;
};
/// Like `lock_stock`. A lease that nobody has held is all zeros.
struct lock_lease {
  using answer = lease_row;
  std::string name;
};
/// The same, without the lock.
struct lease {
  using answer = lease_row;
  std::string name;
};
/// The newest with a lower version, even if that is scheduled or cancelled.
struct catalog {
  using answer = std::optional<catalog_row>;
  std::int64_t before = past_every_version;
};
/// The TOML, for people.
struct catalog_source {
  using answer = std::string;
  std::int64_t version = 0;
};
/// The last ones with a lower version, newest first.
struct publications {
  using answer = std::vector<publication_row>;
  std::size_t max_rows = 0;
  std::int64_t before = past_every_version;
  /// With it, only those that have taken effect by then, or will have. A cancelled one never does.
  std::optional<timestamp> in_effect_by{};
};
/// The database's share of what every roll depends on, or empty.
struct secret {
  using answer = std::string;
};
struct properties {
  using answer = property_map;
};
struct consumers {
  using answer = std::set<std::string>;
};
/// The next rows in the order of their ids, which are positive. They come without their totals.
struct events {
  using answer = std::vector<outbox_row>;
  /// Whose queue. Empty for `outbox`.
  std::string consumer;
  std::int64_t after = 0;
  std::size_t max_rows = 0;
};
/// The same of `outbox`, with totals and without positions.
struct unsorted {
  using answer = std::vector<outbox_row>;
  std::int64_t after = 0;
  std::size_t max_rows = 0;
};
/// Counts the first `max_rows` rows, and their events. The age is that of the oldest event.
struct backlog {
  using answer = persistence::backlog;
  /// As for `events`.
  std::string consumer;
  std::size_t max_rows = 0;
};
struct last_audit {
  using answer = std::optional<audit_row>;
};

}  // namespace query

/// A query, and where its answer goes.
template <class Query>
struct asked {
  const Query& query;
  later<typename Query::answer>& answer;
};

template <class... Queries>
struct query_list {
  template <class... Rows>
  static auto with(std::tuple<Rows...>)
      -> std::variant<asked<Queries>..., asked<query::by_key<Rows>>..., asked<query::by_owner<Rows>>...,
                      asked<query::scan<Rows>>...>;
  using any = decltype(with(keyed_tables<std::type_identity_t>{}));
};

using any_query =
    query_list<query::survey, query::turns, query::locked_accounts, query::account_writes, query::rows,
               query::keys, query::history_page, query::versions, query::stamps, query::row_ranges,
               query::scan_rows, query::skip_rows, query::sift_rows, query::row_estimate, query::item_page,
               query::items_of, query::hold_page, query::due_pages, query::lapsed_holds, query::lot_page,
               query::stock, query::lock_stock, query::all_stock, query::lock_lease, query::catalog,
               query::catalog_source, query::secret, query::properties, query::total_page,
               query::skip_accounts, query::holders, query::lease, query::publications, query::consumers,
               query::events, query::unsorted, query::backlog, query::last_audit>::any;

}  // namespace bursar::persistence
