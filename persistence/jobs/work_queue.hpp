// Which jobs an idle connection takes next.
#pragma once

#include <array>
#include <deque>

#include "persistence/jobs/worker.hpp"

namespace bursar::persistence {

/// So that no lane can stall the others, writes may use three quarters of the connections, large reads and
/// large writes a quarter each, and each other lane half.
enum class lane : std::uint8_t { loads, large_loads, writes, large_writes, retries };

struct assignment {
  persistence::lane lane;
  persistence::group group;
};

/// For one thread. Its length is bounded by the engine's pending requests.
class work_queue {
 public:
  /// A group stops growing at these sizes.
  static constexpr std::size_t max_group_rows = 1024;
  static constexpr std::size_t max_group_bytes = std::size_t{1} << 20;
  /// How long after a group of writes has started a smaller one may wait for it.
  static constexpr std::chrono::milliseconds patience{10};

  work_queue(std::size_t connections, std::chrono::milliseconds deadline, randomness random)
      : connections_(connections), deadline_(deadline), random_(std::move(random)) {}

  void push(job_ptr, instant now);

  /// All that has queued in the lane whose turn it is, up to a group. An idle lane never waits for more.
  /// But a commit costs the server as much as a dozen rows, so beside a running group of writes the next
  /// waits until it is as large, or its `patience` is over.
  ///
  /// A job that might reach its deadline before the group ends would roll all of it back. Such a job takes no
  /// room, and comes with its verdict.
  std::optional<assignment> take(instant now);

  /// Ends an assignment, and takes back its unfinished jobs.
  void finish(lane, report, instant now);

  /// When the next wait ends, if one is under way.
  [[nodiscard]] std::optional<instant> next_due(instant now) const;

  /// Loads and writes that wait for a connection.
  [[nodiscard]] std::size_t depth() const;

 private:
  struct line {
    std::deque<job_ptr> jobs;
    /// After an outage, one wait for the whole line spares the server a storm of connections.
    instant paused_until{};
    int outages = 0;
    /// What its groups have taken of late.
    instant::duration group_time{};
  };

  line& line_of(const job&);
  /// Until when the writes wait for company, if they do.
  [[nodiscard]] std::optional<instant> gathering_until() const;
  void expire_if_late(job&, instant now);
  std::optional<group> take_from(lane, instant now);

  std::size_t connections_;
  std::chrono::milliseconds deadline_;
  randomness random_;
  /// By lane.
  std::array<line, 4> lines_;
  std::multimap<instant, group> retries_;
  std::array<std::size_t, 5> running_{};
  std::size_t next_lane_ = 0;
  /// Of the last group of writes that was taken.
  std::size_t last_writes_ = 0;
  instant last_writes_at_{};
};

}  // namespace bursar::persistence
