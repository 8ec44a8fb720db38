#include <bursar/engine.hpp>

#include "actors/engine_access.hpp"
#include "actors/private_system.hpp"
#include "actors/runtime.hpp"
#include "actors/service_handle.hpp"
#include "codec/catalog_file.hpp"
#include "economy/catalog/review.hpp"
#include "persistence/database.hpp"
#include "persistence/outbox/consumers.hpp"
#include "persistence/outbox/sorting.hpp"
#include "persistence/publishing.hpp"
#include "persistence/totals/recount.hpp"

namespace bursar {
namespace {

actors::context_ptr connect(settings chosen) {
  auto shared = std::make_shared<actors::context>(std::move(chosen));
  shared->connect = persistence::open_database(shared->settings, shared->log);
  const auto db = shared->connect();
  persistence::adopt_draw_key(*db, shared->draw_key);
  shared->catalogs.refresh(*db);
  persistence::note_unsorted(*db, *shared);
  shared->lacked_totals = persistence::recount_state_of(*db) != persistence::recount_state::finished;
  if (shared->settings.sink) persistence::add_consumer(*db, shared->settings.consumer, shared->log);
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
  handle_->close();
  stop();
}

std::int64_t engine::publish_catalog(std::string_view toml) {
  if (toml.ends_with(".toml") && toml.find('\n') == std::string_view::npos)
    throw error{"publish_catalog takes the catalog's text, not the name of its file"};
  const persistence::catalog_file file{"catalog", toml, codec::parse_catalog(toml, "catalog")};
  const auto [faults, warnings] = economy::review(file.terms, parts_->context->calendar_now());
  if (!faults.empty()) throw error{fmt::format("catalog: {}", fmt::join(faults, "; "))};
  for (const auto& warning : warnings) parts_->context->log.write(log_level::warning, "catalog", warning);
  const auto db = parts_->context->connect();
  const auto version =
      persistence::publish_catalog(*db, file, [this] { return parts_->context->calendar_now(); });
  parts_->context->catalogs.refresh(*db);
  return version;
}

void engine::stop() {
  parts_->runtime.stop().wait();
}

void engine::accept(request asked, callback done) {
  parts_->runtime.submit(std::move(asked), std::move(done));
}

void engine::accept_from(const actors::sender& from, request asked, callback done) {
  parts_->runtime.submit(std::move(asked), std::move(done), from);
}

persistence::environment& actors::engine_access::environment_of(const engine& running) {
  return *running.parts_->context;
}

}  // namespace bursar
