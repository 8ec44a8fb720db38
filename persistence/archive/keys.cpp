#include "persistence/archive/keys.hpp"

#include "codec/archived_keys.hpp"
#include "economy/moves/forms.hpp"

namespace bursar::persistence {

later<archived_key_map> ask_archived_keys(store& db, std::vector<account_key> keys) {
  if (keys.empty()) return {};
  std::vector<std::string> names;
  names.reserve(keys.size());
  for (const auto& [account, key] : keys) names.push_back(codec::archived_key_name(account, key));
  auto asked = db.ask(query::by_key<archived_key_row>{names});
  return later<archived_key_map>{
      [asked = std::move(asked), keys = std::move(keys), names = std::move(names)]() mutable {
        std::map<std::string, economy::archived_key> by_name;
        for (auto& row : asked.get()) by_name[row.name] = std::move(row.first);
        archived_key_map found;
        for (std::size_t index = 0; index < keys.size() && !by_name.empty(); ++index) {
          if (const auto* first = economy::find(by_name, names[index])) found[keys[index]] = *first;
        }
        return found;
      }};
}

std::vector<archived_key_row> imported_keys_of(const economy::entry& stored) {
  std::vector<archived_key_row> rows;
  stored.for_each<economy::keys_record>([&](const economy::keys_record& brought) {
    for (const auto& each : brought.keys) {
      rows.push_back({codec::archived_key_name(stored.account, codec::stored_key(economy::unique_key(each))),
                      economy::to_archived(each)});
    }
  });
  return rows;
}

}  // namespace bursar::persistence
