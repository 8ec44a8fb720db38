// The bridges between a host's actors and a service.
#include <caf/scoped_actor.hpp>
#include <caf/typed_event_based_actor.hpp>

#include <bursar/actor.hpp>

#include "actors/service_handle.hpp"
#include "economy/request/requests.hpp"

namespace bursar {
namespace {

/// It submits a request as it is sent. In a mailbox, the service couldn't see that it is behind a failure.
class passing_actor final : public service_actor::base {
 public:
  passing_actor(caf::actor_config& config, std::shared_ptr<service_handle> handle)
      : typed_event_based_actor(config), handle_(std::move(handle)) {}

  void enqueue(caf::mailbox_element_ptr mail, caf::execution_unit* unit) override {
    if (getf(is_terminated_flag) || !pass_on(*mail)) typed_event_based_actor::enqueue(std::move(mail), unit);
  }

 private:
  bool pass_on(const caf::mailbox_element& mail) {
    if (!mail.content().match_elements<bursar::request>()) return false;
    auto asked = mail.content().get_as<bursar::request>(0);
    // A response promise may only be used on its actor's thread, so the callback addresses the reply itself.
    return handle_->submit(
        {}, asked, [from = caf::strong_actor_ptr{ctrl()}, to = mail.sender, id = mail.mid](result reply) {
          if (to) to->enqueue(from, id.response_id(), caf::make_message(std::move(reply)), nullptr);
        });
  }

  behavior_type make_behavior() override {
    return {[](const bursar::request& asked) {
      return economy::reply_to(asked, error_code::stopping, "the engine has stopped");
    }};
  }

  std::shared_ptr<service_handle> handle_;
};

}  // namespace

service_actor spawn_service_actor(caf::actor_system& system, service& target) {
  return system.spawn<passing_actor, caf::hidden>(service_handle::of(target));
}

event_sink actor_sink(const event_actor& consumer, std::chrono::milliseconds timeout) {
  return [consumer, timeout](const std::vector<event>& events) {
    const caf::scoped_actor self{consumer->home_system(), true};
    std::string failure;
    self->request(consumer, timeout, events)
        .receive([](caf::ok_atom) {},
                 [&](const caf::error& cause) { failure = self->system().render(cause); });
    if (!failure.empty()) throw error{"the event actor didn't acknowledge: " + failure};
  };
}

}  // namespace bursar
