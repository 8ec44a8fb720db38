#pragma once

#include "persistence/mysql/server_state.hpp"
#include "persistence/store/store.hpp"

namespace bursar::persistence::mysql {

class mysql_store final : public store {
 public:
  mysql_store(server_address address, timeouts limits) : server_(std::move(address), limits) {}

  // writes.cpp
  void begin(isolation) override;
  void make_durable() override;
  void end() noexcept override;
  acknowledgement acknowledge() override;
  void expect_end() override;
  later<stock_counts> lock_stock(std::span<const std::string> offers) override;
  void add_stock(const stock_counts&) override;
  void insert_rows(list<codec::row>) override;
  void delete_rows(list<codec::row>) override;
  void edit_notes(std::span<const notes_edit>) override;
  void edit_unsaved(const unsaved_edit&) override;
  void put_balances(list<balance_row>) override;
  void put_marks(list<mark_row>) override;
  void delete_marks(list<mark_row>) override;
  void insert_claims(list<claim_row>) override;
  void delete_claims(list<claim_row>) override;
  void insert_outbox(std::span<const outbox_row>) override;
  void insert_catalog(const catalog_row&, std::string_view source) override;
  void insert_secret(const std::string&) override;
  void insert_property(const std::string& name, const std::string& value) override;
  void insert_turns(std::span<const turn_row>) override;
  void delete_turns(std::span<const holder_id>) override;

  // survey.cpp and confirm.cpp
  later<survey> read_survey(list<std::string> accounts) override;
  later<bool> confirm(const expectation&) override;

  // reads.cpp
  later<std::vector<balance_row>> read_balances(list<std::string> accounts) override;
  later<std::vector<mark_row>> read_marks(list<std::string> accounts) override;
  later<std::vector<codec::row>> read_rows(std::span<const codec::position>) override;
  later<std::vector<codec::row>> read_keys(std::span<const account_key>) override;
  later<std::vector<codec::row>> read_page(const economy::page&, std::int64_t after) override;
  versions_by_sequence read_versions(const std::string& account,
                                     std::span<const std::int64_t> sequences) override;
  std::set<std::string> find_locked(std::span<const codec::position> heads) override;
  later<std::vector<claim_row>> read_claims(std::span<const std::string> names) override;
  later<stock_counts> read_stock(std::span<const std::string> offers) override;
  std::optional<catalog_row> read_catalog(std::int64_t before) override;
  std::string read_secret() override;
  property_map read_properties() override;
  std::string read_catalog_source(std::int64_t version) override;
  std::vector<codec::row> scan_rows(const codec::position& after, std::size_t max_rows) override;
  std::vector<balance_row> scan_balances(const balance_row& after, const account_bound&,
                                         std::size_t max_rows) override;
  std::vector<mark_row> scan_marks(const mark_row& after, const account_bound&,
                                   std::size_t max_rows) override;
  std::vector<claim_row> scan_claims(const std::string& after, std::size_t max_rows) override;
  later<stock_counts> scan_stock(stock_scope) override;
  std::optional<codec::position> skip_rows(const codec::position& after, std::size_t rows) override;
  std::vector<codec::row> sift_rows(const codec::position& after, const std::optional<codec::position>& last,
                                    const row_sieve&, std::size_t max_rows) override;

  // items.cpp
  later<std::vector<item_row>> read_items(std::span<const std::string> ids) override;
  later<std::vector<item_row>> read_item_page(const economy::item_page&) override;
  std::vector<item_row> scan_items(const std::string& after, std::size_t max_rows) override;
  void put_items(list<item_row>) override;
  void delete_items(list<item_row>) override;

  // holds.cpp
  std::vector<hold_row> read_holds(std::span<const codec::position>) override;
  later<std::vector<hold_row>> read_hold_page(const economy::hold_page&) override;
  due_pages read_due_pages(const std::set<economy::due_page>&) override;
  std::vector<hold_row> read_lapsed_holds(const lapsed_page&) override;
  std::vector<hold_row> scan_holds(const codec::position& after, std::size_t max_rows) override;
  void insert_holds(list<hold_row>) override;
  void delete_holds(list<hold_row>) override;

  // lots.cpp
  later<std::vector<lot_row>> read_lots(std::span<const economy::lot_key>) override;
  later<std::vector<lot_row>> read_lot_page(const economy::lot_page&) override;
  std::vector<lot_row> scan_lots(const economy::lot_key& after, const account_bound&,
                                 std::size_t max_rows) override;
  void put_lots(list<lot_row>) override;
  void delete_lots(list<lot_row>) override;

  // background.cpp
  lease_row lock_lease(const std::string& name) override;
  void put_lease(const std::string& name, const lease_row&) override;
  std::vector<outbox_row> read_outbox(std::int64_t after, std::size_t max_rows) override;
  void delete_outbox(std::span<const std::int64_t> ids) override;
  backlog read_backlog(std::size_t max_rows) override;
  std::int64_t estimate_rows() override;
  std::optional<audit_row> read_audit() override;
  void put_audit(std::int64_t mismatches) override;
  void put_repair(repair_stamp) override;

 private:
  /// Its answer is also kept for `make_durable`.
  later<server_state> ask_state();
  /// Throws unless the server is fit for this release's writes.
  void require_fit(const server_state&);

  connection server_;
  /// As this unit of work last found it.
  std::optional<server_state> state_;
};

property_map read_properties(connection&);

/// Writes an item of an `IN` list.
inline constexpr auto write_value = [](sql_text& sql, const auto& value) { sql << value; };

/// Writes an item of the JSON list that `join_positions` ends.
inline void write_position(sql_text& sql, const codec::position& place) {
  sql << "[" << json_hex{place.account} << "," << place.sequence << "]";
}

inline constexpr const char* join_positions =
    "]', '$[*]' COLUMNS (account VARBINARY(128) PATH '$[0]', sequence BIGINT PATH '$[1]')) w "
    "STRAIGHT_JOIN transactions t FORCE INDEX (PRIMARY) ON t.account = UNHEX(w.account) AND t.sequence = "
    "w.sequence";

/// A further condition on the column `account`.
inline sql_text within(const account_bound& end) {
  return end ? sql_text{" AND account < "} << *end : sql_text{};
}

/// Reads rows of `offer, sold`.
inline row_reader into(stock_counts& counts) {
  return [&counts](fields& row) {
    auto& sold = counts[row.text()];
    sold = row.number();
  };
}

}  // namespace bursar::persistence::mysql
