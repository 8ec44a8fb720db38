#include "events/queue_watch.hpp"

#include "persistence/outbox/sorting.hpp"

namespace bursar::events {

std::optional<std::vector<event>> queue_watch::next(persistence::store& db) {
  const bool has_unsorted = persistence::sort_outbox(db);
  auto page = reader_.read_after(db, cursor_, given_in_part_);
  if (page.is_empty() && !has_unsorted) return std::nullopt;
  if (page.ids.empty()) {
    for (const auto& each : page.events) given_in_part_.insert(each.id);
  } else {
    given_in_part_.clear();
    cursor_ = page.ids.back();
  }
  return std::move(page.events);
}

}  // namespace bursar::events
