#include "persistence/database.hpp"

#include <algorithm>

#include "persistence/memory/memory_store.hpp"
#include "persistence/mysql/migrations.hpp"
#include "persistence/mysql/mysql_store.hpp"
#include "persistence/mysql/schema.hpp"
#include "persistence/mysql/writers.hpp"
#include "persistence/old_receipts.hpp"
#include "persistence/totals/recount.hpp"

namespace bursar::persistence {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view memory_url = "memory:";

mysql::server_address address_of(const settings& chosen, replica_reads reads) {
  auto address = mysql::parse_address(chosen.database);
  address.allows_stale_reads = address.allows_stale_reads || reads == replica_reads::allowed;
  return address;
}

mysql::timeouts timeouts_of(const settings& chosen) {
  // The connector counts whole seconds, and a lock wait of 1 s must end before the socket's timeout does.
  return {std::clamp(std::chrono::floor<std::chrono::seconds>(chosen.deadline / 2), 2s, 30s)};
}

/// The part of an upgrade that new engines needn't wait for.
void count_history(const mysql::server_address& address, metrics::log& log) {
  const store_factory connect = [&] {
    return std::make_unique<mysql::mysql_store>(address, mysql::migration_timeouts);
  };
  if (recount_state_of(*connect()) == recount_state::finished) return;
  log.write(log_level::info, "totals", "engines can start now; counting the totals from the transactions");
  auto next_report = std::chrono::steady_clock::now() + 3s;
  const auto report = [&](std::int64_t rows) {
    if (std::chrono::steady_clock::now() < next_report) return;
    next_report = std::chrono::steady_clock::now() + 3s;
    log.write(log_level::info, "totals", fmt::format("counting the totals: {} transactions so far", rows));
  };
  if (!recount_totals(connect, report))
    log.write(log_level::info, "totals", "another process has taken over the counting of the totals");
}

}  // namespace

store_factory open_database(const settings& chosen, metrics::log& log, replica_reads reads) {
  if (chosen.database == memory_url) {
    const auto db = std::make_shared<memory_database>();
    db->tables.secret = chosen.draw_seed;
    return [db] { return open_memory_store(db); };
  }
  if (!chosen.draw_seed.empty())
    throw settings_error{"draw_seed is only for memory:, since a database keeps a secret of its own"};
  const auto address = address_of(chosen, reads);
  const auto limits = timeouts_of(chosen);
  mysql::require_one_writer(address);
  const auto found = mysql::read_schema(address, limits);
  if (found.is_outdated() && !chosen.migrate) mysql::refuse_outdated(found, address.database);
  const auto convert = [&] {
    mysql::mysql_store patient{address, mysql::migration_timeouts};
    claim_old_receipts(patient, log);
    call_for_recount(patient);
  };
  if (found.version == 0 || found.is_outdated()) mysql::migrate(address, convert, log);
  return [=] { return std::make_unique<mysql::mysql_store>(address, limits); };
}

database_summary inspect_database(const settings& chosen, replica_reads reads) {
  if (chosen.database == memory_url)
    return {.name = chosen.database, .properties = memory_tables{}.properties};
  const auto address = address_of(chosen, reads);
  auto found = mysql::read_schema(address, timeouts_of(chosen));
  return {address.database, found.has_database, found.version != 0, std::move(found.properties)};
}

std::int64_t migrate_database(settings chosen, metrics::log& log) {
  chosen.migrate = true;
  if (chosen.database == memory_url) return std::ssize(mysql::migrations());
  const auto address = address_of(chosen, {});
  open_database(chosen, log);
  mysql::renew_views(address, log);
  count_history(address, log);
  return std::ssize(mysql::migrations());
}

void add_property(store& db, const std::string& name, const std::string& value) try {
  const unit_of_work transaction{db, isolation::latest};
  if (db.read(query::properties{}).contains(name)) return;
  db.apply(change::insert_property{name, value});
  db.make_durable();
} catch (const store_error& cause) {
  // Another process may have got there first.
  const unit_of_work transaction{db, isolation::latest};
  if (cause.kind() == failure::other || !db.read(query::properties{}).contains(name)) throw;
}

void require_right_clock(store& db, timestamp now) {
  const auto offset = offset_of(now);
  if (const auto fault = clock_fault(offset, db.read(query::survey{}).clock)) throw error{*fault};
}

}  // namespace bursar::persistence
