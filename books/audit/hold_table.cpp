#include "books/audit/hold_table.hpp"

#include <fmt/format.h>

namespace bursar::books {

void hold_table::add_due(const economy::entry& entry, std::map<key, due_row<hold_table>>& due) {
  if (const auto listed = entry.listing())
    due[listed->at] = {listed, hold_end_claim(listed->at), {listed->at}};
  entry.for_each<economy::hold_end_record>([&](const economy::hold_end_record& end) {
    due[{entry.account, end.opened}] = {.witnesses = {{entry.account, entry.sequence}}};
  });
}

economy::fault hold_table::fault_of(const due_row<hold_table>& due, const std::optional<row>& found) {
  if (found == due.row) return std::nullopt;
  const auto last = due.witnesses.front().sequence;
  if (!due.row) return fmt::format("lists a hold that row {} ended", last);
  return fmt::format("{} the hold that row {} opened", found ? "differs from" : "doesn't list", last);
}

std::vector<wrong_row<hold_table>> hold_table::strays_among(store& db, std::span<const row> rows) {
  std::vector<key> places;
  std::ranges::transform(rows, std::back_inserter(places), &row::at);
  std::set<key> opened;
  for (const auto& stored : db.read(query::rows{places})) {
    try {
      if (codec::decode(stored).listing()) opened.insert({stored.account, stored.sequence});
    } catch (const codec::decode_error&) {
      continue;
    }
  }
  std::vector<wrong_row<hold_table>> strays;
  for (const auto& each : rows) {
    if (opened.contains(each.at)) continue;
    strays.push_back({each.at,
                      {.witnesses = {each.at}},
                      each,
                      fmt::format("lists a hold that row {} didn't open", each.at.sequence)});
  }
  return strays;
}

}  // namespace bursar::books
