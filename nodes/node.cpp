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
  /// Each connected client that has said hello, and is of this release.
  std::map<caf::actor_addr, std::shared_ptr<actors::failure_order>> clients;

  listener_state() = default;
  listener_state(const listener_state&) = delete;
  listener_state& operator=(const listener_state&) = delete;
  ~listener_state() { replies->close(); }
};

using listener_actor = caf::stateful_actor<listener_state>;

/// Null unless the current message is from one of `clients`.
std::shared_ptr<actors::failure_order> current_client(listener_actor* self) {
  const auto found = self->state.clients.find(caf::actor_cast<caf::actor_addr>(self->current_sender()));
  return found != self->state.clients.end() ? found->second : nullptr;
}

void take_call(listener_actor* self, service_handle& target, const std::string& bytes,
               const actors::sender& from) {
  const auto& replies = self->state.replies;
  const auto ticket = replies->open(caf::actor_cast<caf::actor>(self->current_sender()), from.request_id);
  try {
    auto asked = codec::request_from_wire(bytes);
    target.submit(
        from, asked, [replies, ticket, id = from.request_id, order = from.order](const result& reply) {
          replies->reply(ticket, codec::to_wire(reply, economy::has_failed(reply) ? order->culprit_of(id)
                                                                                  : std::nullopt));
        });
  } catch (const codec::decode_error& cause) {
    replies->reply(ticket, codec::to_wire(codec::bad_request(cause.what())));
  }
}

/// Runs nothing, but tells a client of another release why.
void turn_down(listener_actor* self, const caf::type_erased_tuple& message, metrics::log& log) {
  const auto client = caf::actor_cast<caf::actor>(self->current_sender());
  const auto cause = nodes::release_mismatch("", nodes::own_release);
  log.write(log_level::warning, "release", cause);
  if (!client || message.size() < 2 || !message.match_element<std::uint64_t>(1)) return;
  self->send(client, call_atom::value, message.get_as<std::uint64_t>(1),
             codec::to_wire(economy::plain_result(error_code::database, cause)));
}

caf::behavior listen_to_clients(listener_actor* self, const std::shared_ptr<service_handle>& target,
                                metrics::log* log) {
  // By default, either would end the actor.
  self->set_default_handler([self, log](caf::scheduled_actor* actor, caf::message_view& unknown) {
    turn_down(self, unknown.content(), *log);
    return caf::drop(actor, unknown);
  });
  self->set_error_handler([](caf::error&) {});
  self->set_down_handler([self](const caf::down_msg& gone) { self->state.clients.erase(gone.source); });
  return {
      [self, log](nodes::hello_atom, const std::string& release) {
        const auto client = caf::actor_cast<caf::actor>(self->current_sender());
        if (release != nodes::own_release) {
          log->write(log_level::warning, "release", nodes::release_mismatch(release, nodes::own_release));
        } else if (client) {
          self->monitor(client);
          self->state.clients[client.address()] = std::make_shared<actors::failure_order>();
        }
        return std::string{nodes::own_release};
      },
      [self, target](call_atom, std::uint64_t id, const std::string& bytes,
                     std::vector<std::string>& follows_in, bool paces_itself) {
        if (auto order = current_client(self))
          take_call(self, *target, bytes, {std::move(order), id, paces_itself, std::move(follows_in)});
      },
      [self](nodes::heard_atom, std::uint64_t id) {
        if (const auto order = current_client(self)) order->release(id);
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
  parts_->actor = system.spawn(listen_to_clients, service_handle::of(target), &parts_->log);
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
