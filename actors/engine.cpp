#include <bursar/engine.hpp>

#include "actors/private_system.hpp"
#include "actors/runtime.hpp"
#include "actors/service_door.hpp"
#include "persistence/database.hpp"

namespace bursar {
namespace {

actors::context_ptr connect(settings chosen) {
  auto shared = std::make_shared<actors::context>(std::move(chosen));
  shared->connect =
      persistence::open_database(shared->settings.database, shared->settings.deadline, shared->log);
  shared->catalogs.refresh(*shared->connect());
  return shared;
}

}  // namespace

class engine::parts {
 public:
  parts(caf::actor_system* host, settings chosen)
      : context(connect(std::move(chosen))),
        runtime(host != nullptr ? *host : own_system.emplace(context->settings.threads).get(), context) {}

  actors::context_ptr context;
  std::optional<actors::private_system> own_system;
  actors::runtime runtime;
};

engine::engine(settings chosen) : parts_(std::make_unique<parts>(nullptr, std::move(chosen))) {}

engine::engine(caf::actor_system& host, settings chosen)
    : parts_(std::make_unique<parts>(&host, std::move(chosen))) {}

engine::~engine() {
  door_->close();
  stop();
}

std::int64_t engine::publish_catalog(std::string_view toml) {
  const auto db = parts_->context->connect();
  const auto version = persistence::publish_catalog(*db, toml, "catalog");
  parts_->context->catalogs.refresh(*db);
  return version;
}

void engine::stop() {
  parts_->runtime.stop().wait();
}

void engine::accept(request asked, callback done) {
  parts_->runtime.submit(std::move(asked), std::move(done));
}

}  // namespace bursar
