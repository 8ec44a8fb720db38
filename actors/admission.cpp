#include "actors/admission.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "actors/call.hpp"

namespace bursar::actors {
namespace {

/// About one commit's worth, which costs little more time than one request.
constexpr std::size_t min_engine_weight = 1024;
constexpr std::size_t min_account_weight = 64;

std::pair<std::string, std::string> identity_of(const call& subject) {
  return {subject.request().account, economy::unique_key(subject.request())};
}

}  // namespace

admission::admission(const settings& chosen)
    : settings_(chosen),
      budgets_{{{chosen.deadline, min_engine_weight},
                {chosen.deadline, min_engine_weight},
                {chosen.deadline, min_engine_weight}}} {}

time_budget& admission::budget_for(const call& subject) {
  if (economy::is_write(subject.request())) return budgets_[0];
  return subject.weight() == 1 ? budgets_[1] : budgets_[2];
}

std::optional<std::string> admission::lack_of_room(const call& next) {
  const bool timed = !next.sender().paces_itself;
  if (pending_ >= settings_.max_pending) return fmt::format("the engine has {} requests pending", pending_);
  if (timed && budget_for(next).is_full())
    return "the engine has all the requests that it can finish in time";
  std::optional<std::string> lack;
  next.for_each_account([&](const std::string& account) {
    const auto* queue = economy::find(queues_, account);
    if (queue == nullptr) return;
    if (queue->pending >= settings_.max_pending_per_account || (timed && queue->budget.is_full())) {
      lack = fmt::format("account {} has {} requests pending", economy::quoted(account), queue->pending);
    }
  });
  return lack;
}

void admission::join_queue(call& next, const std::string& account) {
  auto& entered = next.place();
  const account_queue empty{{}, 0, {settings_.deadline, min_account_weight}};
  auto& named = *queues_.try_emplace(account, empty).first;
  auto& queue = named.second;
  if (queue.budget.weight() >= min_account_weight) entered.shared_budget_ = nullptr;
  entered.queues_.push_back({&named, queue.open.insert(queue.open.end(), &next)});
  queue.budget.add(next.weight());
  ++queue.pending;
}

std::optional<result> admission::enter(call& next) {
  const std::scoped_lock lock{mutex_};
  if (auto held = next.sender().turn_away(next.request())) return held;
  if (auto lack = lack_of_room(next)) {
    next.sender().note_failure(next.request(), error_code::overloaded);
    return economy::reply_to(next.request(), error_code::overloaded, std::move(*lack));
  }

  auto& entered = next.place();
  entered.stage_ = place::stage::open;
  entered.number_ = ++last_number_;
  entered.by_arrival_ = by_arrival_.insert(by_arrival_.end(), &next);
  entered.shared_budget_ = &budget_for(next);
  ++pending_;
  entered.host_ = &next.request().account;
  // A lookup by source or item names no account.
  if (!next.request().account.empty()) {
    next.for_each_account([&](const std::string& account) { join_queue(next, account); });
    // The id breaks a tie, so that two accounts that only trade with each other keep one host.
    const auto busiest = std::ranges::max_element(entered.queues_, [](const auto& a, const auto& b) {
      return std::pair{a.queue->second.open.size(), std::string_view{b.queue->first}} <
             std::pair{b.queue->second.open.size(), std::string_view{a.queue->first}};
    });
    entered.host_ = &busiest->queue->first;
  }
  if (entered.shared_budget_ != nullptr) entered.shared_budget_->add(next.weight());
  return std::nullopt;
}

bool admission::complete(call& served, bool replayed, instant now) {
  const std::scoped_lock lock{mutex_};
  auto& ended = served.place();
  if (ended.stage_ != place::stage::open) return false;
  // A replay may have needed no database, and would make the engine seem faster than it is.
  if (ended.shared_budget_ != nullptr && !replayed) {
    ended.shared_budget_->count_served(served.weight(), now - served.arrived(), now);
  }
  for (const auto& each : ended.queues_) {
    each.queue->second.budget.count_served(served.weight(), now - served.arrived(), now);
  }
  served.close();
  close(served);
  return true;
}

admission::failures admission::fail(call& first, error_code error, std::string_view message,
                                    culprit at_fault) {
  const std::scoped_lock lock{mutex_};
  if (first.place().stage_ != place::stage::open) return {};
  for (const auto& each : first.place().queues_) {
    if (!at_fault && each.queue->second.is_locked) at_fault = each.queue->first;
  }
  auto ended = with_those_behind(first, at_fault);
  // The last gate first. In the other order, an account could drop a closed call and commit the next one,
  // before that one's gate is closed.
  std::vector<bool> may_land(ended.size());
  for (auto index = ended.size(); index-- != 0;) {
    may_land[index] = ended[index].failed->close() == persistence::gate::closing::may_land;
  }
  for (std::size_t index = 0; index < ended.size(); ++index) {
    auto& failed = *ended[index].failed;
    close(failed);
    failed.sender().note_failure(failed.request(), error, at_fault);
    ended[index].reply =
        failed_result(failed, may_land[index],
                      index == 0 ? economy::reply_to(failed.request(), error, std::string{message})
                                 : economy::fail_behind(failed.request(), error));
  }
  return ended;
}

admission::failures admission::with_those_behind(call& first, culprit at_fault) {
  failures found{{&first, nullptr}};
  if (!economy::summary_of(first.request()).has_caller) return found;
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (auto [queue, at] : found[next].failed->place().queues_) {
      if (at_fault && at_fault != queue->first) {
        let_through(queue->second, found[next].failed->place());
        continue;
      }
      for (++at; at != queue->second.open.end() && (*at)->place().stage_ == place::stage::open; ++at) {
        // One that is being destroyed can't be committed, and fails by itself.
        auto behind = (*at)->weak_from_this().lock();
        if (!behind) continue;
        behind->place().stage_ = place::stage::failing;
        found.push_back({*at, std::move(behind)});
      }
    }
  }
  std::ranges::sort(found, {}, [](const failure& each) { return each.failed->place().number_; });
  return found;
}

void admission::let_through(account_queue& queue, const place& failed) const {
  const bool has_some_left = queue.open.front()->place().number_ <= queue.let_through_until;
  queue.let_through_after =
      has_some_left ? std::min(queue.let_through_after, failed.number_) : failed.number_;
  queue.let_through_until = last_number_;
}

bool admission::follows_failure(const call& later, const std::string& account) const {
  const std::scoped_lock lock{mutex_};
  const auto* queue = economy::find(queues_, account);
  const auto number = later.place().number_;
  return queue != nullptr && number > queue->let_through_after && number <= queue->let_through_until;
}

void admission::note_locked(const std::string& account, bool is_locked) {
  const std::scoped_lock lock{mutex_};
  if (const auto found = queues_.find(account); found != queues_.end()) found->second.is_locked = is_locked;
}

std::shared_ptr<call> admission::first_in_the_way(const std::string& account) const {
  const std::scoped_lock lock{mutex_};
  const auto* own = economy::find(queues_, account);
  if (own == nullptr) return nullptr;
  const auto is_stranger = [&](const call* each) { return !each->names(account); };
  // What isn't behind one of its calls in a queue isn't behind a later one either.
  std::set<const account_queue*> searched{own};
  for (auto* suspect : own->open) {
    for (const auto& [queue, at] : suspect->place().queues_) {
      if (!searched.insert(&queue->second).second) continue;
      if (std::any_of(at, queue->second.open.end(), is_stranger)) return suspect->weak_from_this().lock();
    }
  }
  return nullptr;
}

result admission::failed_result(call& failed, bool may_land, result unavailable) {
  if (!economy::is_write(failed.request())) return unavailable;
  if (may_land && in_doubt_.try_emplace(identity_of(failed), &failed).second) {
    failed.place().stage_ = place::stage::in_doubt;
  }
  if (in_doubt_.empty() || !in_doubt_.contains(identity_of(failed))) return unavailable;
  return economy::reply_to(failed.request(), error_code::in_doubt,
                           "the commit is in doubt: send the same request again");
}

void admission::close(call& subject) {
  auto& ended = subject.place();
  ended.stage_ = place::stage::answered;
  by_arrival_.erase(ended.by_arrival_);
  if (ended.shared_budget_ != nullptr) ended.shared_budget_->remove(subject.weight());
  for (const auto& [queue, at] : ended.queues_) {
    queue->second.open.erase(at);
    queue->second.budget.remove(subject.weight());
  }
}

void admission::leave(call& subject) {
  const std::scoped_lock lock{mutex_};
  const auto stage = std::exchange(subject.place().stage_, place::stage::outside);
  if (stage == place::stage::outside) return;
  if (stage == place::stage::in_doubt) in_doubt_.erase(identity_of(subject));
  --pending_;
  for (const auto& each : subject.place().queues_) {
    if (--each.queue->second.pending == 0) queues_.erase(queues_.find(each.queue->first));
  }
}

std::shared_ptr<call> admission::oldest() const {
  const std::scoped_lock lock{mutex_};
  for (auto* each : by_arrival_) {
    if (auto alive = each->weak_from_this().lock()) return alive;
  }
  return nullptr;
}

std::size_t admission::pending() const {
  const std::scoped_lock lock{mutex_};
  return pending_;
}

bool admission::has_pending(const std::string& account) const {
  const std::scoped_lock lock{mutex_};
  return queues_.contains(account);
}

}  // namespace bursar::actors
