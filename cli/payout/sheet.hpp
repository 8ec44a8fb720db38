#pragma once

#include <string>
#include <vector>

#include "economy/catalog/catalog.hpp"

namespace bursar::cli {

/// What is wrong with a file. It keeps the first few lines' faults, and counts the rest.
class sheet_faults {
 public:
  void add(std::size_t line, std::string fault);
  [[nodiscard]] std::size_t count() const { return count_; }
  /// Each as "FILE:LINE: fault", in order.
  [[nodiscard]] std::vector<std::string> listed(std::string_view file) const;

 private:
  std::multimap<std::size_t, std::string> first_;
  std::size_t count_ = 0;
};

struct payout_row {
  std::size_t line = 0;
  std::string account;
  /// Without zeros, so it may be empty.
  amounts assets{};
  /// Why not even `--new-accounts` should make this account.
  economy::fault suspicion{};
};

struct payout_sheet {
  /// One for each account.
  std::vector<payout_row> rows;
  /// Left out, since an earlier row says the same.
  std::size_t repeats = 0;
  /// Rows above the header that would be right below it.
  std::vector<payout_row> above_header;
  sheet_faults faults;
};

inline constexpr std::size_t max_sheet_bytes = std::size_t{64} << 20U;

/// Reads CSV. Throws `error` if it has no header, or is past a bound.
payout_sheet read_sheet(std::string_view text, const economy::catalog&);

}  // namespace bursar::cli
