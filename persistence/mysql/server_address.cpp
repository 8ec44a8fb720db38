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

void read_allowance(const std::string& list, server_address& address) {
  for (const auto risk : absl::StrSplit(list, ',')) {
    if (risk != "lost-writes" && risk != "stale-reads")
      throw settings_error{"allow must be lost-writes, stale-reads, or both with a comma between them"};
    (risk == "lost-writes" ? address.allows_lost_writes : address.allows_stale_reads) = true;
  }
}

tls_mode mode_of(const std::string& name, const tls_options& files) {
  const bool has_files = !files.ca.empty() || !files.key.empty();
  if (name.empty()) return has_files ? tls_mode::verified : tls_mode::by_host;
  if (absl::EqualsIgnoreCase(name, "VERIFY_IDENTITY")) return tls_mode::verified;
  if (absl::EqualsIgnoreCase(name, "VERIFY_CA")) {
    if (files.ca.empty()) throw settings_error{"ssl-mode=VERIFY_CA needs ssl-ca=FILE"};
    return tls_mode::any_name;
  }
  if (!absl::EqualsIgnoreCase(name, "DISABLED")) {
    throw settings_error{
        "ssl-mode must be VERIFY_IDENTITY, VERIFY_CA to accept any name in the certificate, or DISABLED"};
  }
  if (has_files) throw settings_error{"ssl-mode=DISABLED takes no ssl-ca, ssl-cert or ssl-key"};
  return tls_mode::off;
}

void read_options(const codec::url& url, server_address& address) {
  auto& tls = address.tls;
  std::string mode;
  std::string allowed;
  const std::map<std::string, std::string*> options{{"allow", &allowed},   {"socket", &address.socket},
                                                    {"ssl-ca", &tls.ca},   {"ssl-cert", &tls.certificate},
                                                    {"ssl-key", &tls.key}, {"ssl-mode", &mode}};
  for (const auto& [name, value] : url.query) {
    // The connector ignores what it doesn't know, so a misspelt TLS option would mean plain text.
    if (!options.contains(name) || value.empty()) {
      throw settings_error{
          "the database's URL takes only the options ssl-ca=FILE, ssl-mode=MODE, ssl-cert=FILE, "
          "ssl-key=FILE, socket=PATH and allow=RISK"};
    }
    *options.at(name) = value;
    if (name == "allow") read_allowance(value, address);
  }
  if (tls.certificate.empty() != tls.key.empty()) throw settings_error{"ssl-cert and ssl-key go together"};
  tls.mode = mode_of(mode, tls);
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
  address.has_several_hosts = urls.size() > 1;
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
