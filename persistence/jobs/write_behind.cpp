#include "persistence/jobs/write_behind.hpp"

#include "codec/recent_balances.hpp"

namespace bursar::persistence {

void add_account(change_set& changes, const economy::account_view& account, std::string_view recent,
                 std::size_t max_bytes) {
  const auto& next = account.changes();
  std::string list{recent};
  const auto lists_all_changes = [&] {
    return std::ranges::all_of(next.balances, [&](const auto& each) {
      codec::set_recent(list, each.first, each.second);
      return list.size() <= max_bytes;
    });
  };
  if (!lists_all_changes()) {
    for (const auto& [asset, units] : codec::decode_recent(recent)) {
      if (!next.balances.contains(asset)) changes.put(balance_row{account.id(), asset, units});
    }
    list.clear();
    if (!lists_all_changes()) {
      for (const auto& [asset, units] : next.balances) changes.put(balance_row{account.id(), asset, units});
      list.clear();
    }
  }
  changes.accounts.push_back(
      {account.basis(), {account.id(), next.head, next.version, next.time, std::move(list)}});
}

}  // namespace bursar::persistence
