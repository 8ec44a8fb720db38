#include "persistence/mysql/server_address.hpp"

#include <bursar/error.hpp>

#include "economy/form.hpp"

namespace bursar::persistence::mysql {

server_address parse_address(std::string_view text) {
  constexpr std::uint16_t default_port = 3306;
  constexpr std::size_t max_name_bytes = 64;
  const auto url = codec::parse_url(text, "the database");
  if (url.scheme != "mysql" || url.host.empty() || url.user.empty() || url.path.size() != 1 ||
      url.path[0].empty()) {
    throw settings_error{"the database must be mysql://user:password@host:port/name, or memory:"};
  }
  if (const auto fault = economy::id_fault(url.path[0], max_name_bytes)) {
    throw settings_error{"the database's name " + *fault};
  }
  server_address address{
      {url.host, url.port.value_or(default_port)}, {}, url.user, url.password, url.path[0], {}};
  for (const auto& [name, value] : url.query) {
    // The connector ignores what it doesn't know, so a misspelt TLS option would mean plain text.
    if ((name != "socket" && name != "ssl-ca") || value.empty()) {
      throw settings_error{"the database's URL takes only the options ssl-ca=FILE and socket=PATH"};
    }
    (name == "socket" ? address.socket : address.ca_file) = value;
  }
  return address;
}

}  // namespace bursar::persistence::mysql
