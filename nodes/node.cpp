#include <mutex>
#include <unordered_map>

#include <caf/event_based_actor.hpp>
#include <caf/io/publish.hpp>
#include <caf/openssl/publish.hpp>
#include <caf/send.hpp>
#include <caf/stateful_actor.hpp>
#include <fmt/format.h>

#include "actors/service_handle.hpp"
#include "codec/address.hpp"
#include "codec/json.hpp"
#include "codec/wire.hpp"
#include "economy/request/requests.hpp"
#include "nodes/network.hpp"

namespace bursar {
namespace {

using nodes::call_atom;

/// Sends results to clients. The service's callbacks may outlive the node, and then find it closed.
class open_replies {
 public:
  std::uint64_t open(const caf::actor& client, std::uint64_t id) {
    const std::scoped_lock lock{mutex_};
    open_.try_emplace(++last_ticket_, client, id);
    return last_ticket_;
  }

  void reply(std::uint64_t ticket, std::string bytes) {
    const std::scoped_lock lock{mutex_};
    if (const auto entry = open_.extract(ticket)) {
      caf::anon_send(entry.mapped().first, call_atom::value, entry.mapped().second, std::move(bytes));
    }
  }

  void close() {
    const std::scoped_lock lock{mutex_};
    open_.clear();
  }

 private:
  std::mutex mutex_;
  std::uint64_t last_ticket_ = 0;
  std::unordered_map<std::uint64_t, std::pair<caf::actor, std::uint64_t>> open_;
};

struct listener_state {
  std::shared_ptr<open_replies> replies = std::make_shared<open_replies>();
  /// Of each connected client that has said hello.
  std::map<caf::actor_addr, actors::sender> clients;

  listener_state() = default;
  listener_state(const listener_state&) = delete;
  listener_state& operator=(const listener_state&) = delete;
  ~listener_state() { replies->close(); }

  [[nodiscard]] actors::sender sender_of(const caf::strong_actor_ptr& client,
                                         std::uint64_t request_id) const {
    const auto found = clients.find(caf::actor_cast<caf::actor_addr>(client));
    if (found == clients.end()) return {};
    return {found->second.holds, request_id, found->second.paces_itself};
  }
};

using listener_actor = caf::stateful_actor<listener_state>;

void take_call(listener_actor* self, service_handle& target, std::uint64_t id, const std::string& bytes,
               std::vector<std::string> let_through) {
  if (!self->current_sender()) return;
  const auto& replies = self->state.replies;
  const auto ticket = replies->open(caf::actor_cast<caf::actor>(self->current_sender()), id);
  auto from = self->state.sender_of(self->current_sender(), id);
  from.let_through = std::move(let_through);
  try {
    auto asked = codec::request_from_wire(bytes);
    target.submit(from, asked, [replies, ticket, id, holds = from.holds](const result& reply) {
      const bool is_held = holds && economy::has_failed(reply);
      replies->reply(ticket, codec::to_wire(reply, is_held ? holds->culprit_of(id) : std::nullopt));
    });
  } catch (const codec::decode_error& cause) {
    replies->reply(ticket, codec::to_wire(codec::bad_request(cause.what())));
  }
}

caf::behavior listen_to_clients(listener_actor* self, const std::shared_ptr<service_handle>& target) {
  // By default, either would end the actor.
  self->set_default_handler(caf::drop);
  self->set_error_handler([](caf::error&) {});
  self->set_down_handler([self](const caf::down_msg& gone) { self->state.clients.erase(gone.source); });
  return {
      [self, target](call_atom, std::uint64_t id, const std::string& bytes) {
        take_call(self, *target, id, bytes, {});
      },
      [self, target](call_atom, std::uint64_t id, const std::string& bytes,
                     std::vector<std::string>& let_through) {
        take_call(self, *target, id, bytes, std::move(let_through));
      },
      [self](nodes::hello_atom) {
        const auto client = caf::actor_cast<caf::actor>(self->current_sender());
        if (!client) return;
        self->monitor(client);
        self->state.clients[client.address()] = {std::make_shared<actors::account_holds>()};
      },
      [self](nodes::paced_atom) {
        const auto client =
            self->state.clients.find(caf::actor_cast<caf::actor_addr>(self->current_sender()));
        if (client != self->state.clients.end()) client->second.paces_itself = true;
      },
      [self](nodes::heard_atom, std::uint64_t id) {
        if (const auto holds = self->state.sender_of(self->current_sender(), id).holds) holds->release(id);
      },
  };
}

}  // namespace

class node::parts {
 public:
  explicit parts(const node_settings& chosen) : log(chosen.log), system(nodes::networked_system(chosen.tls)) {
    nodes::report_to(*system, log);
  }
  parts(const parts&) = delete;
  parts& operator=(const parts&) = delete;
  ~parts() { caf::anon_send_exit(std::exchange(actor, {}), caf::exit_reason::user_shutdown); }

  metrics::log log;
  std::unique_ptr<actors::private_system> system;
  caf::actor actor;
  std::uint16_t port = 0;
};

node::node(service& target, const node_settings& chosen) {
  const auto listen = codec::parse_endpoint(chosen.listen);
  const bool tls = nodes::is_set(chosen.tls);
  if (!tls && !listen.is_loopback()) {
    throw settings_error{
        fmt::format("a node on {} is beyond loopback, so it needs mutual TLS", listen.text())};
  }
  parts_ = std::make_unique<parts>(chosen);
  auto& system = parts_->system->get();
  parts_->actor = system.spawn(listen_to_clients, service_handle::of(target));
  const auto port = tls ? caf::openssl::publish(parts_->actor, listen.port, listen.host.c_str(), true)
                        : caf::io::publish(parts_->actor, listen.port, listen.host.c_str(), true);
  if (!port) throw error{fmt::format("can't listen on {}: {}", listen.text(), system.render(port.error()))};
  parts_->port = *port;
}

node::~node() = default;

std::uint16_t node::port() const {
  return parts_->port;
}

}  // namespace bursar
