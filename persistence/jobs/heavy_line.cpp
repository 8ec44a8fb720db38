#include "persistence/jobs/heavy_line.hpp"

namespace bursar::persistence {
namespace {

economy::work_share share_of(const job& waiting) {
  return std::get<share_request>(waiting.request.task).share;
}

std::size_t room_for(economy::work_share share) {
  constexpr auto most = heavy_line::max_work / heavy_line::max_large_rounds;
  return share.kind == economy::work_class::large ? most : std::min(share.work, most);
}

}  // namespace

heavy_line::line& heavy_line::line_of(economy::work_share share) {
  return lines_[share.kind == economy::work_class::large ? 1 : 0];
}

void heavy_line::push(job_ptr next) {
  const auto start_by = next->request.due - time_to_finish_;
  auto& joined = line_of(share_of(*next));
  joined.waiting.emplace(start_by, std::move(next));
}

void heavy_line::give_back(economy::work_share share) {
  line_of(share).under_way -= room_for(share);
}

job_ptr heavy_line::take(instant now) {
  for (auto& [waiting, under_way] : lines_) {
    if (waiting.empty()) continue;
    const auto& [start_by, first] = *waiting.begin();
    if (const auto room = room_for(share_of(*first)); under_way + room <= max_work) {
      under_way += room;
      first->verdict = verdicts::done{};
    } else if (start_by <= now) {
      first->verdict = verdicts::expired{};
    } else {
      continue;
    }
    return std::move(waiting.extract(waiting.begin()).mapped());
  }
  return nullptr;
}

std::optional<instant> heavy_line::next_due() const {
  std::optional<instant> due;
  for (const auto& each : lines_) {
    if (!each.waiting.empty()) due = std::min(each.waiting.begin()->first, due.value_or(instant::max()));
  }
  return due;
}

}  // namespace bursar::persistence
