#include "persistence/database.hpp"

#include <algorithm>

#include "persistence/mysql/migrations.hpp"
#include "persistence/mysql/mysql_store.hpp"
#include "persistence/mysql/schema.hpp"
#include "persistence/mysql/server_warnings.hpp"
#include "persistence/store/memory_store.hpp"

namespace bursar::persistence {

using namespace std::chrono_literals;

constexpr std::string_view memory_url = "memory:";

store_factory open_database(const settings& chosen, metrics::log& log) {
  if (chosen.database == memory_url) {
    const auto db = std::make_shared<memory_database>();
    db->tables.secret = chosen.draw_seed;
    return [db] { return open_memory_store(db); };
  }
  if (!chosen.draw_seed.empty())
    throw settings_error{"draw_seed is only for memory:, since a database keeps a secret of its own"};
  const auto address = mysql::parse_address(chosen.database);
  // The connector counts whole seconds, and a lock wait of 1 s must end before the socket's timeout does.
  const mysql::timeouts limits{
      std::clamp(std::chrono::floor<std::chrono::seconds>(chosen.deadline / 2), 2s, 30s)};
  mysql::migrate(address, limits, log);
  // Each is its own topic, so that the log leaves none out.
  for (const auto& warning : mysql::warnings_about(address)) log.write(log_level::warning, warning, warning);
  return [=] { return std::make_unique<mysql::mysql_store>(address, limits); };
}

std::int64_t migrate_database(std::string_view url, metrics::log& log) {
  open_database({.database = std::string{url}}, log);
  if (url != memory_url) mysql::renew_views(mysql::parse_address(url), log);
  return std::ssize(mysql::migrations());
}

}  // namespace bursar::persistence
