#include "actors/round.hpp"

#include <fmt/format.h>

#include "codec/archived_keys.hpp"
#include "economy/ensure.hpp"
#include "persistence/store/row_pages.hpp"
#include "persistence/store/session_limits.hpp"

namespace bursar::actors {
namespace {

using namespace std::chrono_literals;
using economy::condition;
using economy::ensure;
using persistence::holder_id;
using persistence::job_request;
namespace verdicts = persistence::verdicts;

/// Once is a player who changed shards. Twice in one round is a rival.
constexpr int stale_before_turn = 2;

/// A lock that seems to be from outside for this long isn't an engine's write that has just ended.
constexpr auto lasting_lock = 50ms;

/// By then the server has ended the write of an engine that froze or vanished.
constexpr auto longest_engine_lock = persistence::session_idle_limit + 500ms;

/// A large row is mostly items, and a rule that reads it may change each.
constexpr std::size_t bytes_in_a_unit_of_writing = 256;
constexpr std::size_t bytes_in_a_unit_of_reading = 4096;

constexpr std::string_view too_late = "the database didn't get to this request in time";

void count_in_metrics(const economy::entry& committed, metrics::instruments& instruments) {
  if (const auto& refused = committed.remarks.refusal;
      refused && refused->error == error_code::ceiling_reached)
    instruments.count_ceiling_refusals(refused->details.asset, 1);
  if (!economy::changes_supply(committed)) return;
  committed.for_each_gain([&](const std::string& asset, amount gain) {
    instruments.count_change(committed.request->op.index(), asset, gain);
  });
}

}  // namespace

std::size_t weight_of(const call& asked, const wallet& host) {
  if (economy::is_write(asked.request())) return asked.weight();
  return std::max(asked.weight(), economy::weight(asked.request(),
                                                  {.balance = host.state ? host.state->balances.size() : 0}));
}

bool round::open_call::involves(const std::string& account) const {
  return call->names(account) || std::ranges::count(learnt, account) != 0;
}

bool round::open_call::is_write() const {
  return economy::is_write(call->request());
}

round::step round::guarded(const auto& take_step) {
  try {
    if (auto next = take_step()) return next;
  } catch (const std::exception& cause) {
    context_.log.write(log_level::error, "exception",
                       fmt::format("the requests of account {} failed: {}",
                                   economy::in_quotes(host_.own_wallet().id), metrics::cause_of(cause)));
    fail_all(metrics::cause_of(cause));
    for (const auto& [id, each] : wallets_) each->state.reset();
  }
  give_back_share();
  if (turn_.holder == holder_id::none) return std::nullopt;
  return next_job{{.task = persistence::turn_release{}, .turn = std::exchange(turn_, {})}};
}

round::step round::start() {
  return guarded([&] {
    take_calls();
    auto& most = host_.own_wallet().max_calls;
    if (most < max_weight) most += 1 + most / 4;
    return decide();
  });
}

round::step round::resume(persistence::job& finished) {
  return guarded([&] {
    return std::visit([&](auto& verdict) { return absorb(verdict, finished.request); },
                      finished.verdict.value());
  });
}

// What each verdict leads to

round::step round::absorb(verdicts::done& /*verdict*/, job_request& asked) {
  if (const auto* granted = std::get_if<persistence::share_request>(&asked.task)) {
    share_ = granted->share;
    const auto questions = std::exchange(deferred_, nullptr);
    return questions ? load(std::move(*questions)) : decide();
  }
  auto* written = std::get_if<persistence::submission>(&asked.task);
  if (written == nullptr) return std::nullopt;
  host_.own_wallet().prefetch();
  prefetch(written->entries.front());
  prefetch(written->changes.rows.front());
  prefetch(*calls_.front().call);
  turn_ = {};
  if (asked.expects_lock) {
    for (const auto& known : asked.accounts) note_unlocked(*wallets_.at(known.account));
  }
  for (const auto& entry : written->entries) {
    apply(wallets_.at(entry.account)->state.value(), entry);
    count_in_metrics(entry, context_.instruments);
  }
  for (auto& each : written->changes.accounts) {
    auto& owner = *wallets_.at(each.row.account);
    owner.recent_balances = std::move(each.row.recent_balances);
    owner.recent_made = std::move(each.row.recent_made);
  }
  const auto kept = context_.settings.recent_keys;
  for (const auto& row : written->changes.rows) {
    auto& owner = *wallets_.at(row.account);
    if (!row.key.empty() && std::cmp_less(owner.state.value().head.sequence - row.sequence, kept))
      owner.recent.remember(row, kept);
  }
  if (auto& last = calls_.back(); last.decided.needs == condition::another_draft) {
    // The commit locked its gate with the others, but nothing of it has landed.
    last.call->unlock();
    cut_at(std::prev(calls_.end()));
  }
  for (auto& each : std::exchange(calls_, {})) each.call->finish(each.decided.take_result(written->entries));
  return std::nullopt;
}

round::step round::absorb(verdicts::loaded& found, job_request& asked) {
  if (asked.accounts.empty()) {
    facts().items = std::move(found.facts->items);
    // A wallet that is behind its item would fail an invariant before its commit could say so.
    std::erase_if(facts().items, [&](const auto& known) {
      const auto* owner = known.second ? economy::find(wallets_, known.second->at.account) : nullptr;
      return owner != nullptr && (*owner)->state.value().head.sequence < known.second->at.sequence;
    });
    return decide();
  }
  for (auto& [id, stored] : found.states) {
    auto& loaded = *wallets_.at(id);
    loaded.state = std::move(stored.state);
    loaded.recent_balances = std::move(stored.recent_balances);
    loaded.recent_made = std::move(stored.recent_made);
    loaded.repair = found.repair;
    // The head may have moved because the database lost the rows that are cached.
    loaded.recent = {};
    note_unlocked(loaded);
  }
  facts_ = std::move(found.facts);
  loaded_catalog_ = std::move(found.catalog);
  return found.bytes_left_out != 0
             ? load_larger(found.bytes_left_out, std::get<persistence::load>(std::move(asked.task)))
             : decide();
}

/// After a load that had no room for some rows. The round first gets a page's room, then fewer calls, and
/// only then more room. A rule that lists entries stops at a page, so it needs no more.
round::step round::load_larger(std::size_t bytes_left_out, persistence::load last) {
  large_bytes_ = std::max(large_bytes_, bytes_left_out);
  if (last.room_bytes == 0) {
    room_bytes_ = persistence::loaded_page_bytes;
    return load(std::move(last.questions));
  }
  if (calls_.size() == 1) {
    room_bytes_ *= 2;
  } else {
    const auto fitting =
        std::max<std::size_t>(calls_.size() * room_bytes_ / (room_bytes_ + bytes_left_out), 1);
    host_.own_wallet().max_calls = fitting;
    cut_at(calls_.begin() + static_cast<std::ptrdiff_t>(fitting));
  }
  return decide();
}

round::step round::absorb(verdicts::waiting& /*verdict*/, job_request& asked) {
  take_calls();
  return load(std::move(std::get<persistence::load>(asked.task).questions),
              persistence::backoff(++times_waited_, 500us, 4ms, context_.random));
}

round::step round::absorb(verdicts::stale& found, job_request& /*asked*/) {
  auto questions = std::move(submitted_);
  if (++times_stale_ >= stale_before_turn || found.stood_back) give_way(found.accounts);
  // So that rivals fall out of step, if turns can't be had.
  const auto pause = times_stale_ > stale_before_turn ? persistence::backoff(times_stale_ - stale_before_turn,
                                                                             500us, 10ms, context_.random)
                                                      : 0us;
  return load(std::move(questions), pause, found.accounts);
}

round::step round::absorb(verdicts::misinformed& /*verdict*/, job_request& /*asked*/) {
  return load(std::move(submitted_));
}

round::step round::absorb(verdicts::locked& found, job_request& asked) {
  give_back_share();
  const auto now = context_.now();
  for (const auto& known : asked.accounts) {
    auto& tested = *wallets_.at(known.account);
    if (std::ranges::count(found.accounts, tested.id) == 0) {
      note_unlocked(tested);
      continue;
    }
    if (!tested.locked_since) tested.locked_since = now;
    if (std::ranges::count(found.from_outside, tested.id) == 0) {
      tested.locked_from_outside_since.reset();
    } else if (!tested.locked_from_outside_since) {
      tested.locked_from_outside_since = now;
    }
    const bool is_shared_host = &tested == &host_.own_wallet() && asked.accounts.size() > 2;
    if (has_waited_enough(tested, is_shared_host, now)) step_aside(tested);
  }
  if (found.accounts.empty()) wallets_.at(asked.accounts.front().account)->locked_since = now;
  if (std::ranges::any_of(calls_, [](const open_call& each) { return each.call->is_closed(); }))
    return decide();
  return decide(persistence::backoff(++times_waited_, 4ms, 100ms, context_.random));
}

round::step round::absorb(verdicts::expired& /*verdict*/, job_request& asked) {
  deferred_.reset();
  if (std::holds_alternative<persistence::share_request>(asked.task))
    calls_.at(0).call->fail(error_code::overloaded,
                            "the engine has more heavy requests than it can finish in time");
  // Otherwise it is the first that has too little time left.
  if (std::ranges::none_of(calls_, [](const open_call& each) { return each.call->is_closed(); })) {
    calls_.at(0).call->fail(error_code::database, too_late);
  }
  return decide();
}

round::step round::absorb(verdicts::failed& found, job_request& /*asked*/) {
  bool has_failed_one = false;
  for (const auto& each : calls_) {
    if (!found.account || !each.involves(*found.account)) continue;
    each.call->fail(error_code::database, found.cause, *found.account);
    has_failed_one = true;
  }
  if (has_failed_one) return decide();
  if (found.is_damage && calls_.size() > 1) {
    // Until the call that needs the row is alone.
    cut_at(calls_.begin() + std::ssize(calls_) / 2);
  } else if (found.account) {
    calls_.at(0).call->fail(error_code::database, found.cause, *found.account);
  } else {
    fail_all(found.cause);
  }
  return decide();
}

// Deciding

// The calls are decided in their order, each against a draft of all before it. These hold:
//
// - A wallet changes only by a load, or by entries that are committed. So nothing is built on a write that
//   may yet fail.
// - A submission rests on no guess that its commit doesn't test, and names every account that the draft read,
//   with the head that it builds on. Its commit thereby shows that each answer in it was fresh.
// - An answer leaves without a commit only if every call before it has been answered. Otherwise it could show
//   a balance, or replay a result, that a failed commit takes back.
// - A draft that holds a failed call is never submitted.
// - A call that needs another draft is the last of its round, and goes back to the queue after the commit.
round::step round::decide(std::chrono::microseconds pause) {
  const auto catalog = loaded_catalog_ ? loaded_catalog_ : context_.catalogs.latest();
  while (true) {
    drop_late_calls();
    if (calls_.empty()) return std::nullopt;
    if (auto wait = await_share(share_of_calls(), pause)) return wait;
    auto draft = begin_draft();
    const auto made = decide_each(draft, catalog->terms);
    if (made == pass::has_failed_call) continue;
    if (calls_.empty()) return std::nullopt;
    if (made == pass::needs_load && can_load_items_alone(draft.asked())) {
      has_loaded_items_alone_ = true;
      return next_job{request_for(persistence::load{{.items = std::move(draft).close().asked.items}})};
    }
    if (made == pass::needs_load || draft.entries().empty()) return load(std::move(draft).close().asked);
    return submit(std::move(draft), *catalog, pause);
  }
}

round::pass round::decide_each(economy::draft& draft, const economy::catalog& terms) {
  const auto now = decided_at_ ? *decided_at_ : context_.calendar_now();
  if (!decided_at_) clock_ = persistence::offset_of(now);
  auto made = pass::whole;
  std::ptrdiff_t answered = 0;
  for (auto& each : calls_) {
    auto& asked = *each.call;
    each.decided = economy::decide({each.call, &asked.request()}, draft, terms, now);
    // A wallet that is behind can make a stored row seem to be missing, so only a load can show damage.
    const bool doubts_failure =
        !loaded_catalog_ && each.decided.reply && economy::has_failed(*each.decided.reply);
    const auto needs = doubts_failure ? condition::more_facts : each.decided.needs;
    each.learnt.clear();
    for (const auto* account : draft.accounts_read()) {
      if (!asked.names(account->id())) each.learnt.push_back(account->id());
    }
    if (needs == condition::another_draft) {
      if (&each != &calls_.back()) cut_at(calls_.begin() + (&each - calls_.data()) + 1);
      break;
    }
    if (needs == condition::more_facts && made == pass::whole) made = pass::needs_load;
    if (needs == condition::more_facts || made == pass::needs_load) each.decided = {};
    if (!each.decided.reply) continue;

    auto& reply = *each.decided.reply;
    const bool settled = needs == condition::none || (needs == condition::fresh_read && loaded_catalog_);
    if (settled && economy::has_failed(reply)) {
      asked.fail(reply.error, reply.message);
      made = pass::has_failed_call;
    } else if (asked.fail_if_barred(reply)) {
      made = pass::has_failed_call;
    } else if (settled && &each == calls_.data() + answered) {
      ensure(draft.entries().empty(), "an early answer is behind an unwritten one");
      asked.finish(std::move(reply));
      ++answered;
    }
  }
  calls_.erase(calls_.begin(), calls_.begin() + answered);
  decided_at_ = made == pass::needs_load && loaded_catalog_ ? std::optional{now} : std::nullopt;
  return made;
}

/// Warm writes that lack only items read just those, and not their accounts and keys. They need no
/// snapshot: an item changes only with a row of its account, and the commit compares that account's row.
bool round::can_load_items_alone(const economy::questions& asked) const {
  return !has_loaded_items_alone_ && !loaded_catalog_ && !asked.items.empty() && asked.rows.empty() &&
         asked.due_pages.empty() && std::ranges::all_of(calls_, &open_call::is_write) &&
         std::ranges::all_of(wallets_, [](const auto& each) { return each.second->state.has_value(); });
}

economy::facts& round::facts() {
  if (!facts_) facts_ = std::make_unique<economy::facts>();
  return *facts_;
}

economy::draft round::begin_draft() {
  gather_wallets();
  for (const auto& each : calls_) {
    const auto& asked = each.call->request();
    if (!economy::is_write(asked)) continue;
    if (auto first = wallets_.at(asked.account)->recent.recall(asked)) {
      facts().keys.try_emplace({asked.account, economy::unique_key(asked)}, std::move(first));
    }
  }
  const auto committed = [this](const std::string& account) {
    const auto* known = economy::find(wallets_, account);
    return known != nullptr && (*known)->state ? &*(*known)->state : nullptr;
  };
  static const economy::facts none;
  return economy::draft{{committed, facts_ ? *facts_ : none, context_.random, codec::fingerprint_of}};
}

next_job round::submit(economy::draft&& draft, const persistence::published_catalog& catalog,
                       std::chrono::microseconds pause) {
  auto request = request_for(persistence::to_submission(draft, catalog));
  auto& submitted = std::get<persistence::submission>(request.task);
  auto& changes = submitted.changes;
  changes.accounts.reserve(draft.accounts().size());
  request.accounts.reserve(draft.accounts().size());
  for (const auto& [id, account] : draft.accounts()) {
    ensure(account.is_loaded(), "a submission rests on an account that isn't loaded");
    const auto& known = *wallets_.at(id);
    ensure(account.basis() == known.state.value().head, "a wallet has changed under its draft");
    add_account(changes, account, known.recent_balances, known.recent_made, context_.max_recent_bytes);
    request.accounts.push_back({id, account.basis(), known.repair});
    request.expects_lock = request.expects_lock || known.locked_since;
  }
  auto [entries, asked] = std::move(draft).close();
  submitted.entries = std::move(entries);
  submitted_ = std::move(asked);
  return {std::move(request), pause};
}

round::step round::load(economy::questions asked, std::chrono::microseconds pause,
                        const std::vector<std::string>& stale_accounts) {
  submitted_ = {};
  drop_late_calls();
  if (calls_.empty()) return std::nullopt;
  // They will be made again, and may be large.
  for (auto& each : calls_) each.decided = {};
  // Time may have given it many holds to release, or it may refund a large transaction.
  const bool may_write = !asked.due_pages.empty() || std::ranges::any_of(calls_, &open_call::is_write);
  const auto work =
      std::max(asked.rows.size() / calls_.size(),
               large_bytes_ / (may_write ? bytes_in_a_unit_of_writing : bytes_in_a_unit_of_reading));
  if (auto wait = await_share({economy::class_of(work), work}, pause)) {
    deferred_ = std::make_unique<economy::questions>(std::move(asked));
    return wait;
  }
  gather_wallets();
  auto request = request_for(persistence::load{std::move(asked), room_bytes_});
  for (const auto& [id, each] : wallets_) {
    // Without a head to compare, its balances come in the same round trip.
    const bool may_be_current = each->state && std::ranges::count(stale_accounts, id) == 0;
    request.accounts.push_back(
        {each->id, may_be_current ? std::optional{each->state->head} : std::nullopt, each->repair});
  }
  return next_job{std::move(request), pause};
}

job_request round::request_for(decltype(job_request::task) task) const {
  job_request made{.task = std::move(task),
                   .due = calls_.front().call->deadline(),
                   .is_large = share_.kind == economy::work_class::large,
                   .turn = turn_,
                   .clock = clock_};
  made.gates.reserve(calls_.size());
  for (const auto& each : calls_) {
    made.gates.push_back(each.call);
    made.weight += each.is_write() ? 1 : weight_of(*each.call, host_.own_wallet());
  }
  return made;
}

// Heavy work

round::step round::await_share(economy::work_share wanted, std::chrono::microseconds pause) {
  if (wanted.kind <= share_.kind) return std::nullopt;
  // Two rounds that each kept theirs could wait for each other.
  give_back_share();
  return next_job{request_for(persistence::share_request{wanted}), pause};
}

void round::give_back_share() {
  if (share_.kind != economy::work_class::light) host_.give_back(std::exchange(share_, {}));
}

economy::work_share round::share_of_calls() const {
  economy::work_share sum;
  for (const auto& each : calls_)
    sum = {std::max(sum.kind, economy::class_of(each.call->work())), sum.work + each.call->work()};
  return sum;
}

// Which calls are in the round

void round::take_calls() {
  std::size_t weight = 0;
  for (const auto& each : calls_) weight += weight_of(*each.call, host_.own_wallet());
  if (is_cut_ || weight >= max_weight) return;
  for (auto& taken : host_.take_calls(max_weight - weight)) calls_.push_back({std::move(taken)});
  loaded_catalog_.reset();
  decided_at_.reset();
}

void round::drop_late_calls() {
  const auto now = context_.now();
  for (const auto& each : calls_) {
    if (each.call->is_nearly_late(now)) each.call->fail(error_code::database, too_late);
  }
  std::erase_if(calls_, [](const open_call& each) {
    const bool is_answered = each.call->is_closed();
    if (is_answered) each.call->fail(error_code::database, too_late);
    return is_answered;
  });
}

void round::gather_wallets() {
  wallets_.clear();
  for (const auto& each : calls_) {
    each.call->for_each_account([&](const std::string& id) {
      auto& named = host_.wallet_of(id);
      wallets_.try_emplace(named.id, &named);
    });
  }
  for (const auto& each : calls_) {
    for (const auto& id : each.learnt) {
      if (wallets_.contains(id)) continue;
      auto& copy = private_copies_.try_emplace(id, wallet{id}).first->second;
      wallets_.try_emplace(copy.id, &copy);
    }
  }
}

/// Leaves this call and the later ones to another round.
void round::cut_at(std::vector<open_call>::iterator first) {
  host_.put_back(first->call->number);
  calls_.erase(first, calls_.end());
  is_cut_ = true;
}

/// Only the first call takes turns, or one contended account would keep hundreds from their other owners.
/// The calls before a contended one go on without it.
void round::give_way(const std::vector<std::string>& stale_accounts) {
  const auto first_hit = std::ranges::find_if(calls_, [&](const open_call& each) {
    return std::ranges::any_of(stale_accounts, [&](const auto& account) { return each.involves(account); });
  });
  if (first_hit == calls_.end()) return;
  if (first_hit != calls_.begin()) return cut_at(first_hit);
  if (turn_.holder == holder_id::none) turn_.holder = persistence::random_id<holder_id>(context_.random);
  for (const auto& account : stale_accounts) {
    if (first_hit->involves(account) && std::ranges::count(turn_.accounts, account) == 0)
      turn_.accounts.push_back(account);
  }
  take_calls();
}

bool round::has_waited_enough(const wallet& locked, bool is_shared_host, instant now) const {
  const auto deadline = context_.settings.deadline;
  const auto brief = std::min<instant::duration>(deadline / 4, 2500ms);
  // Other engines that wait for the same locked account lock the host whenever they test it.
  if (const auto since = locked.locked_from_outside_since)
    return now - *since >= (is_shared_host ? brief : lasting_lock);
  const bool can_outwait_it = deadline >= 2 * persistence::session_idle_limit;
  return now - locked.locked_since.value_or(now) >= (can_outwait_it ? longest_engine_lock : brief);
}

/// Fails the calls that wait for a locked account, if others wait for them.
void round::step_aside(const wallet& locked) {
  const auto cause = fmt::format("another session has locked account {}", economy::in_quotes(locked.id));
  for (const auto& each : calls_) {
    if (std::ranges::count(each.learnt, locked.id) != 0) each.call->fail(error_code::database, cause, "");
  }
  if (private_copies_.contains(locked.id)) return;
  context_.admission.note_locked(locked.id, true);
  if (const auto first = context_.admission.first_in_the_way(locked.id))
    first->give_up(error_code::database, cause);
}

void round::note_unlocked(wallet& account) {
  account.locked_from_outside_since.reset();
  if (std::exchange(account.locked_since, std::nullopt)) context_.admission.note_locked(account.id, false);
}

void round::fail_all(std::string_view cause) {
  for (const auto& each : std::exchange(calls_, {})) each.call->fail(error_code::database, cause);
}

}  // namespace bursar::actors
