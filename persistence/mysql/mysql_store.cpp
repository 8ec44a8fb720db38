#include "persistence/mysql/mysql_store.hpp"

#include "persistence/mysql/schema.hpp"
#include "persistence/mysql/sql/accounts.hpp"
#include "persistence/mysql/sql/events.hpp"
#include "persistence/mysql/sql/other_tables.hpp"
#include "persistence/mysql/sql/pages.hpp"
#include "persistence/mysql/sql/totals.hpp"
#include "persistence/mysql/sql/transactions.hpp"
#include "persistence/store/session_limits.hpp"

namespace bursar::persistence::mysql {
namespace {

struct sql_writer {
  connection& server;
  std::function<void(std::size_t)> queue_last_count;

  void compare_and_set(list_of<account_write> writes) const {
    queue_compare_and_set(server, writes, queue_last_count);
  }
  void insert_entries(list_of<codec::row> rows) const { queue_insert(server, rows); }
  template <class Row>
  void put(list_of<Row> rows) const {
    queue_put(server, rows);
  }
  template <class Row>
  void erase(list_of<Row> rows) const {
    queue_erase(server, rows);
  }
  void apply(const auto& other) const { queue(server, other); }
};

template <class Query>
later<typename Query::answer> ask_server(connection& server, const Query& asked) {
  return server.ask<typename Query::answer>([&](auto& found) { queue(server, asked, found); });
}

}  // namespace

void mysql_store::begin(isolation level) {
  state_.reset();
  state_after_write_.reset();
  server_.open();
  const bool is_patient = level == isolation::patient_snapshot;
  if (is_patient || is_patient_) {
    is_patient_ = true;
    server_.run(sql_text{"SET wait_timeout = "}
                << (is_patient ? patient_idle_limit : session_idle_limit).count());
    is_patient_ = is_patient;
  }
  if (is_patient || level == isolation::snapshot)
    server_.queue("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
  if (level == isolation::uncommitted) server_.queue("SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED");
}

later<server_state> mysql_store::ask_state() {
  auto begun = std::exchange(state_after_write_, std::nullopt);
  // A packet that ends with a result needs no closing statement, so the sources come after a write's rows.
  auto asked = begun ? ask_sources(server_, std::move(*begun)) : mysql::ask_state(server_);
  return later<server_state>{[this, asked = std::move(asked)]() mutable {
    is_rehearsal_ = !state_.emplace(asked.get()).clock;
    return *state_;
  }};
}

void mysql_store::require_fit(const server_state& found) {
  require_own_schema(found.schema);
  if (found.read_only) server_.note_read_only();
  require_safe_writer(found);
}

void mysql_store::make_durable() {
  require_fit(state_ ? *state_ : ask_state().get());
  server_.make_durable();
}

template <class Query>
later<typename Query::answer> mysql_store::send(const Query& asked) {
  return ask_server(server_, asked);
}

later<survey> mysql_store::send(const query::survey& /*asked*/) {
  return later<survey>{[this, asked = ask_state()]() mutable -> survey {
    auto found = asked.get();
    require_own_schema(found.schema);
    if (found.read_only) server_.note_read_only();
    return std::move(static_cast<survey&>(found));
  }};
}

later<lease_row> mysql_store::send(const query::lock_lease& asked) {
  auto state = ask_state();
  auto locked = ask_server(server_, asked);
  require_fit(state.get());
  return locked;
}

void mysql_store::answer(const any_query& any) {
  std::visit([this](const auto& each) { each.answer = this->send(each.query); }, any);
}

void mysql_store::write_all(list_of<change_set> sets) {
  const sql_writer writer{server_, [this](std::size_t rows) {
                            state_after_write_ = ask_all_but_sources(
                                server_, {.asks_for_rehearsal = is_rehearsal_, .row_count = rows});
                          }};
  write_in_order(sets, writer);
}

property_map read_properties(connection& server) {
  return ask_server(server, query::properties{}).get();
}

}  // namespace bursar::persistence::mysql
