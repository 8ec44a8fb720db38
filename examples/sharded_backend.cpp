// Two shard processes, each with an engine in its own actor system. Mira wins her gold on the first and buys
// a sword, but that shard dies before she hears back. She moves to the second, and her client sends the order
// again.
//
// sharded_backend DATABASE config/catalog.toml
#include <csignal>
#include <fstream>
#include <iostream>
#include <sstream>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/function_view.hpp>
#include <sys/wait.h>
#include <unistd.h>

#include <bursar/actor.hpp>

namespace {

caf::behavior match(caf::event_based_actor* self, const bursar::service_actor& economy) {
  return {[=](const std::string& winner, const std::string& match_id) {
    return self->delegate(economy,
                          bursar::request{.account = winner, .op = bursar::reward{"match_win", match_id}});
  }};
}

caf::behavior shop(caf::event_based_actor* self, const bursar::service_actor& economy) {
  return {[=](const std::string& player, const std::string& order, const std::string& offer) {
    auto reply = self->make_response_promise<std::string>();
    const bursar::request purchase{.account = player, .key = order, .op = bursar::purchase{offer}};
    self->request(economy, caf::infinite, purchase).then([=](const bursar::result& result) mutable {
      reply.deliver(bursar::to_json(result));
    });
    return reply;
  }};
}

/// Sends a message to an actor, and waits for the reply.
template <class Reply>
Reply ask(const caf::actor& actor, const auto&... message) {
  return caf::make_function_view(actor)(message...)->template get_as<Reply>(0);
}

enum class shard { first, second };

void run_shard(shard which, const std::string& database, const std::string& catalog) {
  caf::actor_system_config config;
  config.set("scheduler.policy", caf::atom("sharing"));
  caf::actor_system system{config};
  bursar::engine engine{system, {.database = database}};
  const auto economy = bursar::spawn_service_actor(system, engine);
  engine.publish_catalog(catalog);

  const std::string mira = "mira";
  if (which == shard::first) {
    for (const std::string match_id : {"match-1", "match-2"}) {
      std::cout << "shard 1 settles: "
                << to_json(ask<bursar::result>(system.spawn(match, economy), mira, match_id)) << '\n';
    }
  }
  const auto answer =
      ask<std::string>(system.spawn(shop, economy), mira, std::string{"order-1"}, std::string{"sword"});
  if (which == shard::first) {
    std::cout << "shard 1 dies before it has told her about the sword" << std::endl;
    std::raise(SIGKILL);
  }
  std::cout << "shard 2 tells her: " << answer << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw bursar::error{"usage: sharded_backend DATABASE CATALOG"};
    std::ostringstream catalog;
    catalog << std::ifstream{argv[2]}.rdbuf();
    for (const auto which : {shard::first, shard::second}) {
      if (fork() == 0) {
        run_shard(which, argv[1], catalog.str());
        return 0;
      }
      int status = 0;
      wait(&status);
      if (WIFEXITED(status) && WEXITSTATUS(status) != 0) return 1;
    }
  } catch (const std::exception& cause) {
    std::cerr << cause.what() << '\n';
    return 1;
  }
}
