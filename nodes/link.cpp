#include "nodes/link.hpp"

#include <caf/event_based_actor.hpp>
#include <caf/io/middleman.hpp>
#include <caf/openssl/manager.hpp>
#include <caf/send.hpp>
#include <caf/stateful_actor.hpp>
#include <netdb.h>
#include <unistd.h>

#include "nodes/network.hpp"

namespace bursar::nodes {
namespace {

constexpr std::chrono::milliseconds reconnect_delay{250};
constexpr std::chrono::seconds connect_timeout{4};

struct link_state {
  codec::endpoint address;
  caf::io::middleman_actor connector;
  link::listener listener;
  caf::actor node;
};

using link_actor = caf::stateful_actor<link_state>;

void go_down(link_actor* self, std::string_view cause) {
  self->state.node = nullptr;
  self->state.listener.down(cause);
  self->delayed_send(self, reconnect_delay, caf::connect_atom::value);
}

/// CAF's own connect has no timeout, and a host that drops packets would delay the link's end for minutes.
bool answers_within_a_second(const codec::endpoint& address) {
  addrinfo wanted{};
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &wanted, &found) != 0)
    return false;
  bool answered = false;
  for (const auto* each = found; each != nullptr && !answered; each = each->ai_next) {
    const int probe = socket(each->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const timeval limit{1, 0};
    setsockopt(probe, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    answered = ::connect(probe, each->ai_addr, each->ai_addrlen) == 0;
    close(probe);
  }
  freeaddrinfo(found);
  return answered;
}

void greet(link_actor* self, const caf::actor& node) {
  self->request(node, connect_timeout, hello_atom::value, std::string{own_release})
      .then(
          [self, node](const std::string& release) {
            if (release != own_release) return go_down(self, release_mismatch(own_release, release));
            self->state.node = node;
            self->monitor(node);
            self->state.listener.up();
          },
          [self](const caf::error& cause) {
            go_down(self, cause == caf::sec::unexpected_message ? release_mismatch(own_release, "")
                                                                : "it didn't answer the hello");
          });
}

void connect(link_actor* self) {
  auto& state = self->state;
  if (!answers_within_a_second(state.address)) return go_down(self, "it can't be reached");
  self->request(state.connector, connect_timeout, caf::connect_atom::value, state.address.host,
                state.address.port)
      .then(
          [self](const caf::node_id&, const caf::strong_actor_ptr& published, const std::set<std::string>&) {
            if (!published) return go_down(self, "no engine is published there");
            greet(self, caf::actor_cast<caf::actor>(published));
          },
          [self](const caf::error& cause) {
            go_down(self,
                    "the handshake failed; it may be frozen, be no node, or differ in its TLS settings: " +
                        self->system().render(cause));
          });
}

caf::behavior run_link(link_actor* self, link_state initial) {
  self->state = std::move(initial);
  self->set_default_handler(caf::drop);
  self->set_error_handler([](caf::error&) {});
  self->set_down_handler([self](const caf::down_msg& gone) {
    if (gone.source == self->state.node) go_down(self, "it has gone, or has been silent for 3 s");
  });
  connect(self);
  return {
      [self](caf::connect_atom) { connect(self); },
      [self](caf::put_atom, caf::message& for_node) {
        if (self->state.node) self->send(self->state.node, std::move(for_node));
      },
      [self](call_atom, std::uint64_t id, const std::string& bytes) {
        self->state.listener.reply(id, bytes);
      },
  };
}

}  // namespace

struct link::parts {
  std::unique_ptr<actors::private_system> system;
  caf::actor actor;
};

link::link(const codec::endpoint& address, const tls_files& tls, listener hears)
    : parts_(std::make_unique<parts>(parts{networked_system(tls), {}})) {
  auto& system = parts_->system->get();
  auto connector = is_set(tls) ? system.openssl_manager().actor_handle() : system.middleman().actor_handle();
  parts_->actor = system.spawn(run_link, link_state{address, std::move(connector), std::move(hears), {}});
}

link::~link() {
  caf::anon_send_exit(parts_->actor, caf::exit_reason::user_shutdown);
}

void link::send(std::uint64_t id, std::string bytes, std::vector<std::string> follows_in, bool paces_itself) {
  caf::anon_send(
      parts_->actor, caf::put_atom::value,
      caf::make_message(call_atom::value, id, std::move(bytes), std::move(follows_in), paces_itself));
}

void link::acknowledge_failure(std::uint64_t id) {
  caf::anon_send(parts_->actor, caf::put_atom::value, caf::make_message(heard_atom::value, id));
}

}  // namespace bursar::nodes
