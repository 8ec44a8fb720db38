#include "persistence/mysql/server_state.hpp"

#include <absl/time/time.h>

namespace bursar::persistence::mysql {
namespace {

using std::chrono::steady_clock;

void note_risk(const std::string& setting, server_state& found) {
  found.risky_settings.push_back(setting);
  if (found.risk) return;
  found.risk = fmt::format(
      "nothing is written while the server could lose it: {}. Change that setting, or accept "
      "the loss with ?allow=lost-writes in the database's URL",
      setting);
}

void read_flushing(fields& row, server_state& found) {
  const auto flush = row.number();
  const bool has_binary_log = says_on(row.text());
  const auto sync = row.number();
  if (flush == 0 || flush == 2)
    note_risk(fmt::format("innodb_flush_log_at_trx_commit is {}, not 1", flush), found);
  if (has_binary_log && sync != 1) note_risk(fmt::format("sync_binlog is {}, not 1", sync), found);
}

void read_semi_sync(fields& row, const semi_sync_names& names, server_state& found) {
  constexpr std::int64_t day_ms = 86'400'000;
  if (!says_on(row.text())) return;
  if (const auto point = row.text(); point != "AFTER_SYNC")
    note_risk(fmt::format("{}wait_point is {}, not AFTER_SYNC", names.prefix, point), found);
  if (const auto timeout = row.number(); timeout < day_ms)
    note_risk(fmt::format("{}timeout is {} ms, not a day or more", names.prefix, timeout), found);
  if (!says_on(row.text()))
    note_risk(fmt::format("{}{} is OFF, not ON", names.prefix, names.wait_for_none), found);
}

/// The session is in UTC. Empty for NULL.
std::optional<absl::Time> read_datetime(fields& row) {
  absl::Time time;
  return absl::ParseTime("%Y-%m-%d %H:%M:%E*S", row.text(), &time, nullptr) ? std::optional{time}
                                                                            : std::nullopt;
}

sql_text select_state(state_question asked, const semi_sync_names* semi_sync) {
  sql_text sql{asked.row_count ? "SELECT ROW_COUNT(), " : "SELECT "};
  if (asked.has_tables && asked.asks_for_rehearsal) {
    sql << "EXISTS (SELECT 1 FROM properties WHERE name = '" << property::rehearsal << "'), ";
  } else {
    sql << "0, ";
  }
  sql << (asked.has_tables
              ? "(SELECT MAX(version) FROM bursar_schema), "
                "(SELECT publication FROM catalogs WHERE NOT cancelled ORDER BY version DESC LIMIT 1), "
                "(SELECT stamp FROM last_repair LIMIT 1), (SELECT MAX(since) FROM turns), "
              : "0, 0, 0, NULL, ");
  sql << "NOW(6), " << read_only_flags << ", @@innodb_flush_log_at_trx_commit, @@log_bin, @@sync_binlog";
  if (semi_sync == nullptr) return sql;
  for (const auto* name : {"enabled", "wait_point", "timeout", semi_sync->wait_for_none})
    sql << ", @@" << semi_sync->prefix << name;
  return sql;
}

}  // namespace

later<server_state> ask_all_but_sources(connection& server, state_question question) {
  return server.ask<server_state>([&](server_state& found) {
    const auto* semi_sync = server.server().semi_sync;
    const bool minds_loss = !server.address().allows_lost_writes;
    // A replica that the session could tell in no other way stays one.
    found.read_only = server.server().is_replica;
    server.queue(select_state(question, semi_sync),
                 [&found, question, semi_sync, minds_loss, asked = steady_clock::now()](fields& row) {
                   if (question.row_count) require_row_count(row, *question.row_count);
                   const bool is_rehearsal = row.number() != 0;
                   found.schema = row.number();
                   found.catalog = catalog_stamp{row.number()};
                   found.repair = repair_stamp{row.number()};
                   const auto last_turn = read_datetime(row);
                   const auto there = read_datetime(row).value();
                   if (last_turn) found.last_turn_age = absl::ToChronoMicroseconds(there - *last_turn);
                   const timestamp now{std::chrono::milliseconds{absl::ToUnixMillis(there)}};
                   if (!is_rehearsal) found.clock = {offset_of(now), offset_of(now, asked)};
                   if (!is_rehearsal) found.time = now;
                   found.read_only = says_on(row.text()) || found.read_only;
                   if (minds_loss) read_flushing(row, found);
                   if (minds_loss && semi_sync != nullptr) read_semi_sync(row, *semi_sync, found);
                 });
  });
}

later<server_state> ask_sources(connection& server, later<server_state> the_rest) {
  auto has_source = server.ask<bool>([&](bool& found) {
    if (server.server().shows_sources) server.queue(show_sources, [&found](fields&) { found = true; });
    server.look_for_semi_sync();
  });
  return later<server_state>{[the_rest = std::move(the_rest), has_source = std::move(has_source)]() mutable {
    auto found = the_rest.get();
    found.read_only = has_source.get() || found.read_only;
    return found;
  }};
}

later<server_state> ask_state(connection& server, state_question question) {
  return ask_sources(server, ask_all_but_sources(server, question));
}

void require_row_count(fields& row, std::size_t expected) {
  if (std::cmp_not_equal(row.number(), expected))
    throw store_error{failure::stale, "an account's row has gone"};
}

void require_safe_writer(const server_state& found) {
  require_writer(found.read_only);
  if (found.risk) throw store_error{failure::other, *found.risk};
}

}  // namespace bursar::persistence::mysql
