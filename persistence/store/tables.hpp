// The rows of each table but `transactions`, whose row is `codec::row`.
#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "codec/stored.hpp"
#include "economy/facts.hpp"
#include "economy/totals/totals.hpp"
#include "persistence/store/clocks.hpp"

namespace bursar::persistence {

template <class Row>
using list_of = std::span<const Row* const>;

/// Drawn at random for each catalog published. Unlike a version, it isn't used again after a restore.
enum class catalog_stamp : std::int64_t { none };

/// Drawn at random by each holder of a turn or a lease.
enum class holder_id : std::int64_t { none };

/// Drawn at random by each repair. What was loaded under another may have been wrong.
enum class repair_stamp : std::int64_t { none };

struct account_key {
  std::string account;
  /// From `codec::stored_key`.
  std::string key;
  auto operator<=>(const account_key&) const = default;
};

/// What a write compares and sets, and whose lock orders all that touches the account. A row with sequence 0
/// says the same as none.
struct account_row {
  std::string account;
  economy::head head{};
  std::int64_t version = 0;
  /// Of its last entry.
  timestamp time = timestamp::min();
  /// See `codec::set_recent`. These outrank the same assets in `saved_balances`.
  std::string recent_balances{};
  /// Likewise, its `marks::made`. These outrank those in `account_state`.
  std::string recent_made{};
  /// An engine's write leaves it as it is.
  economy::archive_end archived{};
  bool operator==(const account_row&) const = default;
};

/// Sets an account's row, if its head is still `basis`.
struct account_write {
  economy::head basis;
  account_row row;
  /// Otherwise the row's `recent_made` is as it was.
  bool sets_made = false;
};

struct balance_row {
  std::string account;
  std::string asset;
  amount units = 0;
  bool operator==(const balance_row&) const = default;
};

struct mark_row {
  std::string account;
  economy::mark_id id;
  std::string value{};
  bool operator==(const mark_row&) const = default;

  /// Throws `decode_error`.
  [[nodiscard]] economy::mark decoded() const { return codec::decode_mark(id.kind, value); }
};

struct claim_row {
  /// From `codec::digest`.
  std::string name;
  codec::position made_by{};
  bool operator==(const claim_row&) const = default;
};

struct lot_row {
  economy::lot_key key;
  /// With the key's slot. It has no units if there is no such row.
  economy::paid_lot lot{};
  bool operator==(const lot_row&) const = default;
};

struct total_row {
  economy::total_key key;
  economy::total_sums sums{};
  /// See `codec::decode_recipients`.
  std::string recipients{};
  bool operator==(const total_row&) const = default;
};

struct archived_key_row {
  /// From `codec::archived_key_name`.
  std::string name;
  economy::archived_key first{};
  bool operator==(const archived_key_row&) const = default;
};

/// See persistence/archive/state.hpp.
struct archive_row {
  std::string name;
  std::int64_t part = 0;
  std::string value{};
  bool operator==(const archive_row&) const = default;
};

/// An account's rows past the sequence `after`, up to and with `last`.
struct row_range {
  std::string account;
  economy::sequence_number after = 0;
  economy::sequence_number last = 0;
};

/// What tells a row of `transactions` from another, and its place in time.
struct row_stamp {
  std::string transaction;
  timestamp time{};
};

/// Some of one book's totals of one span.
struct total_range {
  std::string_view book;
  economy::time_span span{};
  /// Both are included.
  economy::day_number first = economy::earliest_day;
  economy::day_number last = economy::latest_day;
  /// Empty for all.
  std::string asset{};

  [[nodiscard]] bool contains(const economy::total_key& key) const {
    return key.book == book && key.span == span && key.day >= first && key.day <= last &&
           (asset.empty() || key.asset == asset);
  }
};

struct holder_row {
  std::string account;
  amount units = 0;
  /// The value of its `marks::on_hold`, or empty.
  std::string on_hold{};
};

/// Picks rows of `transactions` without their being sent or decoded.
struct row_sieve {
  timestamp from = timestamp::min();
  /// Excluded.
  timestamp to = timestamp::max();
  /// Empty for any.
  std::vector<std::string> ops{};
  /// Unless it is empty, one of these must be among the bytes of the ledger lines or the records.
  std::vector<std::string> texts{};
  /// Unless it is empty, it must be among the bytes of the request or the remarks.
  std::string naming{};
  /// The last two pass the rows that have notes or are of a hold, and the last also those of batches and
  /// refunds.
  enum class kind { applied, any, hold_or_noted, linked_or_noted } rows = kind::applied;
};

/// Sets a row's `notes`, if they are still what they were.
struct notes_edit {
  codec::position at;
  std::string was;
  std::string notes;
};

using item_row = economy::placed_item;
using hold_row = economy::listed_hold;
using due_pages = std::map<economy::due_page, std::vector<hold_row>>;

/// Units sold, by offer.
using stock_counts = std::map<std::string, amount>;

enum class stock_scope { all, without_tallies };

/// The rows of `properties`: what holds for the whole database, by name. None is ever changed.
using property_map = std::map<std::string, std::string>;

namespace property {
/// It is for tests, and takes any clock.
inline constexpr const char* rehearsal = "rehearsal";
/// `bursar demo` made it.
inline constexpr const char* demo = "demo";
/// Nobody can read it from outside its process, so its draws need no key.
inline constexpr const char* in_memory = "in_memory";
}  // namespace property

struct catalog_row {
  std::int64_t version = 0;
  catalog_stamp stamp{};
  std::string terms;
};

inline constexpr auto past_every_version = std::numeric_limits<std::int64_t>::max();

/// Who did something to the catalog, and why. Both may be empty.
struct signature {
  std::string operator_name{};
  std::string reason{};
};

/// What a publisher says of a version.
struct release_notes {
  persistence::signature signature{};
  /// Empty for at once.
  std::optional<timestamp> at{};
  /// The version that it brings back, or 0.
  std::int64_t reverts = 0;
};

struct cancellation {
  timestamp time{};
  persistence::signature signature{};
};

struct publication_row {
  std::int64_t version = 0;
  catalog_stamp stamp{};
  timestamp time{};
  release_notes release{};
  std::optional<cancellation> cancelled{};
};

/// Every database starts with this consumer.
inline constexpr const char* default_consumer = "default";

/// Of `outbox`, or of a consumer's queue.
struct outbox_row {
  /// Given by the database.
  std::int64_t id = 0;
  std::int64_t events = 0;
  std::string positions{};
  /// See `codec::encode_hours`. A queue has none.
  std::string totals{};
};

/// A place in the line for a contended account.
struct turn_row {
  holder_id holder{};
  std::string account;
  std::chrono::microseconds age{};
};

struct lease_row {
  holder_id holder{};
  /// The fencing token. It rises with each new holder.
  std::int64_t token = 0;
  /// Until it expires, by the database's clock.
  std::chrono::milliseconds left{};
};

/// What can change under a running engine, beside its accounts. Each load and each write asks.
struct survey {
  /// Of the newest that isn't cancelled, whose time may be yet to come.
  catalog_stamp catalog{};
  repair_stamp repair{};
  /// Of the newest turn, if there is any.
  std::optional<std::chrono::microseconds> last_turn_age{};
  /// Or a replica.
  bool read_only = false;
  /// How the server's settings could lose a commit, unless its URL allows that.
  economy::fault risk{};
  /// Both are empty if the database takes any clock.
  std::optional<clock_range> clock{};
  std::optional<timestamp> time{};
};

/// The accounts before this one or, if it is empty, all.
using account_bound = std::optional<std::string>;

struct backlog {
  std::int64_t rows = 0;
  std::int64_t events = 0;
  std::chrono::milliseconds oldest_age{};
};

struct audit_row {
  timestamp finished{};
  std::chrono::milliseconds age{};
  std::int64_t mismatches = 0;
};

}  // namespace bursar::persistence
