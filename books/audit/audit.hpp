// Checks every table against the transactions, and those against each other.
#pragma once

#include "books/audit/draws.hpp"
#include "books/audit/outbox.hpp"
#include "books/audit/repair.hpp"
#include "books/audit/totals.hpp"

namespace bursar::books {

/// Reads a page at a time, each from a snapshot of its own, and takes no lock. An account's tables are read
/// in the same snapshot as its last row, so writes in between raise no alarm.
class audit {
 public:
  static constexpr std::size_t default_page_rows = 4096;

  explicit audit(findings::listener on_mismatch, std::string draw_key = {},
                 std::size_t page_rows = default_page_rows)
      : found_(std::move(on_mismatch)),
        page_rows_(page_rows),
        pager_(page_rows),
        draws_(std::move(draw_key)) {}
  audit(const audit&) = delete;
  audit& operator=(const audit&) = delete;
  ~audit() = default;

  /// Before the first step: has it mend what it can. If there is anything to mend, it reads everything twice.
  void repair_through(store_factory connect, lowering);

  /// Checks the next page. False once there is no more. If it throws `store_error`, the audit is void.
  bool step(store&);

  [[nodiscard]] std::int64_t rows() const { return dry_run_ ? dry_run_->rows_ : rows_; }
  [[nodiscard]] std::int64_t accounts() const { return accounts_; }
  [[nodiscard]] const findings& found() const { return found_; }

 private:
  enum class stage {
    first_totals,
    archived_totals,
    transactions,
    totals,
    draws,
    claims,
    outbox,
    archived_items,
    items,
    holds,
    catalogs
  };

  bool step_dry_run(store&);

  // Each is false once its table is done.
  bool read_archived_shares(store&);
  bool check_transactions(store&);
  bool check_archived_items(store&);
  bool check_draws(store&);
  bool check_claims(store&);
  template <class Table>
  bool check_strays(store&, row_check<Table>&);
  bool check_catalogs(store&);

  /// The open account may have been archived since the last page.
  void follow_archiver(store&);
  void end_of_log(store&);
  void add_row(store&, const codec::row&, std::vector<economy::entry>& linked);
  template <class Table>
  void check_rows_due(store&, row_check<Table>&);
  /// Has those mended that can be, and returns the rest.
  template <class Table>
  std::vector<wrong_row<Table>> mend_trusted(std::vector<wrong_row<Table>>);
  template <class Table>
  void report(std::vector<wrong_row<Table>>);
  account_replay& open_account(const std::string& id);
  void close_accounts(store&, const std::string& first, const account_bound& end);
  void report(std::span<const wrong_claim>);
  void finish();

  findings found_;
  std::size_t page_rows_;
  row_pager pager_;
  stage stage_ = stage::first_totals;
  /// The accounts of this page, in order. Only the last is left between pages.
  std::vector<account_replay> open_;
  /// As the archive's shares began to be read, and at the last page of the log.
  std::optional<economy::archive_summary> archive_at_start_;
  economy::archive_summary archive_;
  std::int64_t sequences_archived_ = 0;
  std::string next_archived_item_;
  old_records old_;
  draw_check draws_;
  claim_check claims_;
  imported_key_check imported_keys_;
  row_check<item_table> items_;
  row_check<hold_table> holds_;
  sales_count stock_;
  std::vector<wrong_stock> wrong_stock_;
  outbox_check outbox_;
  totals_check totals_;
  /// Some account's rows are damaged or lost, and can't show what the totals should be.
  bool has_damage_ = false;
  std::int64_t newest_catalog_used_ = 0;
  /// The oldest that has been checked.
  std::int64_t catalog_version_ = past_every_version;
  suspects suspects_;
  /// Goes through everything before a repair does, since an account's suspect rows may show only in a later
  /// one.
  std::unique_ptr<audit> dry_run_;
  std::optional<repair> repair_;
  std::int64_t rows_ = 0;
  std::int64_t accounts_ = 0;
};

}  // namespace bursar::books
