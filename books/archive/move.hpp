// One commit of an archiver: rows that a durable file has leave the database, and what stands for them comes.
#pragma once

#include "persistence/archive/state.hpp"

namespace bursar::books {

using namespace persistence;

struct account_move {
  std::string account;
  /// Its archive's end before, and after.
  economy::sequence_number from = 0;
  economy::archive_end to{};
  /// Its last row, which shows that the database hasn't gone back since they were read.
  std::string last_transaction{};
};

struct archive_move {
  std::vector<account_move> accounts{};
  /// All that needs no read: the rows and the claims that go, the keys, the checkpoints and the totals.
  change_set changes{.others = {change::delete_rows{}}};
  /// Each of one step.
  std::vector<economy::item_checkpoint> item_steps{};
  stock_counts sales{};
  std::int64_t rows = 0;
  /// Their share of the file's.
  std::int64_t digest = 0;
  /// About the memory that it takes.
  std::size_t bytes = 0;

  std::vector<row_range>& deleted_rows() {
    return std::get<change::delete_rows>(changes.others.front()).ranges;
  }
};

/// Inside the unit of work of `archive_custody::commit`. Throws `error` if an account isn't as it was read.
void carry_out(store&, const archive_move&, economy::archive_summary&);

}  // namespace bursar::books
