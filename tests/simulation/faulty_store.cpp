#include "tests/simulation/faulty_store.hpp"

#include <gtest/gtest.h>

namespace bursar::test {

using namespace persistence;

class faulty_database::connection final : public store {
 public:
  connection(faulty_database& db, std::shared_ptr<const bool> crashed)
      : db_(db), crashed_(std::move(crashed)), real_(open_memory_store(db.memory)) {}

  void begin(isolation level) override {
    if (*crashed_ || db_.strikes("no connection")) throw store_error{failure::connection, "injected"};
    db_.let_others_run();
    real_->begin(level);
    level_ = level;
  }

  void make_durable() override {
    if (db_.strikes("read-only at commit")) throw store_error{failure::connection, "injected"};
    if (db_.strikes("commit lost", 3)) throw store_error{failure::in_doubt, "injected"};
    if (db_.strikes("commit late", 6)) {
      db_.late_commit_ = std::move(written_);
      throw store_error{failure::in_doubt, "injected"};
    }
    real_->make_durable();
    if (db_.strikes("answer lost", 3)) throw store_error{failure::in_doubt, "injected"};
  }

  void end() noexcept override {
    written_.clear();
    has_locks_ = false;
    expects_end_ = false;
    real_->end();
  }

  acknowledgement acknowledge() override { return real_->acknowledge(); }
  void expect_end() override { expects_end_ = true; }

  later<survey> read_survey(list<std::string> accounts) override { return reading().read_survey(accounts); }
  later<bool> confirm(const expectation& expected) override { return reading().confirm(expected); }
  later<std::vector<balance_row>> read_balances(list<std::string> accounts) override {
    return reading().read_balances(accounts);
  }
  later<std::vector<mark_row>> read_marks(list<std::string> accounts) override {
    return reading().read_marks(accounts);
  }
  later<std::vector<codec::row>> read_rows(std::span<const codec::position> at) override {
    return reading().read_rows(at);
  }
  later<std::vector<codec::row>> read_keys(std::span<const account_key> keys) override {
    return reading().read_keys(keys);
  }
  later<std::vector<codec::row>> read_page(const economy::page& page, std::int64_t after) override {
    return reading().read_page(page, after);
  }
  versions_by_sequence read_versions(const std::string& id,
                                     std::span<const std::int64_t> sequences) override {
    return reading().read_versions(id, sequences);
  }
  later<std::vector<claim_row>> read_claims(std::span<const std::string> names) override {
    return reading().read_claims(names);
  }
  later<stock_counts> read_stock(std::span<const std::string> offers) override {
    return reading().read_stock(offers);
  }
  later<std::vector<item_row>> read_items(std::span<const std::string> ids) override {
    return reading().read_items(ids);
  }
  later<std::vector<item_row>> read_item_page(const economy::item_page& page) override {
    return reading().read_item_page(page);
  }
  std::vector<hold_row> read_holds(std::span<const codec::position> at) override {
    return reading().read_holds(at);
  }
  later<std::vector<hold_row>> read_hold_page(const economy::hold_page& page) override {
    return reading().read_hold_page(page);
  }
  due_pages read_due_pages(const std::set<economy::due_page>& pages) override {
    return pages.empty() ? due_pages{} : reading().read_due_pages(pages);
  }
  std::vector<hold_row> read_lapsed_holds(const lapsed_page& page) override {
    return reading().read_lapsed_holds(page);
  }
  later<std::vector<lot_row>> read_lots(std::span<const economy::lot_key> keys) override {
    return keys.empty() ? std::vector<lot_row>{} : reading().read_lots(keys);
  }
  later<std::vector<lot_row>> read_lot_page(const economy::lot_page& page) override {
    return reading().read_lot_page(page);
  }
  std::optional<catalog_row> read_catalog(std::int64_t before) override {
    return reading().read_catalog(before);
  }
  std::string read_secret() override { return reading().read_secret(); }
  property_map read_properties() override { return reading().read_properties(); }
  std::string read_catalog_source(std::int64_t version) override {
    return reading().read_catalog_source(version);
  }
  std::vector<outbox_row> read_outbox(std::int64_t after, std::size_t rows) override {
    return reading().read_outbox(after, rows);
  }
  backlog read_backlog(std::size_t rows) override { return reading().read_backlog(rows); }
  std::vector<codec::row> scan_rows(const codec::position& after, std::size_t rows) override {
    return reading().scan_rows(after, rows);
  }
  std::vector<balance_row> scan_balances(const balance_row& after, const account_bound& end,
                                         std::size_t rows) override {
    return reading().scan_balances(after, end, rows);
  }
  std::vector<mark_row> scan_marks(const mark_row& after, const account_bound& end,
                                   std::size_t rows) override {
    return reading().scan_marks(after, end, rows);
  }
  std::vector<claim_row> scan_claims(const std::string& after, std::size_t rows) override {
    return reading().scan_claims(after, rows);
  }
  std::vector<item_row> scan_items(const std::string& after, std::size_t rows) override {
    return reading().scan_items(after, rows);
  }
  std::vector<hold_row> scan_holds(const codec::position& after, std::size_t rows) override {
    return reading().scan_holds(after, rows);
  }
  std::vector<lot_row> scan_lots(const economy::lot_key& after, const account_bound& end,
                                 std::size_t rows) override {
    return reading().scan_lots(after, end, rows);
  }
  std::optional<codec::position> skip_rows(const codec::position& after, std::size_t rows) override {
    return reading().skip_rows(after, rows);
  }
  std::vector<codec::row> sift_rows(const codec::position& after, const std::optional<codec::position>& last,
                                    const row_sieve& sieve, std::size_t rows) override {
    return reading().sift_rows(after, last, sieve, rows);
  }
  later<stock_counts> scan_stock(stock_scope scope) override { return reading().scan_stock(scope); }
  std::int64_t estimate_rows() override { return reading().estimate_rows(); }
  std::optional<audit_row> read_audit() override { return reading().read_audit(); }

  std::set<std::string> find_locked(std::span<const codec::position> heads) override {
    if (heads.empty() || !db_.strikes("locked account", 30)) return locking().find_locked(heads);
    return {heads[db_.random_() % heads.size()].account};
  }
  later<stock_counts> lock_stock(std::span<const std::string> offers) override {
    return offers.empty() ? stock_counts{} : locking().lock_stock(offers);
  }
  lease_row lock_lease(const std::string& name) override { return locking().lock_lease(name); }

  void insert_rows(list<codec::row> rows) override { write_list(&store::insert_rows, rows); }
  void put_balances(list<balance_row> rows) override { write_list(&store::put_balances, rows); }
  void put_marks(list<mark_row> rows) override { write_list(&store::put_marks, rows); }
  void delete_marks(list<mark_row> rows) override { write_list(&store::delete_marks, rows); }
  void insert_claims(list<claim_row> rows) override { write_list(&store::insert_claims, rows); }
  void delete_claims(list<claim_row> rows) override { write_list(&store::delete_claims, rows); }
  void put_items(list<item_row> rows) override { write_list(&store::put_items, rows); }
  void delete_items(list<item_row> rows) override { write_list(&store::delete_items, rows); }
  void insert_holds(list<hold_row> rows) override { write_list(&store::insert_holds, rows); }
  void delete_holds(list<hold_row> rows) override { write_list(&store::delete_holds, rows); }
  void put_lots(list<lot_row> rows) override { write_list(&store::put_lots, rows); }
  void delete_lots(list<lot_row> rows) override { write_list(&store::delete_lots, rows); }
  void insert_outbox(std::span<const outbox_row> rows) override { write_span(&store::insert_outbox, rows); }
  void insert_turns(std::span<const turn_row> rows) override { write_span(&store::insert_turns, rows); }
  void delete_turns(std::span<const holder_id> holders) override {
    write_span(&store::delete_turns, holders);
  }
  void delete_outbox(std::span<const std::int64_t> ids) override { write_span(&store::delete_outbox, ids); }
  void add_stock(const stock_counts& sales) override {
    write([=](store& to) { to.add_stock(sales); });
  }
  void insert_catalog(const catalog_row& row, std::string_view source) override {
    write([row, text = std::string{source}](store& to) { to.insert_catalog(row, text); });
  }
  void insert_secret(const std::string& secret) override {
    write([=](store& to) { to.insert_secret(secret); });
  }
  void insert_property(const std::string& name, const std::string& value) override {
    write([=](store& to) { to.insert_property(name, value); });
  }
  void delete_rows(list<codec::row> rows) override { write_list(&store::delete_rows, rows); }
  void edit_notes(std::span<const notes_edit> edits) override { write_span(&store::edit_notes, edits); }
  void edit_unsaved(const unsaved_edit& edit) override {
    write([=](store& to) { to.edit_unsaved(edit); });
  }
  void put_lease(const std::string& name, const lease_row& row) override {
    write([=](store& to) { to.put_lease(name, row); });
  }
  void put_audit(std::int64_t mismatches) override {
    write([=](store& to) { to.put_audit(mismatches); });
  }
  void put_repair(repair_stamp stamp) override {
    write([=](store& to) { to.put_repair(stamp); });
  }

 private:
  store& reading() {
    if (expects_end_) ADD_FAILURE() << "a read follows its snapshot's end";
    if (db_.strikes("connection lost")) throw store_error{failure::connection, "injected"};
    // Outside a snapshot, another's commit shows between two statements.
    if (level_ == isolation::latest && db_.random_() % 4 == 0) db_.resolve_late_commit();
    if (level_ == isolation::latest && !has_locks_) db_.let_others_run();
    return *real_;
  }

  store& locking() {
    if (std::exchange(has_locks_, true)) return *real_;
    if (db_.strikes("deadlock")) throw store_error{failure::deadlock, "injected"};
    if (!db_.late_commit_.empty() && db_.strikes("lock wait", 10))
      throw store_error{failure::lock_wait_timeout, "injected"};
    db_.resolve_late_commit();
    return *real_;
  }

  void write(std::function<void(store&)> statement) {
    statement(locking());
    written_.push_back(std::move(statement));
  }

  template <class Row>
  void write_span(void (store::*statement)(std::span<const Row>), std::span<const Row> rows) {
    write([statement, copies = std::vector<Row>{rows.begin(), rows.end()}](store& to) {
      (to.*statement)(copies);
    });
  }

  template <class Row>
  void write_list(void (store::*statement)(list<Row>), list<Row> rows) {
    for (const auto* row : rows) {
      write([statement, copy = *row](store& to) { (to.*statement)(std::array{&copy}); });
    }
  }

  faulty_database& db_;
  std::shared_ptr<const bool> crashed_;
  std::unique_ptr<store> real_;
  isolation level_ = isolation::latest;
  bool has_locks_ = false;
  bool expects_end_ = false;
  writes written_;
};

std::unique_ptr<store> faulty_database::connect(std::shared_ptr<const bool> crashed) {
  return std::make_unique<connection>(*this, std::move(crashed));
}

bool faulty_database::strikes(const std::string& fault, unsigned weight) {
  if (random_() % 1000 >= std::uint64_t{fault_rate} * weight) return false;
  ++faults[fault];
  return true;
}

void faulty_database::let_others_run() {
  if (are_others_running_ || !strikes("overtaken", 10)) return;
  are_others_running_ = true;
  run_others_();
  are_others_running_ = false;
}

void faulty_database::resolve_late_commit() {
  const auto statements = std::exchange(late_commit_, {});
  if (statements.empty() || random_() % 3 == 0) return;
  const auto db = open_memory_store(memory);
  const unit_of_work transaction{*db, isolation::latest};
  for (const auto& statement : statements) statement(*db);
  db->make_durable();
}

}  // namespace bursar::test
