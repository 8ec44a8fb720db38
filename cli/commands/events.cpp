#include <fmt/format.h>

#include <bursar/redis.hpp>

#include "cli/commands/commands.hpp"
#include "cli/tables.hpp"
#include "codec/json.hpp"
#include "events/queue_watch.hpp"
#include "events/relay.hpp"
#include "metrics/standard_error.hpp"
#include "persistence/outbox/consumers.hpp"

namespace bursar::cli {
namespace {

using namespace std::chrono_literals;
using events::consumer;
using events::relay;

struct events_options {
  database_options database;
  bool follow = false;
  std::optional<std::string> consumer;
  std::optional<std::string> to;
  std::optional<std::string> metrics;
};

struct consumers_options {
  database_options database;
  bool json = false;
  std::optional<std::string> drop;
};

/// It is stalled once its reader has taken nothing for as long as a lease lasts.
consumer standard_output(const std::string& name, const stop_signals& stop) {
  const auto stalled = std::make_shared<std::atomic<bool>>();
  const auto print_events = [&stop, stalled](const std::vector<event>& events) {
    std::string lines;
    for (const auto& each : events) (lines += to_json(each)) += '\n';
    *stalled = false;
    print(lines, [&](std::chrono::milliseconds stalled_for) {
      if (stalled_for >= relay::lease_term) *stalled = true;
      return stop.keeps_waiting(stalled_for);
    });
  };
  return {name, print_events, [stalled](std::chrono::seconds) { return stalled->load(); }};
}

void deliver_pending(relay& events, const stop_signals& stop) {
  // Long enough for the lease of a consumer that was killed to expire.
  const auto give_up_at = std::chrono::steady_clock::now() + relay::lease_term + 2s;
  for (auto wait = 0ms; !stop.wait(wait);) {
    const auto made = events.step();
    if (made == relay::progress::nothing_pending) return;
    wait = made == relay::progress::delivered ? 0ms : 200ms;
    if (wait != 0ms && std::chrono::steady_clock::now() > give_up_at) {
      throw error{"another process holds the lease, and is delivering this consumer's events"};
    }
  }
}

void deliver_once(persistence::environment& shared, const consumer& to, const stop_signals& stop) {
  relay events{shared, to};
  try {
    deliver_pending(events, stop);
  } catch (const persistence::store_error&) {
    throw;
  } catch (const error&) {
    events.resign();
    throw;
  }
  events.resign();
}

/// Redis may come back, but standard output won't.
int follow(persistence::environment& shared, const consumer& to, bool retry_sink, const stop_signals& stop) {
  bool sink_failed = false;
  const auto watched_sink = [&](const std::vector<event>& events) {
    sink_failed = true;
    to.sink(events);
    sink_failed = false;
  };
  const auto delivery = events::deliver_events(shared, {to.name, watched_sink, to.is_stalled});
  for (auto wait = 0ms; (retry_sink || !sink_failed) && !stop.wait(wait);) {
    wait = std::chrono::ceil<std::chrono::milliseconds>(delivery->step());
  }
  delivery->stop();
  return sink_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

/// Returns how many it showed.
std::size_t show_pending(persistence::environment& shared, const event_sink& show, bool follows,
                         const stop_signals& stop) {
  events::queue_watch pending{shared.log};
  const auto db = shared.connect();
  std::size_t shown = 0;
  for (auto wait = 0ms; !stop.wait(wait);) {
    try {
      const auto events = pending.next(*db);
      if (!events && !follows) break;
      if (events) show(*events);
      shown += events ? events->size() : 0;
      wait = events ? 0ms : 250ms;
    } catch (const persistence::store_error& cause) {
      if (!follows) throw;
      shared.log.write(log_level::warning, "relay", cause.what());
      wait = 1s;
    }
  }
  return shown;
}

int run_events(const events_options& given) {
  const auto name = given.consumer.value_or(persistence::default_consumer);
  persistence::check_consumer_name(name);
  const stop_signals stop;
  const auto to = given.to ? consumer{name, redis_sink(*given.to)} : standard_output(name, stop);
  const setup around{given.database, purpose::use, {.metrics = given.metrics}};
  administration database{around.settings()};
  if (!given.to && !given.consumer) {
    metrics::write_to_standard_error(
        fmt::format("printed {} events, which stay pending: --consumer default takes them",
                    show_pending(database, to.sink, given.follow, stop)));
    return EXIT_SUCCESS;
  }
  persistence::add_consumer(*database.connect(), name, database.log);
  if (given.follow) return follow(database, to, given.to.has_value(), stop);
  deliver_once(database, to, stop);
  metrics::write_to_standard_error(
      fmt::format("delivered {} events", database.instruments.events_delivered.Value()));
  return EXIT_SUCCESS;
}

int run_consumers(const consumers_options& given) {
  if (given.drop) persistence::check_consumer_name(*given.drop);
  const setup around{given.database};
  const administration database{around.patient_settings()};
  const auto db = database.connect();
  if (given.drop) {
    const auto events = persistence::drop_consumer(*db, *given.drop);
    print(given.json
              ? fmt::format("{{\"name\":{},\"dropped\":{}}}\n", codec::json_string(*given.drop), events)
              : fmt::format("dropped consumer {}, with {} pending events\n", economy::in_quotes(*given.drop),
                            events));
    return EXIT_SUCCESS;
  }
  const persistence::unit_of_work transaction{*db, persistence::isolation::snapshot};
  table rows{{"NAME", "PENDING", "OLDEST"}};
  std::string json;
  for (const auto& [name, waiting] : persistence::backlogs(*db, std::numeric_limits<std::int64_t>::max())) {
    const auto age = std::chrono::floor<std::chrono::seconds>(waiting.oldest_age).count();
    rows.push_back(
        {name, std::to_string(waiting.events), waiting.events != 0 ? fmt::format("{} s", age) : ""});
    json += codec::escape_controls(fmt::format(R"({{"name":{},"pending":{},"oldest_age_seconds":{}}})",
                                               codec::json_string(name), waiting.events, age)) +
            '\n';
  }
  print(given.json        ? json
        : rows.size() > 1 ? lay_out(rows)
                          : "there is no consumer, so events aren't kept\n");
  return EXIT_SUCCESS;
}

}  // namespace

void add_events(command_group program) {
  auto [events, given] = program.add("events", "Print the pending events, or deliver them", run_events);
  events.add_flag("--follow", given.follow, "Go on until SIGINT or SIGTERM");
  events
      .add_option("--consumer", given.consumer,
                  "Take this consumer's events. A new one starts with the next commit")
      ->type_name("NAME");
  events.add_option("--to", given.to, "redis://[[user]:password@]host:port/stream[?db=N]")
      ->type_name("URL")
      ->envname("BURSAR_EVENTS_TO");
  add_metrics_option(events, given.metrics);

  auto [consumers, asked] =
      program.add("consumers", "List the consumers of events, or drop one", run_consumers);
  consumers.add_flag("--json", asked.json, "Print one JSON object a line");
  consumers.add_option("--drop", asked.drop, "Remove this consumer, and its pending events")
      ->type_name("NAME");
}

}  // namespace bursar::cli
