// The header that a host includes. It pulls in no CAF or MySQL header.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include <bursar/error.hpp>
#include <bursar/service.hpp>
#include <bursar/settings.hpp>

namespace caf {
class actor_system;
}

namespace bursar {

namespace actors {
struct engine_access;
}

/// An economy engine in this process. Any number of engines, in any number of processes, may share a
/// database.
class engine final : public service {
 public:
  /// Connects, gives an empty or missing database its schema, and starts. Throws `error`, also for a database
  /// of an earlier release unless `settings::migrate` is set.
  explicit engine(settings);

  /// The same, with the actors in the host's system, which must outlive the engine.
  engine(caf::actor_system&, settings);

  /// Calls `stop`.
  ~engine() override;

  /// Publishes a catalog, given as TOML, and returns its version. Publishing the current catalog again makes
  /// no new version. It blocks, so don't call it from an actor or a callback. Throws `error`.
  std::int64_t publish_catalog(std::string_view toml);

  /// Gives accepted requests up to 3 s to finish and answers the rest; later ones are `unavailable`. It
  /// returns once the engine's actors have ended, so don't call it from an actor or a callback.
  void stop();

 private:
  friend struct actors::engine_access;

  void accept(request, callback) override;
  void accept_from(const actors::sender&, request, callback) override;

  class parts;
  std::unique_ptr<parts> parts_;
};

}  // namespace bursar
