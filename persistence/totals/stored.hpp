// The totals as a database has them: those in `economy_totals`, plus those that are still in `outbox`.
#pragma once

#include "persistence/store/store.hpp"

namespace bursar::persistence {

/// Only `between_sortings`. A total that comes to nothing loses its row.
void add_to_totals(store&, const economy::total_map&);

/// Lives inside one snapshot.
class totals_reader {
 public:
  using visitor = std::function<void(const economy::total_key&, const economy::total&)>;

  explicit totals_reader(store&);

  /// Visits a page of those past `after`, in key order. Returns where the next page starts, if there is one.
  std::optional<economy::total_key> visit_page(const total_range&,
                                               const std::optional<economy::total_key>& after,
                                               const visitor&) const;

  void visit(const total_range&, const visitor&) const;

  /// Visits few totals that add up to all of a book before a day.
  void visit_before(std::string_view book, economy::day_number, const std::string& asset,
                    const visitor&) const;

 private:
  store& db_;
  economy::total_map unsorted_;
};

/// Goes through some spans of every book. Its pages may be from different snapshots.
class totals_scan {
 public:
  explicit totals_scan(std::span<const economy::time_span> spans = economy::time_spans) : spans_(spans) {}

  /// False once there is no more.
  bool visit_page(const totals_reader&, const totals_reader::visitor&);

 private:
  std::span<const economy::time_span> spans_;
  /// Counts through the books' spans.
  std::size_t part_ = 0;
  std::optional<economy::total_key> after_;
};

}  // namespace bursar::persistence
