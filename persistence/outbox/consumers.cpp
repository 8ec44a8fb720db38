#include "persistence/outbox/consumers.hpp"

#include "persistence/outbox/sorting.hpp"

namespace bursar::persistence {

void check_consumer_name(std::string_view name) {
  if (const auto fault = economy::catalog_id_fault(name)) throw settings_error{"a consumer's name " + *fault};
}

void add_consumer(store& db, const std::string& name, metrics::log& log) {
  {
    const unit_of_work transaction{db, isolation::latest};
    if (db.read(query::consumers{}).contains(name)) return;
  }
  for (bool is_due = true; is_due;) {
    between_sortings(db, [&] {
      const auto others = db.read(query::consumers{});
      is_due = !others.contains(name);
      if (is_due && others.size() >= max_consumers) {
        throw error{
            fmt::format("a database has at most {} consumers: remove one with `bursar consumers --drop NAME`",
                        max_consumers)};
      }
      // What was committed before goes to the others.
      if (!is_due || sort_next_page(db)) return;
      db.apply(change::insert_consumer{name});
      is_due = false;
    });
  }
  // The name may be a slip, and its events would pile up.
  log.write(log_level::info, "new consumer",
            fmt::format("consumer {} is new, and gets the events from now on", economy::in_quotes(name)));
}

std::int64_t drop_consumer(store& db, const std::string& name) {
  constexpr std::size_t page_rows = 512;
  while (sort_outbox(db)) {
  }
  std::int64_t dropped = 0;
  // The name goes last, so that a run that is killed leaves no queue without an owner.
  for (std::vector<outbox_row> page(page_rows); page.size() == page_rows;) {
    between_sortings(db, [&] {
      if (!db.read(query::consumers{}).contains(name))
        throw error{fmt::format("there is no consumer {}", economy::in_quotes(name))};
      page = db.read(query::events{name, 0, page_rows});
      change::delete_queued deleted;
      for (const auto& row : page) deleted.ids.push_back(row.id);
      db.apply(std::move(deleted));
      if (page.size() < page_rows) db.apply(change::delete_consumer{name});
    });
    for (const auto& row : page) dropped += row.events;
  }
  return dropped;
}

std::map<std::string, backlog> backlogs(store& db, std::size_t max_rows) {
  const auto unsorted = db.read(query::backlog{"", max_rows});
  std::map<std::string, backlog> all;
  for (const auto& name : db.read(query::consumers{})) {
    const auto own = db.read(query::backlog{name, max_rows});
    all[name] = {own.rows + unsorted.rows, own.events + unsorted.events,
                 std::max(own.oldest_age, unsorted.oldest_age)};
  }
  return all;
}

}  // namespace bursar::persistence
