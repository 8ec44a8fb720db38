#include "cli/settings_file.hpp"

#include <fmt/format.h>

#include "cli/posix.hpp"
#include "codec/time.hpp"
#include "codec/toml_table.hpp"
#include "persistence/draw_keys.hpp"

namespace bursar::cli {
namespace {

constexpr std::size_t max_file_bytes = std::size_t{64} * 1024;
constexpr double year_seconds = 366.0 * 24 * 3600;

std::chrono::milliseconds from_seconds(double seconds) {
  return std::chrono::round<std::chrono::milliseconds>(std::chrono::duration<double>{seconds});
}

void read_fields(const codec::toml_value& file, settings& into) {
  file.allow_only({"database", "deadline_seconds", "events", "audit_interval_seconds", "connections",
                   "threads", "max_pending", "max_pending_per_account", "idle_timeout_seconds",
                   "max_resident_accounts", "recent_keys", "sweep_holds", "draw_seed", "draw_key"});
  const auto count = [&](std::string_view name, std::size_t& field, std::int64_t min, std::int64_t max) {
    if (const auto value = file.optional(name)) field = static_cast<std::size_t>(value->integer(min, max));
  };
  const auto duration = [&](std::string_view name, std::chrono::milliseconds& field, double min, double max) {
    const auto value = file.optional(name);
    if (!value) return;
    const auto seconds = value->node().value_or(-1.0);
    if (!(seconds >= min && seconds <= max))
      value->reject(fmt::format("must be a number from {} to {}", min, max));
    field = from_seconds(seconds);
  };
  constexpr std::int64_t many = 1'000'000'000;
  if (const auto value = file.optional("database")) {
    into.database = value->text();
    if (into.database.empty())
      value->reject("is empty: name a database, or leave the line out for the private server");
  }
  if (const auto value = file.optional("draw_key")) into.draw_key = value->text();
  if (const auto value = file.optional("events")) into.events = value->boolean();
  if (const auto value = file.optional("sweep_holds")) into.sweep_holds = value->boolean();
  if (const auto value = file.optional("draw_seed")) into.draw_seed = value->text();
  duration("deadline_seconds", into.deadline, 0.1, 3600);
  duration("audit_interval_seconds", into.audit_interval, 0, year_seconds);
  duration("idle_timeout_seconds", into.idle_timeout, 0.001, year_seconds);
  count("connections", into.connections, 2, 64);
  count("threads", into.threads, 1, 64);
  count("max_pending", into.max_pending, 1, many);
  count("max_pending_per_account", into.max_pending_per_account, 1, many);
  count("max_resident_accounts", into.max_resident_accounts, 0, many);
  count("recent_keys", into.recent_keys, 0, 1024);
}

}  // namespace

settings read_settings(const database_options& given, const engine_options& engine, has_database local) {
  settings chosen;
  if (given.config) {
    try {
      const codec::toml_origin origin{*given.config};
      const auto table = codec::parse_toml(read_file(*given.config, max_file_bytes), origin);
      read_fields({table, "", origin}, chosen);
    } catch (const error& cause) {
      throw settings_error{cause.what()};
    }
  }
  if (given.url) {
    if (given.url->empty()) throw settings_error{"--db is empty"};
    chosen.database = *given.url;
  } else if (const auto* url = std::getenv("BURSAR_DB"); url != nullptr && local == has_database::yes) {
    if (*url == '\0')
      throw settings_error{"BURSAR_DB is empty: name a database, or unset it for the private server"};
    chosen.database = url;
  }
  if (const auto* key = std::getenv(persistence::draw_key_variable); key != nullptr && *key != '\0')
    chosen.draw_key = key;
  // From here on the settings alone say who has the key, and no child process does.
  unsetenv(persistence::draw_key_variable);
  if (const auto seconds = engine.deadline_seconds) {
    if (!(*seconds >= 0.1 && *seconds <= 3600))
      throw settings_error{"--deadline must be from 0.1 to 3600 seconds"};
    chosen.deadline = from_seconds(*seconds);
  }
  if (engine.now) chosen.clock = [fixed = time_option("--now", *engine.now)] { return fixed; };
  return chosen;
}

timestamp time_option(std::string_view name, const std::string& value) {
  if (const auto time = codec::parse_time(value)) return *time;
  throw settings_error{
      fmt::format("{} must be an RFC 3339 time, with its hour and its offset, such as 2026-12-24T09:00:00Z "
                  "or 2026-12-01T00:00:00+09:00, on a day that exists",
                  name)};
}

}  // namespace bursar::cli
