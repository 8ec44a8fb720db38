#include "persistence/work_queue.hpp"

namespace bursar::persistence {
namespace {

using namespace std::chrono_literals;

struct size {
  std::size_t rows = 0;
  std::size_t bytes = 0;
};

void add(size& total, const job& work) {
  if (const auto* write = std::get_if<submission>(&work.task)) {
    total.rows += write->rows.size();
    for (const auto& row : write->rows)
      total.bytes += row.request.size() + row.lines.size() + row.notes.size();
  } else if (const auto* read = std::get_if<load>(&work.task)) {
    total.rows += std::max(work.accounts.size(), work.gates.size());
    for (const auto& page : read->questions.pages) total.rows += static_cast<std::size_t>(page.count);
  }
}

}  // namespace

work_queue::line& work_queue::line_of(const job& work) {
  return std::holds_alternative<submission>(work.task) ? writes_ : loads_;
}

void work_queue::push(job_ptr work, instant now) {
  if (work->alone) {
    retries_.emplace(now, batch{{std::move(work)}});
  } else {
    line_of(*work).jobs.push_back(std::move(work));
  }
}

std::optional<assignment> work_queue::take(instant now) {
  for (std::size_t tried = 0; tried < running_.size(); ++tried) {
    const auto index = next_lane_++ % running_.size();
    if (running_.at(index) >= connections_ / 2) continue;
    if (auto taken = take_from(static_cast<lane>(index), now)) {
      ++running_.at(index);
      return assignment{static_cast<lane>(index), std::move(*taken)};
    }
  }
  return std::nullopt;
}

std::optional<batch> work_queue::take_from(lane source, instant now) {
  if (source == lane::retries) {
    if (retries_.empty() || retries_.begin()->first > now) return std::nullopt;
    return std::move(retries_.extract(retries_.begin()).mapped());
  }
  auto& waiting = source == lane::loads ? loads_ : writes_;
  if (waiting.jobs.empty() || waiting.paused_until > now) return std::nullopt;
  batch taken;
  for (size total; !waiting.jobs.empty() && total.rows < max_batch_rows && total.bytes < max_batch_bytes;) {
    add(total, *waiting.jobs.front());
    taken.jobs.push_back(std::move(waiting.jobs.front()));
    waiting.jobs.pop_front();
  }
  return taken;
}

void work_queue::finish(lane source, report outcome, instant now) {
  --running_.at(static_cast<std::size_t>(source));
  for (auto& [work, delay] : outcome.retries) retries_.emplace(now + delay, std::move(work));
  if (!outcome.turned_away.empty()) {
    auto& waiting = line_of(*outcome.turned_away.front());
    waiting.jobs.insert(waiting.jobs.begin(), outcome.turned_away.begin(), outcome.turned_away.end());
    waiting.paused_until = now + backoff(++waiting.outages, 2ms, 500ms, random_);
  } else if (source != lane::retries) {
    (source == lane::loads ? loads_ : writes_).outages = 0;
  }
}

std::optional<instant> work_queue::next_due(instant now) const {
  std::optional<instant> due;
  const auto consider = [&](instant when) {
    if (when > now && (!due || when < *due)) due = when;
  };
  if (!retries_.empty()) consider(retries_.begin()->first);
  consider(loads_.paused_until);
  consider(writes_.paused_until);
  return due;
}

std::size_t work_queue::depth() const {
  return loads_.jobs.size() + writes_.jobs.size() + retries_.size();
}

}  // namespace bursar::persistence
