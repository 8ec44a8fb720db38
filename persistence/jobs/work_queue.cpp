#include "persistence/jobs/work_queue.hpp"

namespace bursar::persistence {
namespace {

using namespace std::chrono_literals;

struct size {
  std::size_t rows = 0;
  std::size_t bytes = 0;
};

std::size_t items_asked(const job& work) {
  const auto* read = std::get_if<load>(&work.request.task);
  return read != nullptr ? read->questions.items.size() : 0;
}

void add(size& total, const job& work) {
  if (const auto* write = std::get_if<submission>(&work.request.task)) {
    total.rows += std::max({write->changes.rows.size(), write->changes.of<item_row>().put.size(),
                            write->changes.accounts.size()});
    for (const auto& row : write->changes.rows) total.bytes += row.bytes();
  } else {
    total.rows += std::max({work.request.accounts.size(), work.request.weight, items_asked(work)});
  }
}

lane lane_of(const job& work) {
  if (std::holds_alternative<submission>(work.request.task))
    return work.request.is_large ? lane::large_writes : lane::writes;
  return work.request.is_large || work.request.weight > work.request.gates.size() ? lane::large_loads
                                                                                  : lane::loads;
}

std::size_t share_of(lane asking, std::size_t connections) {
  const auto quarter = std::max<std::size_t>(connections / 4, 1);
  if (asking == lane::large_loads || asking == lane::large_writes) return quarter;
  return asking == lane::writes ? connections - quarter : connections / 2;
}

}  // namespace

work_queue::line& work_queue::line_of(const job& work) {
  return lines_.at(static_cast<std::size_t>(lane_of(work)));
}

void work_queue::push(job_ptr work, instant now) {
  if (work->request.expects_lock) {
    retries_.emplace(now, group{{std::move(work)}});
  } else {
    line_of(*work).jobs.push_back(std::move(work));
  }
}

std::optional<assignment> work_queue::take(instant now) {
  for (std::size_t tried = 0; tried < running_.size(); ++tried) {
    const auto index = next_lane_++ % running_.size();
    const auto tried_lane = static_cast<lane>(index);
    if (running_.at(index) >= share_of(tried_lane, connections_)) continue;
    if (auto taken = take_from(tried_lane, now)) {
      ++running_.at(index);
      return assignment{tried_lane, std::move(*taken)};
    }
  }
  return std::nullopt;
}

std::optional<instant> work_queue::gathering_until() const {
  constexpr auto writes = static_cast<std::size_t>(lane::writes);
  const auto waiting = lines_[writes].jobs.size();
  if (running_[writes] == 0 || waiting == 0 || waiting >= last_writes_) return std::nullopt;
  return last_writes_at_ + patience;
}

void work_queue::expire_if_late(job& work, instant now) {
  const auto needed = std::min<instant::duration>(2 * line_of(work).group_time, deadline_ / 4);
  if (work.request.due < now + needed || std::ranges::any_of(work.request.gates, &gate::is_closed)) {
    work.verdict = verdicts::expired{};
  }
}

std::optional<group> work_queue::take_from(lane source, instant now) {
  if (source == lane::retries) {
    if (retries_.empty() || retries_.begin()->first > now) return std::nullopt;
    auto again = std::move(retries_.extract(retries_.begin()).mapped());
    for (const auto& work : again.jobs) {
      if (!again.in_doubt_since) expire_if_late(*work, now);
    }
    return again;
  }
  auto& waiting = lines_.at(static_cast<std::size_t>(source));
  if (waiting.jobs.empty() || waiting.paused_until > now) return std::nullopt;
  if (source == lane::writes && gathering_until() > now) return std::nullopt;
  group taken;
  for (size total; !waiting.jobs.empty() && total.rows < max_group_rows && total.bytes < max_group_bytes;) {
    auto& next = *waiting.jobs.front();
    expire_if_late(next, now);
    if (!next.verdict) add(total, next);
    taken.jobs.push_back(std::move(waiting.jobs.front()));
    waiting.jobs.pop_front();
  }
  if (source == lane::writes) std::tie(last_writes_, last_writes_at_) = std::pair{taken.jobs.size(), now};
  return taken;
}

void work_queue::finish(lane source, report outcome, instant now) {
  --running_.at(static_cast<std::size_t>(source));
  for (auto& [work, delay] : outcome.retries) retries_.emplace(now + delay, std::move(work));
  if (!outcome.turned_away.empty()) {
    auto& waiting = line_of(*outcome.turned_away.front());
    waiting.jobs.insert(waiting.jobs.begin(), outcome.turned_away.begin(), outcome.turned_away.end());
    waiting.paused_until = now + backoff(++waiting.outages, 2ms, 500ms, random_);
  } else if (source != lane::retries && outcome.connection == connection_state::works) {
    auto& served = lines_.at(static_cast<std::size_t>(source));
    served.outages = 0;
    served.group_time = std::max(outcome.took, served.group_time / 2);
  }
}

std::optional<instant> work_queue::next_due(instant now) const {
  std::optional<instant> due;
  const auto consider = [&](instant when) {
    if (when > now && (!due || when < *due)) due = when;
  };
  if (!retries_.empty()) consider(retries_.begin()->first);
  for (const auto& each : lines_) consider(each.paused_until);
  if (const auto until = gathering_until()) consider(*until);
  return due;
}

std::size_t work_queue::depth() const {
  auto waiting = retries_.size();
  for (const auto& each : lines_) waiting += each.jobs.size();
  return waiting;
}

}  // namespace bursar::persistence
