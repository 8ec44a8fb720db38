#include "actors/context.hpp"

#include "persistence/outbox/consumers.hpp"

namespace bursar::actors {
namespace {

using namespace std::chrono_literals;

void require(bool is_met, std::string_view rule) {
  if (!is_met) throw settings_error{std::string{rule}};
}

const settings& checked(const settings& chosen) {
  constexpr auto year = 366 * 24h;
  require(!chosen.database.empty(),
          "no database is set: give mysql://user:password@host:port/name, or memory:");
  require(chosen.deadline >= 100ms && chosen.deadline <= 1h, "deadline must be from 100 ms to 1 hour");
  require(chosen.audit_interval >= 0ms && chosen.audit_interval <= year,
          "audit_interval must be from 0 to a year");
  require(chosen.idle_timeout >= 1ms && chosen.idle_timeout <= year,
          "idle_timeout must be from 1 ms to a year");
  require(chosen.connections >= 2 && chosen.connections <= 64, "connections must be from 2 to 64");
  require(chosen.threads >= 1 && chosen.threads <= 64, "threads must be from 1 to 64");
  require(chosen.max_pending >= 1, "max_pending must be at least 1");
  require(chosen.max_pending_per_account >= 1, "max_pending_per_account must be at least 1");
  require(chosen.recent_keys <= 1024, "recent_keys must be at most 1024");
  persistence::check_consumer_name(chosen.consumer);
  require(chosen.sink || chosen.consumer == persistence::default_consumer, "a consumer needs a sink");
  return chosen;
}

}  // namespace

context::context(bursar::settings chosen) : environment(checked(chosen)), settings(std::move(chosen)) {}

}  // namespace bursar::actors
