// Files that list accounts.
#pragma once

#include <set>
#include <string>

namespace bursar::cli {

using account_list = std::set<std::string, std::less<>>;

/// An id on each line; CSV with an `account` column; or JSON lines, each with an `account`. Throws `error`,
/// also past 16 MiB.
account_list read_account_list(const std::string& path);

/// Adds a JSON line for each that the file lacks, and makes the file if need be. Throws `error`.
void add_to_account_list(const std::string& path, const account_list&);

}  // namespace bursar::cli
