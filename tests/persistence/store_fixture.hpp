#pragma once

#include <gtest/gtest.h>

#include "persistence/database.hpp"
#include "persistence/jobs/worker.hpp"
#include "tests/support/server.hpp"

namespace bursar::persistence {

inline codec::row row_of(const std::string& account, economy::sequence_number sequence,
                         const std::string& key) {
  return codec::encode(
      economy::entry{account,
                     sequence,
                     economy::format_transaction_id(economy::nonce{system_random()}, {&sequence, 1}),
                     sequence,
                     {},
                     1,
                     std::make_shared<request>(request{.account = account, .key = key, .op = freeze{}}),
                     {},
                     {}});
}

/// The row, and its account's row on top of `basis`.
inline change_set write_of(codec::row row, economy::head basis = {}) {
  const account_row next{
      row.account, {row.sequence, economy::nonce_of(row.transaction)}, row.version, row.time};
  return {.accounts = {{basis, next}}, .rows = {std::move(row)}};
}

inline job_ptr job_of(codec::row row, economy::head basis = {}) {
  auto made = std::make_shared<job>();
  made->request.accounts.push_back({row.account, basis});
  made->request.gates.push_back(std::make_shared<gate>());
  made->request.task = submission{.changes = write_of(std::move(row), basis)};
  return made;
}

/// The same on `memory:` and on each server.
class Store : public testing::Test {
 protected:
  Store() {
    shared.connect = open_database({.database = test::new_database()}, shared.log);
    db = shared.connect();
  }

  void write(const std::function<void()>& statements) {
    const unit_of_work transaction{*db, isolation::latest};
    statements();
    db->make_durable();
  }

  void insert(const codec::row& row) {
    const auto basis = head_of(row.account);
    write([&] { db->write(write_of(row, basis)); });
  }

  std::optional<failure> failure_of(const std::function<void()>& statements) {
    try {
      write(statements);
      return std::nullopt;
    } catch (const store_error& cause) {
      return cause.kind();
    }
  }

  economy::head head_of(const std::string& account) {
    const unit_of_work transaction{*db, isolation::snapshot};
    return read_account(*db, account).head;
  }

  environment shared{settings{}};
  std::unique_ptr<store> db;
};

}  // namespace bursar::persistence
