// The totals, which move while a scan goes on. They have more rows than memory holds, so it compares digests,
// each a weighted sum over one day's totals of one span. It reads the days' totals before the log and after
// it, and judges only the days that stood still.
#pragma once

#include "books/store.hpp"
#include "persistence/archive/shares.hpp"
#include "persistence/totals/log_count.hpp"
#include "persistence/totals/recount.hpp"
#include "persistence/totals/stored.hpp"

namespace bursar::books {

class totals_check {
 public:
  /// Each reads a page, and is false once there is no more.
  bool read_before_log(store&);
  bool read_archived_share(store&);
  bool read_after_log(store&);

  void add(store&, const economy::entry&);

  /// Once all is read. It passes over the days up to a time, if entries of those were archived meanwhile.
  economy::fault mismatch(std::optional<timestamp> archived_meanwhile = {});
  /// After that: whether it passed over days that moved, or over all for a recount.
  [[nodiscard]] bool is_partial() const { return is_partial_; }

 private:
  using digests = std::map<std::pair<economy::time_span, economy::day_number>, absl::uint128>;

  /// The digests of some spans of every book.
  struct scan {
    totals_scan rest;
    digests found{};

    bool read_page(store&);
  };

  static constexpr std::array only_days{economy::time_span::day};

  void digest_counted();

  scan before_{totals_scan{only_days}};
  scan stored_{totals_scan{}};
  scan after_{totals_scan{only_days}};
  archived_totals_scan archived_;
  log_count counted_;
  digests of_log_;
  /// A recount in between leaves nothing to compare.
  std::optional<recount> at_start_;
  recount at_end_;
  bool is_partial_ = false;
};

}  // namespace bursar::books
