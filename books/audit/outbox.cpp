#include "books/audit/outbox.hpp"

#include <fmt/format.h>

namespace bursar::books {

void outbox_check::note_head(const std::string& account, economy::sequence_number last) {
  if (heads_.size() < max_heads) heads_[std::hash<std::string>{}(account)] = last;
}

bool outbox_check::check_next_page(store& db, findings& found, suspects& doubted) {
  const auto page = db.read(query::events{consumer_, scanned_to_, page_rows});
  const auto report = [&](std::int64_t id, std::string_view fault) {
    found.add(fmt::format("{} row {}: {}", consumer_.empty() ? "outbox" : "event_queues", id, fault));
  };
  std::vector<std::pair<std::int64_t, codec::position>> unseen;
  for (const auto& row : page) {
    scanned_to_ = row.id;
    try {
      auto events = codec::decode_positions(row.positions);
      if (std::ssize(events) != row.events)
        report(row.id, fmt::format("counts {} events, but has {}", row.events, events.size()));
      for (auto& event : events) {
        const auto* last = economy::find(heads_, std::hash<std::string>{}(event.account));
        if (last == nullptr || event.sequence < 1 || event.sequence > *last)
          unseen.emplace_back(row.id, std::move(event));
      }
    } catch (const codec::decode_error& cause) {
      report(row.id, fmt::format("can't be decoded: {}", cause.what()));
    }
  }
  std::vector<codec::position> places;
  places.reserve(unseen.size());
  for (const auto& [id, event] : unseen) places.push_back(event);
  const auto stored = db.read(query::versions{places});
  for (const auto& [id, event] : unseen) {
    if (stored.contains(event)) continue;
    doubted.add(event);
    report(id, fmt::format("has an event for row {} of account {}, which is missing", event.sequence,
                           economy::in_quotes(event.account)));
  }
  if (page.size() == page_rows) return true;
  const auto consumers = db.read(query::consumers{});
  const auto next = consumers.upper_bound(consumer_);
  if (next == consumers.end()) return false;
  consumer_ = *next;
  scanned_to_ = 0;
  return true;
}

}  // namespace bursar::books
