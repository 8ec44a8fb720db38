// `balances`, `account_state` and `paid_lots`, whose rows each belong to one account.
#pragma once

#include "books/audit/replay.hpp"

namespace bursar::books {

/// What those tables have of one account, in key order.
struct account_tables {
  std::vector<balance_row> balances{};
  std::vector<mark_row> marks{};
  std::vector<lot_row> lots{};
  /// The balances that its last row carries, over those of the table.
  std::string unsaved{};
};

/// A row that isn't as the account's transactions left it.
struct difference {
  std::string fault;
  /// Whether the transactions can be trusted about it.
  bool can_be_mended = false;
  /// As it should be, and as it is. A mark that is absent has no value, and such a lot no units.
  std::variant<balance_row, unsaved_edit, mark_row, lot_row> due, found;
};

std::vector<difference> compare(const account_replay&, const account_tables&);

/// Whether mending them would leave the account with less, or with a debt that a lost row may have repaid.
bool lowers(std::span<const difference> of_one_account);

/// Writes what is due, where that can be trusted.
void write_due(store&, std::span<const difference>);

/// Under the account's lock: moves what its last row carries to the table. Throws `error` if that can't be
/// read.
void save_carried(store&, const account_replay&);

/// Reads the tables an account at a time, from `first` on.
class account_scan {
 public:
  account_scan(store& db, const std::string& first, account_bound end, std::size_t page_rows)
      : db_(db),
        end_(std::move(end)),
        page_rows_(page_rows),
        balances_{{first, "", 0}},
        marks_{{first, {}, ""}},
        lots_{{{first, ""}}} {}

  /// The first account that has rows left.
  std::optional<std::string> next_account();

  /// No account before it may have rows left.
  account_tables take(const std::string& account);

 private:
  template <class Row>
  struct cursor {
    Row after;
    std::vector<Row> page{};
    std::size_t next = 0;
    bool has_more_pages = true;
  };

  template <class Row>
  Row* peek(cursor<Row>&);

  store& db_;
  account_bound end_;
  std::size_t page_rows_;
  cursor<balance_row> balances_;
  cursor<mark_row> marks_;
  cursor<lot_row> lots_;
};

}  // namespace bursar::books
