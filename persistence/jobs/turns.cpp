#include "persistence/jobs/turns.hpp"

#include <algorithm>

namespace bursar::persistence {
namespace {

/// By then the server has ended any session that vanished with such a row locked.
constexpr std::chrono::seconds abandoned_after{30};

const turn_row* live_turn_of(holder_id holder, std::span<const turn_row> turns) {
  const auto found = std::ranges::find_if(
      turns, [&](const turn_row& turn) { return turn.holder == holder && turn.age < turn_lifetime; });
  return found == turns.end() ? nullptr : &*found;
}

}  // namespace

bool must_stand_back(const job& work, std::span<const turn_row> turns) {
  const auto* own = live_turn_of(work.turn, turns);
  return std::ranges::any_of(turns, [&](const turn_row& rival) {
    if (rival.holder == work.turn || rival.age >= turn_lifetime) return false;
    const bool earlier =
        own == nullptr || std::tie(rival.age, rival.holder) > std::tie(own->age, own->holder);
    return earlier && std::ranges::count(work.accounts, rival.account, &basis::account) != 0;
  });
}

void settle_turns(store& db, std::span<const job_ptr> jobs) {
  if (std::ranges::all_of(jobs, [](const job_ptr& work) { return work->turn == holder_id::none; })) return;
  try {
    const unit_of_work transaction{db, isolation::latest};
    const auto turns = db.read_survey({}).turns;
    std::vector<holder_id> ended;
    for (const auto& turn : turns) {
      if (turn.age >= abandoned_after) ended.push_back(turn.holder);
    }
    std::vector<turn_row> taken;
    for (const auto& work : jobs) {
      if (std::holds_alternative<turn_release>(work->task)) {
        ended.push_back(work->turn);
      } else if (work->turn != holder_id::none && live_turn_of(work->turn, turns) == nullptr) {
        ended.push_back(work->turn);
        for (const auto& [account, head] : work->accounts) taken.push_back({work->turn, account, {}});
      }
    }
    db.delete_turns(ended);
    db.insert_turns(taken);
    if (!ended.empty() || !taken.empty()) db.make_durable();
  } catch (const store_error&) {
    // The load must go ahead even so, as on a read-only server. The next one tries again.
  }
}

}  // namespace bursar::persistence
