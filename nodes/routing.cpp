#include "nodes/routing.hpp"

#include <algorithm>
#include <utility>

#include "economy/requests.hpp"

namespace bursar::nodes {

routing::routing(const std::vector<std::string>& node_names, sender send) : send_(std::move(send)) {
  for (const auto& name : node_names) nodes_.push_back({name});
}

void routing::add(request asked, service::callback done, instant deadline) {
  auto accounts = economy::other_parties(asked);
  accounts.push_back(asked.account);
  const auto id = ++last_id_;
  for (const auto& account : accounts) lines_[account].waiting.insert(id);
  open_.try_emplace(id, open_request{std::move(asked), std::move(done), deadline, std::move(accounts)});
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

bool routing::try_send(std::uint64_t id) {
  auto& next = open_.at(id);
  const auto target = choose_node(next.asked.account);
  if (!target) return false;
  for (const auto& account : next.accounts) {
    const auto& queue = lines_.at(account);
    if (*queue.waiting.begin() != id || (queue.sent != 0 && queue.node != *target)) return false;
  }
  for (const auto& account : next.accounts) {
    auto& queue = lines_.at(account);
    queue.waiting.erase(id);
    ++queue.sent;
    queue.node = *target;
  }
  next.sent_to = target;
  send_(*target, id, next.asked);
  return true;
}

void routing::advance(std::vector<std::string> accounts) {
  while (!accounts.empty()) {
    const auto queue = lines_.find(accounts.back());
    accounts.pop_back();
    if (queue == lines_.end()) continue;
    if (queue->second.waiting.empty()) {
      if (queue->second.sent == 0) lines_.erase(queue);
    } else if (const auto id = *queue->second.waiting.begin(); try_send(id)) {
      const auto& freed = open_.at(id).accounts;
      accounts.insert(accounts.end(), freed.begin(), freed.end());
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
    --lines_.at(account).sent;
    lines_.at(account).waiting.insert(id);
  }
}

void routing::node_up(std::size_t index) {
  nodes_.at(index).state = health::up;
  advance_all();
}

void routing::node_down(std::size_t index) {
  if (std::exchange(nodes_.at(index).state, health::down) == health::down) return;
  for (auto& [id, each] : open_) {
    if (each.sent_to != index) continue;
    each.may_have_landed = true;
    take_back(id);
  }
  advance_all();
}

void routing::on_reply(std::size_t from, std::uint64_t id, result reply, answers& ready) {
  const auto found = open_.find(id);
  if (found == open_.end() || found->second.sent_to != from) return;
  if (reply.error == error_code::stopping) nodes_.at(from).state = health::stopping;
  if (reply.status == status::unknown) found->second.may_have_landed = true;
  const auto accounts = found->second.accounts;
  // A resend would land behind any later request that is on the node already.
  const bool is_only =
      std::ranges::all_of(accounts, [&](const auto& account) { return lines_.at(account).sent == 1; });
  if (reply.error == error_code::stopping || (reply.status == status::unknown && is_only)) {
    take_back(id);
  } else {
    finish(id, std::move(reply), ready);
  }
  advance(accounts);
}

void routing::finish(std::uint64_t id, result reply, answers& ready) {
  auto ended = std::move(open_.extract(id).mapped());
  for (const auto& account : ended.accounts) {
    auto& queue = lines_.at(account);
    if (queue.waiting.erase(id) == 0) --queue.sent;
  }
  if (reply.status == status::unavailable && ended.may_have_landed && economy::is_write(ended.asked)) {
    reply = economy::reply_to(ended.asked, error_code::in_doubt,
                              "the request may have reached a node: send the same request again");
  }
  ready.emplace_back(std::move(ended.done), std::move(reply));
}

void routing::expire(instant now, error_code error, std::string_view message, answers& ready) {
  std::vector<std::string> accounts;
  while (!open_.empty() && open_.begin()->second.deadline <= now) {
    auto& [id, late] = *open_.begin();
    late.may_have_landed = late.may_have_landed || late.sent_to;
    accounts.insert(accounts.end(), late.accounts.begin(), late.accounts.end());
    finish(id, economy::reply_to(late.asked, error, std::string{message}), ready);
  }
  advance(std::move(accounts));
  for (std::size_t index = 0; index < nodes_.size(); ++index) {
    if (nodes_[index].state == health::stopping) node_up(index);
    const bool another_is_up = std::ranges::count(nodes_, health::up, &node::state) != 0;
    if (nodes_[index].state == health::connecting && another_is_up) node_down(index);
  }
}

std::optional<instant> routing::next_deadline() const {
  if (open_.empty()) return std::nullopt;
  return open_.begin()->second.deadline;
}

}  // namespace bursar::nodes
