#include "persistence/jobs/write_behind.hpp"

#include "codec/recent_balances.hpp"

namespace bursar::persistence {
namespace {

/// The list with the changed values. It has `save` take what doesn't fit.
std::string next_list(std::string_view recent, const auto& changed, std::size_t max_bytes, const auto& decode,
                      const auto& save) {
  std::string list{recent};
  const auto lists_all_changes = [&] {
    return std::ranges::all_of(changed, [&](const auto& each) {
      codec::set_recent(list, each.first, each.second);
      return list.size() <= max_bytes;
    });
  };
  if (lists_all_changes()) return list;
  for (const auto& [asset, value] : decode(recent)) {
    if (!changed.contains(asset)) save(asset, value);
  }
  list.clear();
  if (lists_all_changes()) return list;
  for (const auto& [asset, value] : changed) save(asset, value);
  return "";
}

}  // namespace

mark_row to_mark_row(const std::string& account, const std::string& asset,
                     const economy::marks::made& count) {
  return {account, economy::id_of<economy::marks::made>(asset), codec::encode(economy::mark{count})};
}

void add_account(change_set& changes, const economy::account_view& account, std::string_view recent_balances,
                 std::string_view recent_made, std::size_t max_bytes) {
  const auto& id = account.id();
  const auto& next = account.changes();
  codec::recent_made counts;
  for (const auto& [name, mark] : next.marks) {
    if (const auto* count = mark ? std::get_if<economy::marks::made>(&*mark) : nullptr) {
      counts.emplace(name.name, *count);
    } else {
      mark ? changes.put(mark_row{id, name, codec::encode(*mark)}) : changes.erase(mark_row{id, name});
    }
  }
  const auto save_balance = [&](const auto& asset, amount units) {
    changes.put(balance_row{id, asset, units});
  };
  const auto save_count = [&](const auto& asset, const auto& count) {
    changes.put(to_mark_row(id, asset, count));
  };
  changes.accounts.push_back(
      {account.basis(),
       {id, next.head, next.version, next.time,
        next_list(recent_balances, next.balances, max_bytes, codec::decode_recent, save_balance),
        next_list(recent_made, counts, max_bytes, codec::decode_recent_made, save_count)},
       !counts.empty()});
}

}  // namespace bursar::persistence
