// An import opens an account with one `move_in` for each part. Until the last, the account can't be used.
#pragma once

#include "economy/catalog/catalog.hpp"
#include "economy/log/records.hpp"

namespace bursar::economy {

/// What one entry brings.
struct arrival {
  /// See `marks::imported`.
  std::int64_t id = 0;
  /// From 0.
  std::int64_t number = 0;
  std::int64_t parts = 0;
  bool account_has_keys = false;
  /// A receipt that another account has stays with that one. Otherwise it refuses the import.
  bool shares_receipts = false;

  /// In the first. See `portable::account`.
  std::string move_out{};
  /// In the first: those of all the parts, so that its dry run tests the whole account.
  std::vector<std::string> sources{};
  /// With a time of `timestamp::min()` for that of the import.
  std::vector<mark_record> marks{};
  portable::goods goods{};
  amounts debts{};
  std::vector<portable::key> keys{};
  /// The goods are in this hold. Only its terms count.
  std::optional<portable::hold> hold{};
  std::optional<carried_record> receipt{};
};

struct import_terms {
  /// The `digest_of` the account as it was given, with its new name.
  std::int64_t id = 0;
  timestamp now{};
  bool shares_receipts = false;
  /// See `families_of`.
  std::vector<std::string> merged{};
};

/// From each merged account of a file with its `into`: for each successor, all that lead to it. They come
/// from the lines themselves, so no account claims one whose line has been deleted.
std::map<std::string, std::vector<std::string>> families_of(const std::map<std::string, std::string>& merges);

struct opening_plan {
  /// In order. Each is safe to send again.
  std::vector<request> parts{};
  /// Each old id with its new one.
  std::map<std::string, std::string> items{};
};

/// For an account that has no `account_fault`.
opening_plan plan_opening(portable::account, const import_terms&, const catalog&);

}  // namespace bursar::economy
