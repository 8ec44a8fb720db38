// `accounts`, `saved_balances`, `account_state` and `paid_lots`, whose rows each belong to one account.
#pragma once

#include "books/audit/replay.hpp"

namespace bursar::books {

/// What those tables have of one account, in key order.
struct account_tables {
  account_row row;
  std::vector<balance_row> balances{};
  std::vector<mark_row> marks{};
  std::vector<lot_row> lots{};
};

/// A row that isn't as the account's transactions left it.
struct difference {
  std::string fault;
  /// Whether the transactions can be trusted about it.
  bool can_be_mended = false;
  /// As it should be, and as it is. A mark that is absent has no value, and such a lot no units.
  std::variant<account_row, balance_row, mark_row, lot_row> due, found;
};

std::vector<difference> compare(const account_replay&, const account_tables&);

/// Whether mending them would give up rows that are lost, or leave the account with less, or with a debt that
/// a lost row may have repaid.
bool lowers(std::span<const difference> of_one_account);

/// Adds what is due, where that can be trusted. The account's row then gets a new nonce, which sends back
/// each write that was decided on the tables as they were.
void add_due(change_set&, const account_tables& stored, std::span<const difference> of_one_account);

/// Under the account's lock: moves its recent balances to `saved_balances`. Throws `error` if they can't be
/// read.
void save_recent(store&, account_row);

/// Reads the tables an account at a time, from `first` on.
class account_scan {
 public:
  account_scan(store&, const std::string& first, account_bound end, std::size_t page_rows);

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
  cursor<account_row> accounts_;
  cursor<balance_row> balances_;
  cursor<mark_row> marks_;
  cursor<lot_row> lots_;
};

}  // namespace bursar::books
