#include "persistence/jobs/committer.hpp"

#include <algorithm>
#include <set>

#include <absl/container/flat_hash_set.h>

#include "economy/catalog/stock.hpp"
#include "persistence/archive/keys.hpp"
#include "persistence/jobs/turns.hpp"
#include "persistence/outbox/rows.hpp"

namespace bursar::persistence {
namespace {

constexpr int max_collisions = 4;
constexpr int key_prechecks = 4;
constexpr std::size_t min_head_prechecks = 4;
constexpr std::size_t max_head_prechecks = 64;

const submission& submission_of(const job_ptr& work) {
  return std::get<submission>(work->request.task);
}

void drop_finished(std::vector<job_ptr>& jobs) {
  std::erase_if(jobs, [](const job_ptr& work) { return work->verdict.has_value(); });
}

const std::vector<claim_row>& claims_of(const job_ptr& work) {
  return submission_of(work).changes.of<claim_row>().put;
}

std::vector<const codec::row*> events_in(list_of<change_set> sets) {
  auto rows = gather<codec::row>(sets, &change_set::rows);
  sort_by_account(rows);
  std::erase_if(rows, [](const codec::row* row) { return !row->is_applied(); });
  return rows;
}

later<archived_key_map> ask_keys_to_test(store& db, std::span<const job_ptr> jobs) {
  std::vector<account_key> keys;
  for (const auto& work : jobs) std::ranges::copy(submission_of(work).keys_to_test, std::back_inserter(keys));
  return ask_archived_keys(db, std::move(keys));
}

std::vector<std::string> offers_sold(std::span<const job_ptr> jobs) {
  std::set<std::string> offers;
  for (const auto& work : jobs) {
    for (const auto& sale : submission_of(work).sales)
      offers.insert({sale.offer, economy::restored_key(sale.offer)});
  }
  return {offers.begin(), offers.end()};
}

/// Runs a step in which only a stock's lock can be awaited.
auto awaiting_stock(const auto& step) {
  try {
    return step();
  } catch (const store_error& cause) {
    if (cause.kind() == failure::lock_wait_timeout) throw stock_locked{cause};
    throw;
  }
}

stock_counts sum_of_sales(std::span<const job_ptr> jobs) {
  stock_counts sum;
  for (const auto& work : jobs) {
    for (const auto& sale : submission_of(work).sales) sum[sale.offer] += sale.units;
  }
  return sum;
}

/// A lock on a row that is missing keeps nobody out, so these are made first.
stock_counts empty_tallies(std::span<const job_ptr> jobs) {
  stock_counts made;
  for (const auto& work : jobs) {
    for (const auto& sale : submission_of(work).sales) {
      if (economy::is_tally(sale.offer)) made[sale.offer] = 0;
    }
  }
  return made;
}

/// Two rounds of one engine share an account if one has a private copy of it.
void send_back_rival_copies(std::vector<job_ptr>& jobs) {
  absl::flat_hash_set<std::string_view> taken{jobs.size()};
  for (const auto& work : jobs) {
    verdicts::stale shared;
    for (const auto& known : work->request.accounts) {
      if (!taken.insert(known.account).second) shared.accounts.push_back(known.account);
    }
    if (!shared.accounts.empty()) work->verdict = std::move(shared);
  }
  drop_finished(jobs);
}

/// Of two jobs that make one claim, the later learns of the earlier when it reloads.
void send_back_rival_claims(std::vector<job_ptr>& jobs) {
  std::set<std::string_view> claimed;
  for (const auto& work : jobs) {
    const auto& claims = claims_of(work);
    if (std::ranges::any_of(claims, [&](const claim_row& claim) { return claimed.contains(claim.name); })) {
      work->verdict = verdicts::misinformed{};
      continue;
    }
    for (const auto& claim : claims) claimed.insert(claim.name);
  }
  drop_finished(jobs);
}

void send_back_oversold(std::vector<job_ptr>& jobs, stock_counts sold) {
  for (const auto& work : jobs) {
    stock_counts own;
    for (const auto& sale : submission_of(work).sales) own[sale.offer] = sale.units;
    for (const auto& sale : submission_of(work).sales) {
      if (!sale.may_have_no_row && !sold.contains(sale.offer)) {
        work->verdict = verdicts::failed{.cause = "the stock row of offer " + economy::in_quotes(sale.offer) +
                                                  " is missing; run `bursar audit --repair`",
                                         .is_damage = true};
      } else if (economy::net_sold(own, sale.offer) > sale.stock - economy::net_sold(sold, sale.offer)) {
        work->verdict = verdicts::misinformed{};
      }
    }
    if (work->verdict) continue;
    for (const auto& sale : submission_of(work).sales) sold[sale.offer] += sale.units;
  }
  drop_finished(jobs);
}

/// Why nothing may be written by this job's clock, or at all.
economy::fault fault_of(const job_request& asked, const survey& found) {
  return found.risk || !asked.clock ? found.risk : clock_fault(*asked.clock, found.clock);
}

/// Whether the jobs rest on what the survey found, and need make way for no turn.
bool is_confirmed(std::span<const job_ptr> jobs, const survey& found, const catalog_cache& catalogs) {
  const auto in_effect = catalogs.find(found);
  const auto agrees = [&](const job_ptr& work) {
    return in_effect && submission_of(work).catalog == in_effect->stamp && !fault_of(work->request, found) &&
           std::ranges::all_of(work->request.accounts,
                               [&](const basis& known) { return known.repair == found.repair; });
  };
  return !found.read_only && found.last_turn_age.value_or(turn_lifetime) >= turn_lifetime &&
         std::ranges::all_of(jobs, agrees);
}

void unlock_gates(std::span<const job_ptr> jobs) {
  for (const auto& work : jobs) {
    for (const auto& each : work->request.gates) each->unlock();
  }
}

/// Locks every gate or none. A job with a closed gate gets its verdict.
bool lock_gates(std::span<const job_ptr> jobs) {
  std::vector<gate*> locked;
  bool all_open = true;
  for (const auto& work : jobs) {
    for (const auto& each : work->request.gates) {
      if (each->lock()) {
        locked.push_back(each.get());
      } else {
        work->verdict = verdicts::expired{};
        all_open = false;
      }
    }
  }
  if (!all_open) std::ranges::for_each(locked, &gate::unlock);
  return all_open;
}

void mark_done(std::span<const job_ptr> jobs) {
  for (const auto& work : jobs) work->verdict = verdicts::done{};
}

/// What the row in the witness's place shows. Empty if that place is free.
std::optional<commit_outcome> find_witness(store& db, const codec::row& witness) {
  auto server = db.ask(query::survey{});
  auto rows = db.ask(query::rows{std::array{codec::position{witness.account, witness.sequence}}});
  // After the row, which an archiver may take between the two reads.
  const auto account = read_account(db, witness.account);
  require_writer(server.get().read_only);
  const auto found = rows.get();
  if (found.empty())
    return witness.sequence <= account.archived.sequence ? std::optional{commit_outcome::archived}
                                                         : std::nullopt;
  // Another process may have put the same request in the same place, but not under this nonce.
  return found.front().transaction == witness.transaction ? commit_outcome::durable
                                                          : commit_outcome::rolled_back;
}

/// What became of the COMMIT in doubt that would store this row. The answer is final. If it throws
/// `store_error`, that is still open.
commit_outcome fate_of(store& db, const codec::row& witness) {
  const unit_of_work transaction{db, isolation::latest};
  if (const auto known = find_witness(db, witness)) return *known;
  // The COMMIT may still be on its way. On its own server, this lock waits for it. In a cluster it may be on
  // another member, and of two commits that write one row, only the first is let through.
  db.apply(change::lock_accounts{{witness.account}});
  if (const auto known = find_witness(db, witness)) return *known;
  db.make_durable();
  return commit_outcome::rolled_back;
}

}  // namespace

void committer::write(std::vector<job_ptr> jobs) {
  for (int collisions = 0; !jobs.empty(); drop_finished(jobs)) {
    const bool prechecks_keys = key_prechecks_left_ != 0;
    try {
      try_write(jobs);
      if (std::ranges::any_of(jobs, &job::ended_as<verdicts::expired>)) return;
    } catch (const store_error& cause) {
      const bool is_duplicate = cause.kind() == failure::duplicate;
      if (!is_duplicate && cause.kind() != failure::stale) throw;
      if (++collisions > max_collisions && (prechecks_keys || !is_duplicate)) {
        if (!is_duplicate || jobs.size() != 1) throw;
        // Its accounts' rows are current, and its keys and claims are free.
        jobs.front()->verdict = verdicts::failed{
            .cause = "an account's row is behind its transactions; run `bursar audit --repair`",
            .is_damage = true};
      }
      if (is_duplicate) key_prechecks_left_ = key_prechecks;
      precheck_heads_after(jobs.size());
    }
  }
}

/// A try that is wasted costs in proportion to its group.
void committer::precheck_heads_after(std::size_t group_size) {
  head_prechecks_left_ =
      std::max(head_prechecks_left_, std::clamp(group_size, min_head_prechecks, max_head_prechecks));
}

bool committer::needs_precheck(std::span<const job_ptr> jobs) const {
  const auto has_lock_or_turn = [](const job_ptr& work) {
    return work->tests_for_locks() || work->request.turn.holder != holder_id::none;
  };
  return head_prechecks_left_ != 0 || key_prechecks_left_ != 0 || std::ranges::any_of(jobs, has_lock_or_turn);
}

void committer::precheck(std::vector<job_ptr>& jobs) {
  if (head_prechecks_left_ != 0) --head_prechecks_left_;
  auto found = db_.ask(query::survey{});
  auto turns = db_.ask(query::turns{});
  auto rows = db_.ask(query::by_owner<account_row>{accounts_of(jobs)});
  auto sold = db_.ask(query::stock{offers_sold(jobs)});
  const auto group_size = jobs.size();
  const auto server = found.get();
  check_bases(jobs, server, turns.get(), account_rows{rows.get()});
  send_back_rival_copies(jobs);
  if (std::ranges::any_of(jobs, &job::tests_for_locks)) send_back_locked(jobs);
  if (key_prechecks_left_ > 0)
    key_prechecks_left_ = check_keys_and_claims(jobs) ? key_prechecks : key_prechecks_left_ - 1;
  send_back_rival_claims(jobs);
  send_back_oversold(jobs, sold.get());
  if (jobs.size() != group_size) precheck_heads_after(group_size);
}

bool committer::write_and_check(std::vector<job_ptr>& jobs, bool was_prechecked) {
  write_rows(jobs);
  auto found = was_prechecked ? later<survey>{} : db_.ask(query::survey{});
  // The accounts' rows are locked and current, so no archiver can add to their keys.
  auto archived = ask_keys_to_test(db_, jobs);
  auto written = db_.acknowledge();
  // Last, so that the rows that every buyer needs are never locked while one account's lock is awaited.
  auto sold = awaiting_stock([&] {
    db_.apply(change::add_stock{empty_tallies(jobs)});
    return db_.ask(query::lock_stock{offers_sold(jobs)});
  });
  db_.apply(change::add_stock{sum_of_sales(jobs)});
  auto counted = db_.acknowledge();

  const auto group_size = jobs.size();
  written.get();
  if (!archived.get().empty()) throw store_error{failure::duplicate, "a key is archived"};
  const bool may_commit = was_prechecked || is_confirmed(jobs, found.get(), catalogs_);
  if (may_commit) send_back_oversold(jobs, awaiting_stock([&] { return sold.get(); }));
  if (!may_commit || jobs.size() != group_size) {
    precheck_heads_after(group_size);
    return false;
  }
  counted.get();
  return true;
}

void committer::try_write(std::vector<job_ptr>& jobs) {
  const unit_of_work transaction{db_, isolation::latest};
  const bool prechecks = needs_precheck(jobs);
  if (prechecks) {
    precheck(jobs);
  } else {
    send_back_rival_copies(jobs);
    send_back_rival_claims(jobs);
  }
  if (jobs.empty() || !write_and_check(jobs, prechecks)) return;
  if (!lock_gates(jobs)) return;
  try {
    db_.make_durable();
  } catch (const store_error& cause) {
    if (cause.kind() != failure::in_doubt) unlock_gates(jobs);
    throw;
  }
  mark_done(jobs);
}

void committer::check_bases(std::vector<job_ptr>& jobs, const survey& found, std::span<const turn_row> turns,
                            account_rows rows) {
  require_writer(found.read_only);
  const auto in_effect = catalogs_.follow(db_, found)->stamp;
  for (const auto& work : jobs) {
    if (submission_of(work).catalog != in_effect) work->verdict = verdicts::misinformed{};
    verdicts::stale outdated{due_to_rivals(work->request, turns)};
    outdated.stood_back = !outdated.accounts.empty();
    for (const auto& known : work->request.accounts) {
      if (!known.is_current(rows.of(known.account), found.repair)) outdated.accounts.push_back(known.account);
    }
    if (!outdated.accounts.empty()) work->verdict = std::move(outdated);
    if (auto fault = fault_of(work->request, found)) work->verdict = verdicts::failed{std::move(*fault)};
  }
  drop_finished(jobs);
}

void committer::send_back_locked(std::vector<job_ptr>& jobs) {
  const auto locked = db_.read(query::locked_accounts{accounts_of(jobs)});
  for (const auto& work : jobs) {
    verdicts::locked met;
    for (const auto& known : work->request.accounts) {
      if (locked.contains(known.account)) met.accounts.push_back(known.account);
    }
    if (!met.accounts.empty()) work->verdict = std::move(met);
  }
  drop_finished(jobs);
}

void committer::trace_locks(std::span<const job_ptr> jobs) {
  std::vector<job_ptr> blocked;
  std::ranges::copy_if(jobs, std::back_inserter(blocked), &job::ended_as<verdicts::locked>);
  if (blocked.empty()) return;
  // An engine writes an account's row before it locks anything else of that account.
  const auto writes_seen = [&](isolation level) {
    const unit_of_work transaction{db_, level};
    return db_.read(query::account_writes{accounts_of(blocked)});
  };
  auto committed = writes_seen(isolation::latest);
  auto under_way = writes_seen(isolation::uncommitted);
  for (const auto& work : blocked) {
    auto& met = std::get<verdicts::locked>(work->verdict.value());
    std::ranges::copy_if(met.accounts, std::back_inserter(met.from_outside), [&](const std::string& account) {
      return under_way[account] == committed[account];
    });
  }
}

bool committer::check_keys_and_claims(std::vector<job_ptr>& jobs) {
  std::vector<account_key> keys;
  std::vector<std::string> claims;
  for (const auto& work : jobs) {
    for (const auto& row : submission_of(work).changes.rows) {
      if (!row.key.empty()) keys.push_back({row.account, row.key});
    }
    for (const auto& claim : claims_of(work)) claims.push_back(claim.name);
  }
  auto rows_found = db_.ask(query::keys{keys});
  auto claims_found = db_.ask(query::by_key<claim_row>{claims});
  std::set<std::string> accounts_hit;
  for (const auto& [key, first] : ask_keys_to_test(db_, jobs).get()) accounts_hit.insert(key.account);
  for (auto& row : rows_found.get()) accounts_hit.insert(std::move(row.account));
  std::set<std::string> claims_hit;
  for (auto& claim : claims_found.get()) claims_hit.insert(std::move(claim.name));

  for (const auto& work : jobs) {
    const auto is_taken = [&](const claim_row& claim) { return claims_hit.contains(claim.name); };
    const auto is_hit = [&](const basis& known) { return accounts_hit.contains(known.account); };
    if (std::ranges::any_of(work->request.accounts, is_hit) ||
        std::ranges::any_of(claims_of(work), is_taken)) {
      work->verdict = verdicts::misinformed{};
    }
  }
  drop_finished(jobs);
  return !accounts_hit.empty() || !claims_hit.empty();
}

void committer::write_rows(std::span<const job_ptr> jobs) {
  std::vector<const change_set*> sets;
  sets.reserve(jobs.size() + 1);
  change::delete_turns turns_used;
  economy::hourly_count hours;
  for (const auto& work : jobs) {
    const auto& submitted = submission_of(work);
    sets.push_back(&submitted.changes);
    for (const auto& entry : submitted.entries) hours.add(entry, submitted.calendar);
    if (const auto holder = work->request.turn.holder; holder != holder_id::none)
      turns_used.holders.push_back(holder);
  }
  change_set of_the_group;
  const auto events = events_ ? events_in(sets) : std::vector<const codec::row*>{};
  of_the_group.others.emplace_back(change::insert_outbox{to_outbox(events, hours.take())});
  of_the_group.others.emplace_back(std::move(turns_used));
  sets.push_back(&of_the_group);
  db_.write_all(sets);
}

commit_outcome committer::settle(std::span<const job_ptr> jobs) {
  // The group was one transaction, so one row speaks for all.
  const auto outcome = fate_of(db_, submission_of(jobs.front()).changes.rows.front());
  if (outcome == commit_outcome::durable) mark_done(jobs);
  if (outcome == commit_outcome::rolled_back) unlock_gates(jobs);
  if (outcome == commit_outcome::archived) {
    for (const auto& work : jobs)
      work->verdict =
          verdicts::failed{"the archive has taken the place that would show whether it was committed"};
  }
  return outcome;
}

}  // namespace bursar::persistence
