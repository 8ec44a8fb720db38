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

bool has_all_its_rows(const turn& wanted, std::span<const turn_row> turns) {
  return std::ranges::count_if(turns, [&](const turn_row& row) {
           return row.holder == wanted.holder && row.age < turn_lifetime;
         }) == std::ssize(wanted.accounts);
}

/// Waiting for its other accounts too could starve a load, since it has no place in their lines.
bool must_wait(const job_request& work, std::span<const turn_row> turns) {
  const auto rivals_first = due_to_rivals(work, turns);
  return std::ranges::find_first_of(rivals_first, work.turn.accounts) != rivals_first.end();
}

void update_turns(store& db, std::span<const job_ptr> jobs) {
  const unit_of_work transaction{db, isolation::latest};
  const auto turns = db.read(query::turns{});
  std::vector<holder_id> ended;
  for (const auto& row : turns) {
    if (row.age >= abandoned_after) ended.push_back(row.holder);
  }
  std::vector<turn_row> taken;
  for (const auto& work : jobs) {
    const auto& wanted = work->request.turn;
    if (std::holds_alternative<turn_release>(work->request.task)) {
      ended.push_back(wanted.holder);
    } else if (!has_all_its_rows(wanted, turns)) {
      // All of a holder's rows are of one age, so that no two holders can wait for each other.
      ended.push_back(wanted.holder);
      for (const auto& account : wanted.accounts) taken.push_back({wanted.holder, account, {}});
    }
  }
  db.apply(change::delete_turns{ended});
  db.apply(change::insert_turns{taken});
  if (!ended.empty()) db.make_durable();
  for (const auto& work : jobs) {
    if (must_wait(work->request, turns)) work->verdict = verdicts::waiting{};
  }
}

}  // namespace

std::vector<std::string> due_to_rivals(const job_request& work, std::span<const turn_row> turns) {
  const auto* own = live_turn_of(work.turn.holder, turns);
  std::vector<std::string> accounts;
  for (const auto& rival : turns) {
    if (rival.holder == work.turn.holder || rival.age >= turn_lifetime) continue;
    const bool earlier =
        own == nullptr || std::tie(rival.age, rival.holder) > std::tie(own->age, own->holder);
    if (earlier && std::ranges::count(work.accounts, rival.account, &basis::account) != 0) {
      accounts.push_back(rival.account);
    }
  }
  return accounts;
}

void settle_turns(store& db, std::span<const job_ptr> jobs) {
  if (std::ranges::all_of(jobs,
                          [](const job_ptr& work) { return work->request.turn.holder == holder_id::none; }))
    return;
  try {
    update_turns(db, jobs);
  } catch (const store_error&) {
    // The load must go ahead even so, as on a read-only server. The next one tries again.
  }
  for (const auto& work : jobs) {
    if (std::holds_alternative<turn_release>(work->request.task)) work->verdict = verdicts::done{};
  }
}

}  // namespace bursar::persistence
