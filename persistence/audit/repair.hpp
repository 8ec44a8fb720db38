// Rebuilds from the transactions what an audit has found wrong. Each change is checked again under a lock, so
// engines may go on.
#pragma once

#include "persistence/audit/account_tables.hpp"
#include "persistence/audit/claims.hpp"
#include "persistence/audit/row_check.hpp"
#include "persistence/audit/stock.hpp"
#include "persistence/randomness.hpp"

namespace bursar::persistence {

/// Inside a unit of work: keeps other repairs and these accounts' writers out until its end, and brings each
/// replay up to date. Returns the differences of each. A writer that is ahead throws `failure::duplicate`.
std::vector<std::vector<difference>> lock_and_compare(store&, std::span<account_replay>, old_records&);

/// Runs a unit of work again, up to 100 times, for as long as it meets a writer's row or a deadlock.
void try_while_racing(const std::function<void()>& work);

class repair {
 public:
  /// The accounts that one of its transactions may lock.
  static constexpr std::size_t max_accounts = 256;

  /// It has connections of its own, since the audit's is in a snapshot.
  repair(store_factory connect, findings& found, old_records& old)
      : connect_(std::move(connect)), found_(found), old_(old) {}

  // Each reports what it has mended, and what it couldn't.
  void mend(std::span<account_replay>);
  void mend(std::span<const wrong_claim>);
  template <class Table>
  void mend(std::span<const wrong_row<Table>>);
  /// It reads every transaction again, in one snapshot.
  void mend_stock(bool rows_are_lost);

  /// Makes every engine load its accounts again, and records the audit.
  void finish();

 private:
  void try_to_mend(store&, std::span<account_replay>);
  void mend_alone(store&, account_replay&);
  void try_to_mend(store&, std::span<const wrong_claim>);
  template <class Table>
  void try_to_mend(store&, std::span<const wrong_row<Table>>);
  bool try_to_mend_stock(store&, bool rows_are_lost);

  store_factory connect_;
  findings& found_;
  old_records& old_;
  std::chrono::steady_clock::time_point next_stamp_{};
};

}  // namespace bursar::persistence
