#pragma once

#include "persistence/environment.hpp"
#include "persistence/jobs/jobs.hpp"

namespace bursar::persistence {

/// Lets only so much heavy work be under way at once. That bounds its memory, and how long it keeps light
/// requests from the actors' threads and the database. A round that waits here takes neither. For one thread.
class heavy_line {
 public:
  /// For medium work: about two commits' worth.
  static constexpr std::size_t max_work = 2048;
  /// One can be decided while another is written.
  static constexpr std::size_t max_large_rounds = 2;

  explicit heavy_line(std::chrono::milliseconds deadline) : time_to_finish_(deadline * 2 / 5) {}

  /// Its task is a `share_request`.
  void push(job_ptr);
  void give_back(economy::work_share);

  /// The next job that has its share, and so is `done`, or that is `expired` since it has too little time
  /// left.
  job_ptr take(instant now);
  [[nodiscard]] std::optional<instant> next_due() const;

 private:
  struct line {
    /// By when they must start.
    std::multimap<instant, job_ptr> waiting;
    std::size_t under_way = 0;
  };

  line& line_of(economy::work_share);

  instant::duration time_to_finish_;
  std::array<line, 2> lines_;
};

}  // namespace bursar::persistence
