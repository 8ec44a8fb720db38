// The statements that the protocol is built from. MySQL and `memory:` differ only below this interface.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>

#include "persistence/store/later.hpp"
#include "persistence/store/store_error.hpp"
#include "persistence/store/tables.hpp"

namespace bursar::persistence {

enum class isolation {
  /// Each statement sees what has been committed by then.
  latest,
  /// Every statement sees the same moment.
  snapshot,
  /// Each statement also sees what open transactions have written. Nothing may be built on it.
  uncommitted,
};

/// One connection, for one thread at a time. Each call may block, and may throw `store_error`.
///
/// Reads and writes belong inside a `unit_of_work`, and run in their order. They may wait to be sent until an
/// answer is needed. So a failure may be thrown by a later call, at the latest by `make_durable`, and nothing
/// after it is run.
///
/// A read of several things returns those that exist, in any order. With nothing to read or write, a call
/// costs nothing.
class store {
 public:
  template <class Row>
  using list = std::span<const Row* const>;

  store() = default;
  store(const store&) = delete;
  store& operator=(const store&) = delete;
  virtual ~store() = default;

  /// Connects if need be.
  virtual void begin(isolation) = 0;
  /// Returns only once the commit is durable. It fails on a server that is `read_only` or has a `risk`.
  virtual void make_durable() = 0;
  /// Rolls back what isn't durable.
  virtual void end() noexcept = 0;
  /// For all statements so far.
  virtual acknowledgement acknowledge() = 0;
  /// Says that no statement follows, so that the end needs no round trip of its own.
  virtual void expect_end() = 0;

  /// It also fails if the schema is no longer this release's, as `lock_lease` does.
  virtual later<survey> read_survey(list<std::string> accounts) = 0;
  /// False unless the database is as expected, takes writes, agrees with the clocks and has this release's
  /// schema. It costs less than a survey, but doesn't say what differs, nor whether the heads are still the
  /// last rows.
  virtual later<bool> confirm(const expectation&) = 0;
  /// With zeros, and without any that were edited to be negative.
  virtual later<std::vector<balance_row>> read_balances(list<std::string> accounts) = 0;
  virtual later<std::vector<mark_row>> read_marks(list<std::string> accounts) = 0;
  virtual later<std::vector<codec::row>> read_rows(std::span<const codec::position>) = 0;
  virtual later<std::vector<codec::row>> read_keys(std::span<const account_key>) = 0;
  /// Newest first, among the rows past the sequence `after`. Some may not pass the filter.
  virtual later<std::vector<codec::row>> read_page(const economy::page&, std::int64_t after) = 0;
  virtual versions_by_sequence read_versions(const std::string& account,
                                             std::span<const std::int64_t> sequences) = 0;
  virtual later<std::vector<claim_row>> read_claims(std::span<const std::string> names) = 0;
  virtual later<stock_counts> read_stock(std::span<const std::string> offers) = 0;
  virtual later<std::vector<item_row>> read_items(std::span<const std::string> ids) = 0;
  /// In the page's order.
  virtual later<std::vector<item_row>> read_item_page(const economy::item_page&) = 0;
  virtual std::vector<hold_row> read_holds(std::span<const codec::position>) = 0;
  /// Each of the next three gives a page in its order.
  virtual later<std::vector<hold_row>> read_hold_page(const economy::hold_page&) = 0;
  virtual due_pages read_due_pages(const std::set<economy::due_page>&) = 0;
  virtual std::vector<hold_row> read_lapsed_holds(const lapsed_page&) = 0;
  virtual later<std::vector<lot_row>> read_lots(std::span<const economy::lot_key>) = 0;
  /// In the page's order.
  virtual later<std::vector<lot_row>> read_lot_page(const economy::lot_page&) = 0;
  /// The newest with a lower version.
  virtual std::optional<catalog_row> read_catalog(std::int64_t before) = 0;
  /// The TOML, for people.
  virtual std::string read_catalog_source(std::int64_t version) = 0;
  /// The database's share of what every roll depends on, or empty.
  virtual std::string read_secret() = 0;
  virtual property_map read_properties() = 0;

  /// The accounts of which another transaction has locked a balance, a mark or the row in `heads`. It never
  /// waits, and locks the rest.
  virtual std::set<std::string> find_locked(std::span<const codec::position> heads) = 0;
  /// Reads, and keeps other writers out until the end.
  virtual later<stock_counts> lock_stock(std::span<const std::string> offers) = 0;
  /// Adds to each count, making the row if need be.
  virtual void add_stock(const stock_counts&) = 0;
  virtual void insert_rows(list<codec::row>) = 0;
  virtual void delete_rows(list<codec::row>) = 0;
  virtual void edit_notes(std::span<const notes_edit>) = 0;
  virtual void edit_unsaved(const unsaved_edit&) = 0;
  virtual void put_balances(list<balance_row>) = 0;
  virtual void put_marks(list<mark_row>) = 0;
  virtual void delete_marks(list<mark_row>) = 0;
  virtual void insert_claims(list<claim_row>) = 0;
  virtual void delete_claims(list<claim_row>) = 0;
  virtual void put_items(list<item_row>) = 0;
  virtual void delete_items(list<item_row>) = 0;
  virtual void insert_holds(list<hold_row>) = 0;
  virtual void delete_holds(list<hold_row>) = 0;
  virtual void put_lots(list<lot_row>) = 0;
  virtual void delete_lots(list<lot_row>) = 0;
  virtual void insert_outbox(std::span<const outbox_row>) = 0;
  virtual void insert_catalog(const catalog_row&, std::string_view source) = 0;
  virtual void insert_secret(const std::string&) = 0;
  virtual void insert_property(const std::string& name, const std::string& value) = 0;
  virtual void insert_turns(std::span<const turn_row>) = 0;
  virtual void delete_turns(std::span<const holder_id>) = 0;

  /// Like `lock_stock`. A lease that nobody has held is all zeros.
  virtual lease_row lock_lease(const std::string& name) = 0;
  virtual void put_lease(const std::string& name, const lease_row&) = 0;

  /// The next rows in the order of their ids, which are positive.
  virtual std::vector<outbox_row> read_outbox(std::int64_t after, std::size_t max_rows) = 0;
  virtual void delete_outbox(std::span<const std::int64_t> ids) = 0;
  /// Counts the events of the first `max_rows` rows.
  virtual backlog read_backlog(std::size_t max_rows) = 0;

  /// The next rows in primary key order. Only `scan_rows` fills in the copies and `unsaved` in a
  /// `codec::row`.
  virtual std::vector<codec::row> scan_rows(const codec::position& after, std::size_t max_rows) = 0;
  virtual std::vector<balance_row> scan_balances(const balance_row& after, const account_bound&,
                                                 std::size_t max_rows) = 0;
  virtual std::vector<mark_row> scan_marks(const mark_row& after, const account_bound&,
                                           std::size_t max_rows) = 0;
  virtual std::vector<claim_row> scan_claims(const std::string& after, std::size_t max_rows) = 0;
  virtual std::vector<item_row> scan_items(const std::string& after, std::size_t max_rows) = 0;
  virtual std::vector<hold_row> scan_holds(const codec::position& after, std::size_t max_rows) = 0;
  virtual std::vector<lot_row> scan_lots(const economy::lot_key& after, const account_bound&,
                                         std::size_t max_rows) = 0;
  virtual later<stock_counts> scan_stock(stock_scope) = 0;
  /// The place of the transaction row so many past `after`, unless there are fewer.
  virtual std::optional<codec::position> skip_rows(const codec::position& after, std::size_t rows) = 0;
  /// The next that pass the sieve, up to and with `last` if there is one.
  virtual std::vector<codec::row> sift_rows(const codec::position& after,
                                            const std::optional<codec::position>& last, const row_sieve&,
                                            std::size_t max_rows) = 0;
  virtual std::int64_t estimate_rows() = 0;
  virtual std::optional<audit_row> read_audit() = 0;
  virtual void put_audit(std::int64_t mismatches) = 0;
  virtual void put_repair(repair_stamp) = 0;
};

/// Opens another connection to one database. It is thread-safe, and doesn't block.
using store_factory = std::function<std::unique_ptr<store>()>;

/// A transaction. It is rolled back unless it was made durable.
class unit_of_work {
 public:
  unit_of_work(store& db, isolation level) : db_(db) { db.begin(level); }
  unit_of_work(const unit_of_work&) = delete;
  unit_of_work& operator=(const unit_of_work&) = delete;
  ~unit_of_work() { db_.end(); }

 private:
  store& db_;
};

}  // namespace bursar::persistence
