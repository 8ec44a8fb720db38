#include <condition_variable>
#include <thread>

#include <fmt/format.h>

#include "actors/service_handle.hpp"
#include "codec/json.hpp"
#include "codec/wire.hpp"
#include "economy/request/requests.hpp"
#include "metrics/log.hpp"
#include "nodes/link.hpp"
#include "nodes/routing.hpp"

namespace bursar {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

const client_settings& checked(const client_settings& chosen) {
  if (chosen.nodes.empty() || chosen.nodes.size() > 64) throw settings_error{"a client needs 1 to 64 nodes"};
  if (chosen.deadline < 100ms || chosen.deadline > 1h)
    throw settings_error{"deadline must be from 100 ms to 1 hour"};
  if (chosen.max_pending == 0) throw settings_error{"max_pending must be at least 1"};
  for (const auto& name : chosen.nodes) codec::parse_endpoint(name);
  return chosen;
}

}  // namespace

class client::parts {
 public:
  explicit parts(client_settings chosen)
      : log_(checked(chosen).log),
        settings_(std::move(chosen)),
        routing_(settings_.nodes,
                 [this](std::size_t node, const request& asked, actors::sender as) {
                   links_.at(node)->send(as.request_id, codec::to_wire(asked), std::move(as.follows_in),
                                         as.paces_itself);
                 }),
        outages_(settings_.nodes.size()) {
    links_.reserve(settings_.nodes.size());
    for (std::size_t node = 0; node < settings_.nodes.size(); ++node) {
      links_.push_back(std::make_unique<nodes::link>(codec::parse_endpoint(settings_.nodes[node]),
                                                     settings_.tls, listener_for(node)));
    }
    timer_ = std::jthread{[this](const std::stop_token& stop) { keep_deadlines(stop); }};
  }

  /// While the links and the timer still run, so that a callback that submits more is turned away.
  void close() {
    const auto drain_ends = steady_clock::now() + 3s;
    for (bool drained = false; !drained && steady_clock::now() < drain_ends;) {
      update([&](nodes::answers&) {
        closed_ = true;
        drained = routing_.size() == 0;
      });
      if (!drained) std::this_thread::sleep_for(2ms);
    }
    update([&](nodes::answers& ready) {
      routing_.expire(nodes::instant::max(), error_code::stopping, "the client is stopping", ready);
    });
    timer_ = {};
    // They end outside the lock, which their listeners take.
    std::vector<std::unique_ptr<nodes::link>> ending;
    update([&](nodes::answers&) { ending.swap(links_); });
  }

  void submit(request asked, callback done, const actors::sender& from) {
    auto fault = codec::request_fault(asked);
    update([&](nodes::answers& ready) {
      const auto turn_away = [&](error_code error, std::string message) {
        if (error != error_code::bad_request) from.note_failure(asked, error);
        ready.emplace_back(std::move(done), economy::reply_to(asked, error, std::move(message)));
      };
      if (fault) return turn_away(error_code::bad_request, std::move(*fault));
      if (auto blocked = from.turn_away(asked))
        return ready.push_back({std::move(done), std::move(*blocked)});
      if (closed_) return turn_away(error_code::stopping, "the client is stopping");
      if (routing_.size() >= settings_.max_pending) {
        return turn_away(error_code::overloaded,
                         fmt::format("the client has {} requests pending", routing_.size()));
      }
      // A timer fires a little late, and the answer is due by the deadline.
      const auto allowed = settings_.deadline - std::min(settings_.deadline / 20, 50ms);
      routing_.add(std::move(asked), std::move(done), steady_clock::now() + allowed, from);
    });
  }

 private:
  /// Makes a change under the lock, and then runs the callbacks that it made due.
  void update(const std::function<void(nodes::answers&)>& change) {
    nodes::answers ready;
    {
      const std::scoped_lock lock{mutex_};
      change(ready);
    }
    for (auto& [done, reply] : ready) {
      try {
        if (done) done(std::move(reply));
      } catch (...) {
        log_.write(log_level::error, "callback", "a callback threw");
      }
    }
  }

  void acknowledge_failure(std::size_t node, std::uint64_t id) {
    if (node < links_.size()) links_[node]->acknowledge_failure(id);
  }

  /// Says whether that is news.
  bool note_outage(std::size_t node, const std::string& outage) {
    const std::scoped_lock lock{mutex_};
    return std::exchange(outages_[node], outage) != outage;
  }

  [[nodiscard]] std::string why_none_answered() const {
    const auto known = std::ranges::find_if_not(outages_, &std::string::empty);
    return "no node answered in time" + (known != outages_.end() ? "; " + *known : "");
  }

  nodes::link::listener listener_for(std::size_t node) {
    return {[this, node] {
              update([&](nodes::answers&) { routing_.node_up(node); });
              if (!note_outage(node, "")) return;
              log_.write(log_level::info, "node", fmt::format("node {} is back", settings_.nodes[node]));
            },
            [this, node](std::string_view cause) {
              const auto outage = fmt::format("node {} is down: {}", settings_.nodes[node], cause);
              if (note_outage(node, outage)) log_.write(log_level::warning, "node", outage);
              update([&](nodes::answers& ready) { routing_.node_down(node, ready); });
            },
            [this, node](std::uint64_t id, std::string_view bytes) {
              try {
                auto reply = codec::reply_from_wire(bytes);
                update([&](nodes::answers& ready) {
                  // Under the lock, so that whatever follows it was routed with the failure known.
                  if (economy::has_failed(reply.result)) acknowledge_failure(node, id);
                  routing_.on_reply(node, id, std::move(reply.result), ready, reply.culprit);
                });
              } catch (const codec::decode_error& cause) {
                update([&](nodes::answers&) { acknowledge_failure(node, id); });
                log_.write(log_level::error, "reply",
                           fmt::format("a reply of node {} can't be decoded: {}", settings_.nodes[node],
                                       cause.what()));
              }
            }};
  }

  void keep_deadlines(const std::stop_token& stop) {
    // No request that arrives during a wait this short can fall due in it.
    const auto longest_wait = std::min(settings_.deadline / 2, 500ms);
    std::condition_variable_any never;
    while (!stop.stop_requested()) {
      update([&](nodes::answers& ready) {
        routing_.expire(steady_clock::now(), error_code::database, why_none_answered(), ready);
      });
      std::unique_lock lock{mutex_};
      const auto latest = steady_clock::now() + longest_wait;
      never.wait_until(lock, stop, std::min(latest, routing_.next_deadline().value_or(latest)),
                       [] { return false; });
    }
  }

  metrics::log log_;
  client_settings settings_;
  std::mutex mutex_;
  bool closed_ = false;
  nodes::routing routing_;
  /// Why each node is down, or empty.
  std::vector<std::string> outages_;
  std::vector<std::unique_ptr<nodes::link>> links_;
  std::jthread timer_;
};

client::client(client_settings chosen) : parts_(std::make_unique<parts>(std::move(chosen))) {}

client::~client() {
  handle_->close();
  parts_->close();
}

void client::accept(request asked, callback done) {
  parts_->submit(std::move(asked), std::move(done), {});
}

void client::accept_from(const actors::sender& from, request asked, callback done) {
  parts_->submit(std::move(asked), std::move(done), from);
}

}  // namespace bursar
