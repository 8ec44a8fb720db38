#include "books/moves/logs.hpp"

#include <fmt/format.h>

#include "books/archive/reading.hpp"
#include "codec/account_line.hpp"
#include "codec/archive_line.hpp"
#include "codec/archived_keys.hpp"
#include "economy/moves/exported.hpp"
#include "economy/moves/forms.hpp"

namespace bursar::books {
namespace {

using state_map = std::map<std::string, economy::account_state>;

class log_reading {
 public:
  log_reading(const state_map& states, const log_order& order) : states_(states), order_(order) {}

  void read_archive(store& db) {
    std::set<std::string> archived;
    for (const auto& [id, state] : states_) {
      if (state.archived.sequence != 0) archived.insert(id);
    }
    if (archived.empty()) return;
    const auto& folder = require_archive(
        order_.folder,
        fmt::format("some of the keys and the history of account {}", economy::in_quotes(*archived.begin())));
    const auto is_wanted = [&](std::string_view line) {
      return archived.contains(codec::place_of_archive_line(line).account);
    };
    for (const auto& file : files_of_accounts(db, archived))
      for_each_archived_row(folder, file, is_wanted,
                            [&](const codec::row& row) { add(row, file.keeps_keys); });
  }

  void read_database(store& db) {
    constexpr economy::sequence_number rows_at_once = 4096;
    std::vector<row_range> ranges;
    auto room = rows_at_once;
    const auto read_ranges = [&] {
      for_each_whole(db, db.read(query::row_ranges{ranges}),
                     [this](const codec::row& row) { add(row, true); });
      ranges.clear();
      room = rows_at_once;
    };
    for (const auto& [id, state] : states_) {
      for (auto after = state.archived.sequence; after < state.head.sequence;) {
        const auto count = std::min(room, state.head.sequence - after);
        ranges.push_back({id, after, after + count});
        after += count;
        if ((room -= count) == 0) read_ranges();
      }
    }
    read_ranges();
  }

  std::map<std::string, log_summary> finish() && { return std::move(logs_); }

 private:
  void add(const codec::row& row, bool keeps_key) {
    auto& log = logs_[row.account];
    const auto* closed =
        economy::find(states_.at(row.account).marks, economy::id_of<economy::marks::closed>());
    const bool is_late =
        closed != nullptr && row.sequence > std::get<economy::marks::closed>(*closed).sequence;
    const bool has_key = keeps_key && !is_late && !row.key.empty();
    const auto stored = readable_entry(row);
    // The audit names such a row, and an operator may have accepted it.
    if (!stored && row.op != economy::op_traits<move_out>::summary.name) {
      if (has_key)
        log.keys.push_back(row.source.empty() ? economy::portable::key{row.key}
                                              : economy::portable::key{"", row.reward, row.source});
      return;
    }
    const auto& each = stored ? *stored : decode_for_report(row);
    if (has_key) log.keys.push_back(economy::to_portable(*each.request, codec::archived_key_of(each)));
    each.for_each<economy::keys_record>(
        [&](const auto& brought) { std::ranges::copy(brought.keys, std::back_inserter(log.keys)); });
    if (economy::bears_on_a_receipt(each, order_.terms))
      log.sources.emplace_back(economy::deal_names_of(*each.request).source);
    if (economy::is_any_of<move_out>(*each.request)) economy::add_departed(each, log.departed);
    if (order_.max_history_bytes == 0 || each.kind() == economy::entry_kind::batch) return;
    log.history.append(log.history.empty() ? "" : ",").append(codec::to_json(economy::to_transaction(each)));
    if (log.history.size() > order_.max_history_bytes) {
      throw error{
          fmt::format("the history of account {} is past {} MiB: read it in pages, with `bursar history`",
                      economy::in_quotes(row.account), order_.max_history_bytes >> 20U)};
    }
  }

  const state_map& states_;
  const log_order& order_;
  std::map<std::string, log_summary> logs_;
};

}  // namespace

std::map<std::string, log_summary> read_logs(store& db, const state_map& states, const log_order& order) {
  log_reading logs{states, order};
  logs.read_archive(db);
  logs.read_database(db);
  return std::move(logs).finish();
}

}  // namespace bursar::books
