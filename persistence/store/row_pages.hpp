// Reading `transactions` in bounded memory. A query counts rows, and clips the large ones. That tells their
// sizes, so a reader then fetches only as many whole as it has room for. Each call belongs in a unit of work.
#pragma once

#include "economy/request/limits.hpp"
#include "persistence/store/store.hpp"

namespace bursar::persistence {

/// A page ends with the row that takes it to this size.
inline constexpr std::size_t scanned_page_bytes = std::size_t{4} << 20U;
/// The same for a load, whose rows must fill the page of a result.
inline constexpr std::size_t loaded_page_bytes = economy::max_page_bytes * 8 / 7;

/// Reads again those that are clipped.
void make_whole(store&, std::span<codec::row* const>);

/// How many of the first rows make a page.
std::size_t rows_in_a_page(std::span<const codec::row>, std::size_t max_bytes = scanned_page_bytes);

/// Leaves only that page, with its rows whole. True if that dropped any.
bool cut_to_a_page(store&, std::vector<codec::row>&);

using row_visitor = std::function<void(codec::row&&)>;

/// Each gives the rows whole, and has only a page of them in memory at a time.
void for_each_whole(store&, std::vector<codec::row>, const row_visitor&);
/// Those that exist, in any order.
void for_each_row(store&, std::span<const codec::position>, const row_visitor&);

/// Takes a scan's pages. The server reads even what it clips, so the pager asks for twice the rows that
/// fitted last time.
class row_pager {
 public:
  struct page {
    std::vector<codec::row> rows;
    /// The query has no later row.
    bool is_last = false;
  };

  explicit row_pager(std::size_t max_rows = 4096)
      : max_rows_(max_rows), rows_(std::min<std::size_t>(max_rows, 64)) {}

  /// `read` takes a number, and returns up to so many of the next rows.
  page next(store&, const std::function<std::vector<codec::row>(std::size_t)>& read);
  /// Of all accounts, in key order.
  page next_after(store&, const codec::position&, const account_bound& end = {});

 private:
  std::size_t max_rows_;
  std::size_t rows_;
};

}  // namespace bursar::persistence
