#include "persistence/mysql/server_address.hpp"

#include <map>

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <bursar/error.hpp>

#include "economy/request/form.hpp"

namespace bursar::persistence::mysql {
namespace {

/// A list of hosts is no part of a URL's syntax, so this makes a URL for each.
std::vector<codec::url> parse_for_each_host(const std::string& text) {
  const auto scheme_end = text.find("://");
  const auto end = std::min(text.find_first_of("/?#", scheme_end + 3), text.size());
  const auto at = text.rfind('@', end);
  if (scheme_end == std::string::npos || at == std::string::npos)
    return {codec::parse_url(text, "the database")};
  std::vector<codec::url> urls;
  const std::vector<std::string> hosts = absl::StrSplit(text.substr(at + 1, end - at - 1), ',');
  for (const auto& host : hosts) {
    if (urls.size() == server_address::max_hosts) {
      throw settings_error{fmt::format("the database's URL has over {} hosts", server_address::max_hosts)};
    }
    urls.push_back(codec::parse_url(text.substr(0, at + 1).append(host).append(text, end), "the database"));
  }
  return urls;
}

void read_options(const codec::url& url, server_address& address) {
  auto& tls = address.tls;
  std::string mode;
  const std::map<std::string, std::string*> options{{"socket", &address.socket},
                                                    {"ssl-ca", &tls.ca},
                                                    {"ssl-cert", &tls.certificate},
                                                    {"ssl-key", &tls.key},
                                                    {"ssl-mode", &mode}};
  for (const auto& [name, value] : url.query) {
    // The connector ignores what it doesn't know, so a misspelt TLS option would mean plain text.
    if (!options.contains(name) || value.empty()) {
      throw settings_error{
          "the database's URL takes only the options ssl-ca=FILE, ssl-mode=VERIFY_CA, ssl-cert=FILE, "
          "ssl-key=FILE and socket=PATH"};
    }
    *options.at(name) = value;
  }
  tls.verifies_name = !absl::EqualsIgnoreCase(mode, "VERIFY_CA");
  if (tls.verifies_name && !mode.empty() && !absl::EqualsIgnoreCase(mode, "VERIFY_IDENTITY")) {
    throw settings_error{
        "ssl-mode must be VERIFY_IDENTITY, or VERIFY_CA to accept any name in the certificate"};
  }
  if (tls.certificate.empty() != tls.key.empty()) throw settings_error{"ssl-cert and ssl-key go together"};
  if (tls.ca.empty() && !(mode + tls.key).empty())
    throw settings_error{"ssl-mode and ssl-cert need ssl-ca=FILE"};
  if (!address.socket.empty() && address.hosts.size() > 1) {
    throw settings_error{"the database's URL can't have both a socket and several hosts"};
  }
}

}  // namespace

server_address parse_address(std::string_view text) {
  constexpr std::uint16_t default_port = 3306;
  constexpr std::size_t max_name_bytes = 64;
  const auto urls = parse_for_each_host(std::string{text});
  server_address address;
  for (const auto& url : urls) {
    if (url.scheme != "mysql" || url.host.empty() || url.user.empty() || url.path.size() != 1 ||
        url.path[0].empty()) {
      throw settings_error{"the database must be mysql://user:password@host:port/name, or memory:"};
    }
    address.hosts.push_back({url.host, url.port.value_or(default_port)});
  }
  address.user = urls.front().user;
  address.password = urls.front().password;
  address.database = urls.front().path[0];
  if (const auto fault = economy::id_fault(address.database, max_name_bytes)) {
    throw settings_error{"the database's name " + *fault};
  }
  read_options(urls.front(), address);
  return address;
}

}  // namespace bursar::persistence::mysql
