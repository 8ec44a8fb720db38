#include "actors/admission.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "actors/call.hpp"

namespace bursar::actors {
namespace {

/// About one commit's worth, which costs little more time than one request.
constexpr std::size_t min_engine_weight = 1024;
constexpr std::size_t min_account_weight = 64;

std::string identity_of(const call& subject) {
  return economy::resend_identity(subject.request());
}

}  // namespace

admission::admission(const settings& chosen)
    : settings_(chosen), budgets_(5, {chosen.deadline, min_engine_weight}) {}

time_budget& admission::budget_for(const call& subject) {
  const auto kind = economy::class_of(subject.work());
  if (kind != economy::work_class::light) return budgets_[kind == economy::work_class::medium ? 3 : 4];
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
      lack = fmt::format("account {} has {} requests pending", economy::in_quotes(account), queue->pending);
    }
  });
  return lack;
}

void admission::join_queue(call& next, const std::string& account) {
  auto& entered = next.place();
  const account_queue empty{0, 0, {settings_.deadline, min_account_weight}};
  auto& named = *queues_.try_emplace(account, empty).first;
  auto& queue = named.second;
  if (queue.budget.weight() >= min_account_weight) entered.shared_budget_ = nullptr;
  entered.queues_.push_back(&named);
  order_.join(entered.number_, account, std::ranges::count(next.sender().follows_in, account) != 0);
  ++queue.open;
  queue.budget.add(next.weight());
  ++queue.pending;
}

std::optional<result> admission::enter(call& next) {
  const std::scoped_lock lock{mutex_};
  if (auto blocked = next.sender().turn_away(next.request())) return blocked;
  if (auto lack = lack_of_room(next)) {
    next.sender().note_failure(next.request(), error_code::overloaded);
    return economy::reply_to(next.request(), error_code::overloaded, std::move(*lack));
  }

  auto& entered = next.place();
  entered.stage_ = place::stage::open;
  entered.number_ = ++last_number_;
  open_.emplace_hint(open_.end(), entered.number_, &next);
  entered.shared_budget_ = &budget_for(next);
  ++pending_;
  entered.host_ = &next.request().account;
  // A chargeback, or a lookup by source or item, names no account.
  if (!next.request().account.empty()) {
    next.for_each_account([&](const std::string& account) { join_queue(next, account); });
    // The id breaks a tie, so that two accounts that only trade with each other keep one host.
    const auto busiest = std::ranges::max_element(entered.queues_, [](const auto& a, const auto& b) {
      return std::pair{a->second.open, std::string_view{b->first}} <
             std::pair{b->second.open, std::string_view{a->first}};
    });
    entered.host_ = &(*busiest)->first;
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
    each->second.budget.count_served(served.weight(), now - served.arrived(), now);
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
    if (!at_fault && each->second.is_locked) at_fault = each->first;
  }
  failures ended{{&first, nullptr}};
  // A sweep fails nothing else: no caller counts on it, or could send it again.
  const bool has_caller = economy::summary_of(first.request()).has_caller;
  for (const auto number :
       has_caller ? order_.fail(first.place().number_, at_fault) : std::set<failure_order::id>{}) {
    // One that is being destroyed can't be committed, and fails by itself.
    if (auto behind = open_.at(number)->weak_from_this().lock())
      ended.push_back({behind.get(), std::move(behind)});
  }
  // The last gate first. In the other order, an account could drop a closed call and commit the next one,
  // before that one's gate is closed.
  std::vector<bool> may_land(ended.size());
  for (auto index = ended.size(); index-- != 0;) {
    may_land[index] = ended[index].failed->close() == persistence::gate::closing::may_land;
  }
  for (std::size_t index = 0; index < ended.size(); ++index) {
    auto& failed = *ended[index].failed;
    close(failed);
    hosts_of_failures_.insert(failed.place().host());
    failed.sender().note_failure(failed.request(), error, at_fault);
    ended[index].reply =
        failed_result(failed, may_land[index],
                      index == 0 ? economy::reply_to(failed.request(), error, std::string{message})
                                 : failure_order::failure_behind(failed.request(), error));
  }
  return ended;
}

bool admission::bars(const call& later, const result& reply) const {
  const auto& from = later.sender();
  return order_.bars(later.place().number_, reply) ||
         (from.order && from.order->bars(from.request_id, reply));
}

void admission::note_locked(const std::string& account, bool is_locked) {
  const std::scoped_lock lock{mutex_};
  if (const auto found = queues_.find(account); found != queues_.end()) found->second.is_locked = is_locked;
}

std::shared_ptr<call> admission::first_in_the_way(const std::string& account) const {
  const std::scoped_lock lock{mutex_};
  const auto first = order_.first_in_the_way(account);
  return first ? open_.at(*first)->weak_from_this().lock() : nullptr;
}

result admission::failed_result(call& failed, bool may_land, result unavailable) {
  if (!economy::may_store(failed.request())) return unavailable;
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
  open_.erase(ended.number_);
  order_.leave(ended.number_);
  if (ended.shared_budget_ != nullptr) ended.shared_budget_->remove(subject.weight());
  for (auto* queue : ended.queues_) {
    --queue->second.open;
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
    if (--each->second.pending == 0) queues_.erase(queues_.find(each->first));
  }
}

std::shared_ptr<call> admission::oldest() const {
  const std::scoped_lock lock{mutex_};
  for (const auto& [number, each] : open_) {
    if (auto alive = each->weak_from_this().lock()) return alive;
  }
  return nullptr;
}

std::set<std::string> admission::take_hosts_of_failures() {
  const std::scoped_lock lock{mutex_};
  return std::exchange(hosts_of_failures_, {});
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
