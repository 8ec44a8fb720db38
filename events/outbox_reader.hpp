#pragma once

#include "metrics/log.hpp"
#include "persistence/store/store.hpp"

namespace bursar::events {

/// Turns rows of `outbox` into events. It changes nothing.
class outbox_reader {
 public:
  /// In one page.
  static constexpr std::size_t max_events = 2000;

  struct page {
    /// Of the rows, in order. Empty if there are none.
    std::vector<std::int64_t> ids;
    std::vector<event> events;
  };

  explicit outbox_reader(metrics::log& log) : log_(log) {}

  /// In a unit of work of its own. Of the rows in `passed_over` it gives only the ids. Throws `error`.
  page read_after(persistence::store&, std::int64_t id, const std::set<std::int64_t>& passed_over = {});

 private:
  metrics::log& log_;
  /// About as many rows as made up `max_events` last time.
  std::size_t rows_to_read_ = max_events;
};

}  // namespace bursar::events
