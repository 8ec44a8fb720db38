#include "actors/round.hpp"

#include <fmt/format.h>

namespace bursar::actors {
namespace {

using namespace std::chrono_literals;
using economy::condition;
using persistence::holder_id;
using persistence::job;
using persistence::verdict;

/// Once is a player who changed shards. Twice in one round is a rival.
constexpr int stale_before_turn = 2;

constexpr std::string_view too_late = "the database didn't get to this request in time";

}  // namespace

std::size_t weight_of(const call& asked, const context& shared, const wallet& own) {
  return economy::weight(asked.request(), {.shop = shared.catalogs.shop_size(),
                                           .balance = own.state ? own.state->balances.size() : 0});
}

round::round(context& shared, std::vector<wallet> wallets, std::vector<call_ptr> calls)
    : context_(shared), wallets_(std::move(wallets)), calls_(std::move(calls)) {}

bool round::guarded(const auto& step, job& next) {
  pause_ = {};
  try {
    if (step()) return true;
  } catch (const std::exception& cause) {
    context_.log.write(log_level::error, "exception",
                       fmt::format("the requests of account {} failed: {}",
                                   economy::quoted(wallets_.front().id), cause.what()));
    fail_all(cause.what());
    for (auto& each : wallets_) each.state.reset();
  }
  if (turn_ == holder_id::none) return false;
  next.task = persistence::turn_release{};
  address(next);
  turn_ = holder_id::none;
  return true;
}

bool round::start(job& next) {
  return guarded([&] { return decide(next); }, next);
}

bool round::resume(job& finished, job& next) {
  return guarded([&] { return absorb(finished, next); }, next);
}

bool round::absorb(job& finished, job& next) {
  const auto* written = std::get_if<persistence::submission>(&finished.task);
  if (written != nullptr) wallets_.front().blocked = finished.alone;
  switch (finished.verdict.value_or(verdict::failed)) {
    case verdict::done:
      if (written != nullptr) adopt(*written);
      if (auto* loaded = std::get_if<persistence::load>(&finished.task)) adopt(*loaded);
      break;
    case verdict::stale:
      if (++times_stale_ == stale_before_turn) turn_ = persistence::random_id<holder_id>(context_.random);
      if (times_stale_ > stale_before_turn) {
        pause_ = persistence::backoff(times_stale_ - stale_before_turn, 500us, 10ms, context_.random);
      }
      return ask_for_load(next);
    case verdict::misinformed: return ask_for_load(next);
    case verdict::expired: fail_all(too_late); break;
    case verdict::failed: fail_all(finished.fault); break;
  }
  return decide(next);
}

void round::adopt(persistence::load& loaded) {
  for (std::size_t party = 0; party < wallets_.size(); ++party) {
    if (!loaded.states.at(party)) continue;
    wallets_[party].state = std::move(loaded.states[party]);
    // The head may have moved because the database lost the rows that are cached.
    wallets_[party].recent = {};
  }
  facts_ = std::move(loaded.facts);
  loaded_catalog_ = std::move(loaded.catalog);
}

void round::adopt(const persistence::submission& written) {
  const auto& committed = draft_.value();
  turn_ = holder_id::none;
  for (const auto& entry : committed.entries()) {
    apply(std::ranges::find(wallets_, entry.account, &wallet::id)->state.value(), entry);
  }
  wallets_.front().recent.remember(written.rows, context_.settings.recent_keys);
  for (const auto& entry : committed.entries()) {
    if (!economy::summary_of(*entry.request).changes_supply) continue;
    for (const auto& line : entry.lines) {
      context_.instruments.count_change(entry.request->op.index(), line.asset, line.change);
    }
  }
  for (std::size_t index = 0; index < calls_.size(); ++index)
    calls_[index]->finish(std::move(replies_[index]));
  calls_.clear();
}

bool round::decide(job& next) {
  drop_late_calls();
  if (calls_.empty()) return false;
  begin_draft();
  auto& draft = draft_.value();
  const auto catalog = loaded_catalog_ ? loaded_catalog_ : context_.catalogs.latest();
  const auto now = context_.calendar_now();

  // An account that isn't loaded is taken as empty, only to learn what to ask along with it.
  bool must_read = std::ranges::any_of(wallets_, [](const wallet& each) { return !each.state; });
  replies_.clear();
  replies_.reserve(calls_.size());
  std::ptrdiff_t answered = 0;
  for (const auto& each : calls_) {
    auto [reply, needs] = economy::decide({each, &each->request()}, draft, catalog->terms, now);
    must_read = must_read || needs == condition::more_facts;
    const bool settled = needs == condition::none || (needs == condition::fresh_read && loaded_catalog_);
    if (settled && !must_read && economy::has_failed(reply)) {
      // The calls behind it fail with it, so the draft is made again without them.
      each->fail(reply.error, reply.message);
      return decide(next);
    }
    if (settled && !must_read && replies_.empty()) {
      each->finish(std::move(reply));
      ++answered;
    } else {
      replies_.push_back(std::move(reply));
    }
  }
  calls_.erase(calls_.begin(), calls_.begin() + answered);
  if (calls_.empty()) return false;
  if (must_read || draft.entries().empty()) return ask_for_load(next);

  next.task = persistence::to_submission(draft, *catalog);
  next.alone = wallets_.front().blocked;
  address(next);
  return true;
}

void round::drop_late_calls() {
  std::erase_if(calls_, [now = context_.now()](const call_ptr& each) {
    const bool late = each->is_closed() || each->is_nearly_late(now);
    if (late) each->fail(error_code::database, too_late);
    return late;
  });
}

void round::begin_draft() {
  static const economy::account_state empty;
  for (const auto& each : calls_) {
    if (!economy::is_write(each->request())) continue;
    if (auto first = wallets_.front().recent.recall(each->request())) {
      facts_.keys.try_emplace(economy::unique_key(each->request()), std::move(first));
    }
  }
  std::vector<economy::account_view> views;
  views.reserve(wallets_.size());
  for (const auto& each : wallets_) views.emplace_back(each.id, each.state ? *each.state : empty);
  draft_.emplace(std::move(views), facts_, economy::commit_id{context_.random()});
}

void round::fail_all(std::string_view cause) {
  for (const auto& each : std::exchange(calls_, {})) each->fail(error_code::database, cause);
}

void round::address(job& next) const {
  next.accounts.clear();
  for (const auto& each : wallets_) {
    next.accounts.push_back({each.id, each.state ? std::optional{each.state->head} : std::nullopt});
  }
  next.gates.assign(calls_.begin(), calls_.end());
  next.due = calls_.empty() ? instant::max() : calls_.front()->deadline();
  for (const auto& each : calls_) next.weight += weight_of(*each, context_, wallets_.front());
  next.turn = turn_;
}

bool round::ask_for_load(job& next) {
  // They will be made again, and may be large.
  replies_.clear();
  next.task = persistence::load{draft_.value().asked()};
  address(next);
  return true;
}

}  // namespace bursar::actors
