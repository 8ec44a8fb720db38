#pragma once

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>

namespace bursar::actors {

/// An actor system of Bursar's own. It reads no configuration file.
class private_system {
 public:
  /// `customize` may load modules and change settings.
  explicit private_system(std::size_t threads,
                          const std::function<void(caf::actor_system_config&)>& customize = {})
      : system_(configure(threads, customize)) {}

  caf::actor_system& get() { return system_; }

 private:
  caf::actor_system_config& configure(std::size_t threads,
                                      const std::function<void(caf::actor_system_config&)>& customize) {
    // Work stealing spins while it is idle, and starves actors on few cores.
    config_.set("scheduler.policy", caf::atom("sharing"));
    config_.set("scheduler.max-threads", threads);
    config_.set("scheduler.max-throughput", std::size_t{1024});
    if (customize) customize(config_);
    return config_;
  }

  caf::actor_system_config config_;
  caf::actor_system system_;
};

}  // namespace bursar::actors
