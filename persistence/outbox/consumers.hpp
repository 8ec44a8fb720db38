// Who gets the events. Each consumer has a queue of its own.
#pragma once

#include "metrics/log.hpp"
#include "persistence/store/store.hpp"

namespace bursar::persistence {

/// Sorting copies each event for each.
inline constexpr std::size_t max_consumers = 32;

/// Throws `settings_error`.
void check_consumer_name(std::string_view);

/// Unless it exists. Its queue starts with the next commit. Throws `error`.
void add_consumer(store&, const std::string& name, metrics::log&);

/// With its queue. Returns how many events that had. Throws `error`, also if there is no such consumer.
std::int64_t drop_consumer(store&, const std::string& name);

/// Inside a unit of work: what waits for each consumer, in its queue and in the outbox. It counts the first
/// `max_rows` rows of each.
std::map<std::string, backlog> backlogs(store&, std::size_t max_rows);

}  // namespace bursar::persistence
