#include <mutex>
#include <unordered_map>

#include <caf/event_based_actor.hpp>
#include <caf/io/publish.hpp>
#include <caf/openssl/publish.hpp>
#include <caf/send.hpp>
#include <caf/stateful_actor.hpp>
#include <fmt/format.h>

#include "codec/address.hpp"
#include "codec/json.hpp"
#include "codec/wire.hpp"
#include "nodes/network.hpp"

namespace bursar {
namespace {

using nodes::call_atom;

/// Sends results to clients. The service's callbacks may outlive the node, and then find it closed.
class reply_desk {
 public:
  std::uint64_t open(const caf::actor& client, std::uint64_t id) {
    const std::scoped_lock lock{mutex_};
    open_.try_emplace(++last_ticket_, client, id);
    return last_ticket_;
  }

  void reply(std::uint64_t ticket, const result& answer) {
    auto bytes = codec::to_wire(answer);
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

struct reception_state {
  std::shared_ptr<reply_desk> desk = std::make_shared<reply_desk>();

  reception_state() = default;
  reception_state(const reception_state&) = delete;
  reception_state& operator=(const reception_state&) = delete;
  ~reception_state() { desk->close(); }
};

caf::behavior reception(caf::stateful_actor<reception_state>* self, service* target) {
  // By default, either would end the actor.
  self->set_default_handler(caf::drop);
  self->set_error_handler([](caf::error&) {});
  return {[self, target](call_atom, std::uint64_t id, const std::string& bytes) {
    if (!self->current_sender()) return;
    const auto& desk = self->state.desk;
    const auto ticket = desk->open(caf::actor_cast<caf::actor>(self->current_sender()), id);
    try {
      target->submit(codec::request_from_wire(bytes),
                     [desk, ticket](const result& reply) { desk->reply(ticket, reply); });
    } catch (const codec::decode_error& cause) {
      desk->reply(ticket, codec::bad_request(cause.what()));
    }
  }};
}

}  // namespace

class node::parts {
 public:
  explicit parts(const tls_files& tls) : system(nodes::networked_system(tls)) {}
  parts(const parts&) = delete;
  parts& operator=(const parts&) = delete;
  ~parts() { caf::anon_send_exit(std::exchange(actor, {}), caf::exit_reason::user_shutdown); }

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
  parts_ = std::make_unique<parts>(chosen.tls);
  auto& system = parts_->system->get();
  parts_->actor = system.spawn(reception, &target);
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
