#include "nodes/routing.hpp"

#include <algorithm>
#include <utility>

#include "economy/request/requests.hpp"

namespace bursar::nodes {

routing::routing(const std::vector<std::string>& node_names, transport send) : send_(std::move(send)) {
  for (const auto& name : node_names) nodes_.push_back({name});
}

void routing::add(request asked, service::callback done, instant deadline, actors::sender from) {
  auto accounts = economy::accounts_of(asked);
  const auto id = ++last_id_;
  for (const auto& account : accounts) {
    lines_[account].waiting.insert(id);
    order_.join(id, account, std::ranges::count(from.follows_in, account) != 0);
  }
  open_.try_emplace(
      id, open_request{std::move(asked), std::move(done), deadline, std::move(from), std::move(accounts)});
  try_send(id);
}

/// Rendezvous hashing: when a node goes, only its own accounts move.
std::optional<std::size_t> routing::choose_node(const std::string& account) const {
  std::optional<std::size_t> best;
  std::size_t best_score = 0;
  for (std::size_t index = 0; index < nodes_.size(); ++index) {
    if (nodes_[index].state != health::up && nodes_[index].state != health::connecting) continue;
    if (const auto score = std::hash<std::string>{}(nodes_[index].name + ' ' + account);
        score >= best_score) {
      best = index;
      best_score = score;
    }
  }
  return best && nodes_[*best].state == health::up ? best : std::nullopt;
}

/// A request for several accounts follows any of them that is on a node already. Otherwise the deposits into
/// one bank would go to their senders' nodes, one at a time.
std::optional<std::size_t> routing::node_for(const open_request& next) const {
  for (const auto& account : next.accounts) {
    const auto& queue = lines_.at(account);
    if (next.accounts.size() > 1 && !queue.sent.empty() && nodes_[queue.node].state == health::up)
      return queue.node;
  }
  return choose_node(next.asked.account);
}

bool routing::try_send(std::uint64_t id) {
  auto& next = open_.at(id);
  const auto target = node_for(next);
  if (!target) return false;
  for (const auto& account : next.accounts) {
    const auto& queue = lines_.at(account);
    if (*queue.waiting.begin() != id) return false;
    // The node would turn it away with those that are behind a failure.
    if (!queue.sent.empty() && (queue.node != *target || open_.at(*queue.sent.rbegin()).behind_failure))
      return false;
  }
  std::vector<std::string> follows_in;
  for (const auto& account : next.accounts) {
    auto& queue = lines_.at(account);
    const auto& from = next.from;
    if (order_.follows_failure(id, account) ||
        (from.order && from.order->follows_failure(from.request_id, account)))
      follows_in.push_back(account);
    queue.waiting.erase(id);
    queue.sent.insert(id);
    queue.node = *target;
  }
  next.sent_to = target;
  send_(*target, next.asked, {nullptr, id, next.from.paces_itself, std::move(follows_in)});
  return true;
}

void routing::advance() {
  while (!changed_.empty()) {
    const auto queue = lines_.find(changed_.back());
    changed_.pop_back();
    if (queue == lines_.end()) continue;
    if (queue->second.waiting.empty()) {
      if (queue->second.sent.empty()) lines_.erase(queue);
    } else if (const auto id = *queue->second.waiting.begin(); try_send(id)) {
      const auto& freed = open_.at(id).accounts;
      changed_.insert(changed_.end(), freed.begin(), freed.end());
    }
  }
}

void routing::advance_all() {
  for (const auto& [id, each] : open_) {
    if (!each.sent_to) try_send(id);
  }
}

void routing::take_back(std::uint64_t id) {
  auto& sent = open_.at(id);
  if (!std::exchange(sent.sent_to, std::nullopt)) return;
  for (const auto& account : sent.accounts) {
    lines_.at(account).sent.erase(id);
    lines_.at(account).waiting.insert(id);
    changed_.push_back(account);
  }
}

void routing::node_up(std::size_t index) {
  nodes_.at(index).state = health::up;
  advance_all();
}

void routing::node_down(std::size_t index, answers& ready) {
  if (std::exchange(nodes_.at(index).state, health::down) == health::down) return;
  for (auto next = open_.begin(); next != open_.end();) {
    auto& [id, each] = *next++;
    if (each.sent_to != index) continue;
    each.may_have_landed = true;
    if (each.behind_failure) {
      answer(id, actors::failure_order::failure_behind(each.asked, error_code::database), ready);
    } else {
      take_back(id);
    }
  }
  advance_all();
  advance();
}

void routing::on_reply(std::size_t from, std::uint64_t id, result reply, answers& ready,
                       actors::culprit at_fault) {
  const auto found = open_.find(id);
  if (found == open_.end() || found->second.sent_to != from) return;
  auto& replied = found->second;
  const bool stopping = reply.error == error_code::stopping;
  if (stopping) nodes_.at(from).state = health::stopping;
  if (reply.status == status::unknown) replied.may_have_landed = true;
  // A resend would land behind any later request that is on the node already.
  const bool is_only = std::ranges::all_of(
      replied.accounts, [&](const auto& account) { return lines_.at(account).sent.size() == 1; });
  if (!replied.behind_failure && (stopping || (reply.status == status::unknown && is_only))) {
    take_back(id);
    try_send(id);
  } else {
    finish(id, std::move(reply), ready, at_fault);
  }
  advance();
}

std::set<std::uint64_t> routing::those_behind(std::uint64_t id, actors::culprit at_fault) {
  const auto& failed = open_.at(id);
  if (!failed.behind_failure) {
    for (const auto& account : failed.accounts) lines_.at(account).failed_keys.clear();
    return order_.fail(id, at_fault);
  }
  // What was behind the first failure has been dealt with. What came since waits for the last of those.
  const auto is_last = [&](const auto& account) { return lines_.at(account).sent.size() == 1; };
  auto behind =
      std::ranges::any_of(failed.accounts, is_last) ? order_.fail(id, at_fault) : std::set<std::uint64_t>{};
  // A resend keeps the place that it first had.
  std::erase_if(behind, [&](std::uint64_t later) {
    const auto& asked = open_.at(later).asked;
    return economy::may_store(asked) &&
           lines_.at(asked.account).failed_keys.contains(economy::unique_key(asked));
  });
  return behind;
}

void routing::finish(std::uint64_t id, result reply, answers& ready, actors::culprit at_fault) {
  const auto behind = economy::has_failed(reply) ? those_behind(id, at_fault) : std::set<std::uint64_t>{};
  const auto cause = reply.error;
  answer(id, std::move(reply), ready, at_fault);
  for (const auto later : behind) {
    auto& each = open_.at(later);
    each.behind_failure = true;
    if (each.sent_to) {
      each.from.note_failure(each.asked, cause, at_fault);
    } else {
      answer(later, actors::failure_order::failure_behind(each.asked, cause), ready, at_fault);
    }
  }
}

void routing::answer(std::uint64_t id, result reply, answers& ready, actors::culprit at_fault) {
  auto ended = std::move(open_.extract(id).mapped());
  order_.leave(id);
  if (economy::has_failed(reply) && economy::may_store(ended.asked) && !ended.accounts.empty()) {
    lines_.at(ended.asked.account).failed_keys.insert(economy::unique_key(ended.asked));
  }
  for (auto& account : ended.accounts) {
    lines_.at(account).waiting.erase(id);
    lines_.at(account).sent.erase(id);
    changed_.push_back(std::move(account));
  }
  if (economy::has_failed(reply)) ended.from.note_failure(ended.asked, reply.error, at_fault);
  if (reply.status == status::unavailable && ended.may_have_landed && economy::may_store(ended.asked)) {
    reply = economy::reply_to(ended.asked, error_code::in_doubt,
                              "the request may have reached a node: send the same request again");
  }
  ready.emplace_back(std::move(ended.done), std::move(reply));
}

void routing::expire(instant now, error_code error, std::string_view message, answers& ready) {
  while (!open_.empty() && open_.begin()->second.deadline <= now) {
    auto& [id, late] = *open_.begin();
    late.may_have_landed = late.may_have_landed || late.sent_to;
    finish(id, economy::reply_to(late.asked, error, std::string{message}), ready);
  }
  advance();
  for (std::size_t index = 0; index < nodes_.size(); ++index) {
    if (nodes_[index].state == health::stopping) node_up(index);
    const bool another_is_up = std::ranges::count(nodes_, health::up, &node::state) != 0;
    if (nodes_[index].state == health::connecting && another_is_up) node_down(index, ready);
  }
}

std::optional<instant> routing::next_deadline() const {
  if (open_.empty()) return std::nullopt;
  return open_.begin()->second.deadline;
}

}  // namespace bursar::nodes
