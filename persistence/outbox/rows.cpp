#include "persistence/outbox/rows.hpp"

#include "codec/totals.hpp"

namespace bursar::persistence {

std::vector<outbox_row> to_outbox(list_of<codec::row> events, const economy::total_map& hours) {
  std::vector<outbox_row> rows;
  for (auto rest = events; !rest.empty();) {
    const auto count = std::min(rest.size(), max_events_per_outbox_row);
    rows.push_back({0, static_cast<std::int64_t>(count), codec::encode(rest.first(count))});
    rest = rest.subspan(count);
  }
  for (std::size_t index = 0; auto& run : codec::encode_hours(hours, max_totals_per_outbox_row)) {
    if (index == rows.size()) rows.push_back({.positions = codec::encode(list_of<codec::row>{})});
    rows[index++].totals = std::move(run);
  }
  return rows;
}

void add_totals_of(const outbox_row& row, economy::total_map& hours) try {
  for (const auto& [key, sum] : codec::decode_hours(row.totals)) hours[key] += sum;
} catch (const codec::decode_error&) {
  return;
}

}  // namespace bursar::persistence
