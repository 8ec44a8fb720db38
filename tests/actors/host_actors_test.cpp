#include <csignal>
#include <latch>

#include <caf/scoped_actor.hpp>

#include <bursar/actor.hpp>

#include "actors/private_system.hpp"
#include "tests/support/game.hpp"
#include "tests/support/server.hpp"

namespace bursar::test {
namespace {

class HostSystem : public testing::Test {
 protected:
  result ask(const service_actor& economy, const request& asked) {
    result reply;
    self->request(economy, caf::infinite, asked)
        .receive([&](const result& answer) { reply = answer; }, [](const caf::error&) { ADD_FAILURE(); });
    return reply;
  }

  actors::private_system host{2};
  caf::scoped_actor self{host.get()};
  request gift{.account = "mira", .key = "k", .op = grant{{{"gold", 5}}}};
};

TEST_F(HostSystem, TwoEnginesLiveInItAndTakeMessages) {
  const auto first = std::make_shared<engine>(host.get(), patient_settings());
  auto second = std::make_shared<engine>(host.get(), patient_settings());
  first->publish_catalog(plain_catalog());
  const auto second_actor = spawn_service_actor(host.get(), *second);
  EXPECT_TRUE(ask(spawn_service_actor(host.get(), *first), gift).ok());
  EXPECT_EQ(ask(second_actor, gift).error, error_code::unknown_asset);
  second.reset();
  EXPECT_EQ(ask(second_actor, gift).error, error_code::stopping);
  EXPECT_EQ(std::signal(SIGTERM, SIG_DFL), SIG_DFL);
}

TEST_F(HostSystem, NoMessageOvertakesOneThatFails) {
  std::latch all_sent{1};
  std::atomic<bool> is_published = false;
  std::atomic<bool> fail_once = true;
  auto chosen = patient_settings();
  chosen.log = [](log_level, std::string_view) {};
  chosen.clock = [&] {
    if (!is_published) return timestamp{};
    all_sent.wait();
    return fail_once.exchange(false) ? throw std::runtime_error{"no clock"} : timestamp{};
  };
  engine economy{chosen};
  economy.publish_catalog(plain_catalog());
  is_published = true;
  const auto target = spawn_service_actor(host.get(), economy);
  for (int count = 0; count < 1000; ++count) self->send(target, gift);
  all_sent.count_down();
  for (int count = 0; count < 1000; ++count) {
    self->receive([](const result& reply) { EXPECT_EQ(reply.status, status::unavailable); });
  }
  EXPECT_TRUE(ask(target, gift).ok());
}

TEST_F(HostSystem, AnActorTakesTheEvents) {
  const auto heard = std::make_shared<std::promise<event>>();
  const auto consumer = host.get().spawn([heard]() -> event_actor::behavior_type {
    return {[heard](const std::vector<event>& events) {
      heard->set_value(events.at(0));
      return caf::ok_atom::value;
    }};
  });
  auto chosen = patient_settings();
  chosen.sink = actor_sink(consumer);
  engine economy{host.get(), chosen};
  economy.publish_catalog(plain_catalog());
  economy.submit(gift);
  EXPECT_EQ(heard->get_future().get().transaction.request, gift);
}

}  // namespace
}  // namespace bursar::test
