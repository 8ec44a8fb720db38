// A client's open requests: which node each goes to, and when. It does no I/O, and is for one thread at a
// time.
#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include <bursar/service.hpp>

#include "actors/failure_order.hpp"

namespace bursar::nodes {

using instant = std::chrono::steady_clock::time_point;

/// A result, and the callback to give it to once no lock is held.
using answers = std::vector<std::pair<service::callback, result>>;

/// Of the requests that fail behind another, those that are still here end at once. Those that are on a node
/// are left to the node, and are never sent again.
class routing {
 public:
  /// Sends a request to a node, with what that node is to know of its sender.
  using transport = std::function<void(std::size_t node, const request&, actors::sender)>;

  routing(const std::vector<std::string>& node_names, transport);

  /// Deadlines must come in ascending order.
  void add(request, service::callback, instant deadline, actors::sender = {});

  void node_up(std::size_t node);
  /// What was sent there goes to the next node.
  void node_down(std::size_t node, answers&);

  void on_reply(std::size_t node, std::uint64_t id, result, answers&, actors::culprit = {});

  /// Answers what is due by `now`. Also gives nodes that were stopping another try, and stops waiting for
  /// those that are slow to connect.
  void expire(instant now, error_code, std::string_view message, answers&);

  [[nodiscard]] std::size_t size() const { return open_.size(); }
  [[nodiscard]] std::optional<instant> next_deadline() const;

 private:
  enum class health { connecting, up, stopping, down };

  struct node {
    std::string name;
    health state = health::connecting;
  };

  struct open_request {
    request asked;
    service::callback done;
    instant deadline;
    actors::sender from;
    std::vector<std::string> accounts;
    std::optional<std::size_t> sent_to{};
    /// An earlier attempt got no answer that settles it.
    bool may_have_landed = false;
    /// It was on a node when an earlier request failed.
    bool behind_failure = false;
  };

  /// An account's requests are on one node at a time, which keeps their order.
  struct line {
    std::set<std::uint64_t> waiting;
    std::set<std::uint64_t> sent;
    std::size_t node = 0;
    /// Of the last failure, and of the writes that failed behind it.
    std::set<std::string> failed_keys;
  };

  [[nodiscard]] std::optional<std::size_t> choose_node(const std::string& account) const;
  [[nodiscard]] std::optional<std::size_t> node_for(const open_request&) const;
  bool try_send(std::uint64_t id);
  void advance();
  void advance_all();
  void take_back(std::uint64_t id);
  std::set<std::uint64_t> those_behind(std::uint64_t failed_id, actors::culprit);
  void finish(std::uint64_t id, result, answers&, actors::culprit = {});
  void answer(std::uint64_t id, result, answers&, actors::culprit = {});

  std::vector<node> nodes_;
  transport send_;
  std::uint64_t last_id_ = 0;
  std::map<std::uint64_t, open_request> open_;
  std::unordered_map<std::string, line> lines_;
  actors::failure_order order_;
  /// Accounts whose lines have changed since the last `advance`.
  std::vector<std::string> changed_;
};

}  // namespace bursar::nodes
