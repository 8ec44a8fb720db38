#include "books/audit/imported_keys.hpp"

#include <fmt/format.h>

#include "persistence/archive/keys.hpp"

namespace bursar::books {

void imported_key_check::add(const economy::entry& entry) {
  for (auto& row : imported_keys_of(entry)) by_account_[entry.account].push_back(std::move(row));
}

std::vector<imported_key_check::missing_keys> imported_key_check::check_added(store& db) {
  std::vector<std::string> names;
  for (const auto& [account, rows] : by_account_)
    std::ranges::transform(rows, std::back_inserter(names), &archived_key_row::name);
  std::set<std::string> stored;
  for (auto& row : db.read(query::by_key<archived_key_row>{names})) stored.insert(std::move(row.name));
  std::vector<missing_keys> found;
  for (auto& [account, rows] : std::exchange(by_account_, {})) {
    std::erase_if(rows, [&](const archived_key_row& row) { return stored.contains(row.name); });
    if (rows.empty()) continue;
    auto mismatch = of_account(
        account, fmt::format("`archived_keys` lacks {} of the keys that it was imported with", rows.size()));
    found.push_back({std::move(mismatch), std::move(rows)});
  }
  return found;
}

}  // namespace bursar::books
