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

  void answer(const any_query& any) override {
    std::visit([&](const auto& each) { answer_one(each); }, any);
  }

  void write_all(list_of<change_set> sets) override {
    locking().write_all(sets);
    for (const auto* each : sets) written_.push_back(*each);
  }

 private:
  template <class Query>
  void answer_one(const asked<Query>& one) {
    reading().answer(one);
  }

  void answer_one(const asked<query::lock_lease>& one) { locking().answer(one); }

  void answer_one(const asked<query::lock_stock>& one) {
    if (!one.query.offers.empty()) locking().answer(one);
  }

  void answer_one(const asked<query::locked_accounts>& one) {
    const auto accounts = one.query.accounts;
    if (accounts.empty() || !db_.strikes("locked account", 30)) return locking().answer(one);
    one.answer = std::set{*accounts[db_.random_() % accounts.size()]};
  }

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
  for (const auto& each : statements) db->write(each);
  db->make_durable();
}

}  // namespace bursar::test
