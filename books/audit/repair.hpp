// Rebuilds from the transactions what an audit has found wrong. Each change is checked again under a lock, so
// engines may go on.
#pragma once

#include "books/audit/account_tables.hpp"
#include "books/audit/claims.hpp"
#include "books/audit/imported_keys.hpp"
#include "books/audit/row_check.hpp"
#include "books/audit/stock.hpp"
#include "persistence/randomness.hpp"

namespace bursar::books {

struct comparison {
  account_tables stored;
  std::vector<difference> differences;
};

/// Inside a unit of work: keeps other repairs and these accounts' writers out until its end, and brings each
/// replay up to date.
std::vector<comparison> lock_and_compare(store&, std::span<account_replay>, old_records&);

/// Whether a repair may take from an account. A table that has more than the transactions leave may be right,
/// if the account's last rows are lost, and nothing can tell that from an edit.
enum class lowering { barred, allowed };

class repair {
 public:
  /// The accounts that one of its transactions may lock.
  static constexpr std::size_t max_accounts = 256;

  /// It has connections of its own, since the audit's is in a snapshot.
  repair(store_factory connect, lowering consent, findings& found, old_records& old)
      : connect_(std::move(connect)), consent_(consent), found_(found), old_(old) {}

  /// Says how the archive stood when the rows began to be read.
  void note_archive(const economy::archive_summary& at_start) { archive_commits_ = at_start.commits; }

  // Each reports what it has mended, and what it couldn't.
  void mend(std::span<account_replay>);
  void mend(std::span<const wrong_claim>);
  void mend(const imported_key_check::missing_keys&);
  template <class Table>
  void mend(std::span<const wrong_row<Table>>);
  /// It reads every transaction again, in one snapshot.
  void mend_stock(bool rows_are_lost);
  /// So does this. Without a mismatch, it is for totals that couldn't be checked.
  void mend_totals(const economy::fault& mismatch);

  /// Makes every engine load its accounts again, and records the audit.
  void finish();

 private:
  void try_to_mend(store&, std::span<account_replay>);
  void try_to_mend(store&, std::span<const wrong_claim>);
  template <class Table>
  void try_to_mend(store&, std::span<const wrong_row<Table>>);

  /// Inside a unit of work: keeps an archiver out, and throws `error` if one has been at work. A claim or an
  /// item that it has taken would come back.
  void lock_out_archivers(store&) const;

  /// Leaves the whole account as it is from now on, if it `would_lose` without consent. Says whether it is
  /// left.
  bool spares(const std::string& account, bool would_lose);

  store_factory connect_;
  lowering consent_;
  std::int64_t archive_commits_ = 0;
  std::set<std::string> spared_;
  findings& found_;
  old_records& old_;
};

}  // namespace bursar::books
