#pragma once

#include <string>
#include <vector>

#include "cli/csv.hpp"
#include "codec/line_faults.hpp"
#include "economy/catalog/catalog.hpp"

namespace bursar::cli {

struct payout_row {
  std::size_t line = 0;
  std::string account;
  /// See `payout_sheet::assets_of`. It is empty if the row gives nothing.
  std::string cells{};
  /// Why not even `--new-accounts` should make this account, or null.
  const char* suspicion = nullptr;
};

struct payout_sheet {
  /// In the order of their columns.
  std::vector<std::string> assets;
  /// One for each account.
  std::vector<payout_row> rows;
  /// Left out, since an earlier row says the same.
  std::size_t repeats = 0;
  /// Rows above the header that would be right below it.
  std::vector<payout_row> above_header;
  codec::line_faults faults;

  /// Without zeros. A row keeps its amounts as one short text, since a map would take forty times the file.
  [[nodiscard]] amounts assets_of(const payout_row&) const;
};

/// Reads CSV. Throws `error` if it has no header, or is past a bound.
payout_sheet read_sheet(std::string_view text, const economy::catalog&);

}  // namespace bursar::cli
