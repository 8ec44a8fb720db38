// Reads the rows that are selected, checks them as the audit would but for their draws, and works out their
// moves.
#pragma once

#include "books/archive/keeping.hpp"
#include "books/archive/move.hpp"
#include "books/archive/selection.hpp"
#include "books/audit/claims.hpp"
#include "books/audit/replay.hpp"
#include "persistence/totals/log_count.hpp"

namespace bursar::books {

struct archive_order {
  timestamp before{};
  /// The clock's time, for an order that reaches into the future.
  timestamp now{};
  bool keeps_keys = true;
  /// Of a commit, and of a file. Each commit sends some writes back, so few large ones cost players the
  /// least.
  std::size_t rows_in_a_move = 8192;
  std::size_t rows_in_a_file = 200'000;
};

struct archive_counts {
  std::int64_t rows = 0;
  std::int64_t accounts = 0;
  /// Of `rows`, those that the database keeps too.
  std::int64_t rows_kept = 0;
  std::int64_t rows_held_back = 0;
  /// Those that stay from their damage on, and the first of them.
  std::int64_t damaged_accounts = 0;
  std::string first_damaged{};
};

/// It only reads. An account's later moves build on its earlier ones, which needn't have been carried out.
class archive_packer {
 public:
  /// Takes each row of a move, and its entry unless it can't be decoded.
  using row_listener = std::function<void(const codec::row&, const economy::entry*)>;

  explicit archive_packer(const archive_order&);

  /// From a snapshot of its own. It may have no rows. Throws `error`.
  archive_move next(store&, const row_listener&);

  [[nodiscard]] bool is_done() const { return selection_.is_done(); }
  [[nodiscard]] archive_counts counts() const;

 private:
  struct packed_account {
    account_replay log;
    economy::checkpoint next;
    std::int64_t stored_parts = 0;
    /// The rows that this run has kept.
    std::set<economy::sequence_number> kept{};
    /// The row that accepts the damage before it, once that has been looked for.
    economy::sequence_number acceptance = 0;
  };

  /// An account's rows in one page, with their entries.
  struct stretch {
    packed_account account;
    std::span<const codec::row> rows{};
    std::vector<std::optional<economy::entry>> entries{};
    /// The last row that it answers for.
    economy::sequence_number passes = 0;
    bool reaches_new_rows = false;
  };

  std::vector<stretch> replay(store&, std::span<const row_range>, std::span<const codec::row>);
  bool may_archive(store&, stretch&);
  void add_stretch(store&, stretch&, const std::set<codec::position>& earlier_kept, archive_move&);
  bool stays(store&, const economy::entry&, const economy::checkpoint&, bool follows_a_kept_row);

  archive_order order_;
  archive_selection selection_;
  std::size_t page_rows_;
  old_records old_;
  claim_check claims_;
  receipt_finder receipts_;
  log_count totals_;
  /// The one that the last page left unfinished.
  std::optional<packed_account> open_;
  archive_counts counts_;
};

}  // namespace bursar::books
