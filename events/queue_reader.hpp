#pragma once

#include <unordered_set>

#include "metrics/log.hpp"
#include "persistence/store/store.hpp"

namespace bursar::events {

/// Turns the rows of a consumer's queue into events. It changes nothing.
class queue_reader {
 public:
  /// In one page, which also ends at `scanned_page_bytes`.
  static constexpr std::size_t max_events = 2000;

  struct page {
    /// Of the rows, in order. Empty if there are none, or if the first has events left after this page.
    std::vector<std::int64_t> ids;
    std::vector<event> events;
    /// The ids of those rows' events that were left out because they had been given.
    std::vector<std::string> given;

    [[nodiscard]] bool is_empty() const { return ids.empty() && events.empty(); }
  };

  queue_reader(std::string consumer, metrics::log& log) : consumer_(std::move(consumer)), log_(log) {}

  /// In a unit of work of its own. It leaves out the events that were `given`. Throws `error`, also if there
  /// is no such consumer.
  page read_after(persistence::store&, std::int64_t id, const std::unordered_set<std::string>& given);

 private:
  std::string consumer_;
  metrics::log& log_;
  /// About as many rows as made a page last time.
  std::size_t rows_to_read_ = 8;
};

}  // namespace bursar::events
