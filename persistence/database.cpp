#include "persistence/database.hpp"

#include <algorithm>

#include "persistence/memory_store.hpp"
#include "persistence/mysql/migrations.hpp"
#include "persistence/mysql/mysql_store.hpp"
#include "persistence/mysql/schema.hpp"

namespace bursar::persistence {

database open_database(std::string_view url, std::chrono::milliseconds deadline, metrics::log& log) {
  using namespace std::chrono_literals;
  if (url == "memory:") {
    return {[db = std::make_shared<memory_database>()] { return open_memory_store(db); },
            std::ssize(mysql::migrations())};
  }
  const auto address = mysql::parse_address(url);
  // The connector counts whole seconds, and a lock wait of 1 s must end before the socket's timeout does.
  const mysql::timeouts limits{std::clamp(std::chrono::floor<std::chrono::seconds>(deadline / 2), 2s, 30s)};
  const auto version = mysql::migrate(address, limits);
  mysql::check_durability(address, limits, log);
  return {[=] { return std::make_unique<mysql::mysql_store>(address, limits); }, version};
}

}  // namespace bursar::persistence
