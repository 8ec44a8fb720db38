// URLs and `HOST:PORT`. Errors are `settings_error`, and never repeat the text, which may contain a password.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace bursar::codec {

/// Each part is percent-decoded.
struct url {
  std::string scheme;
  std::string user;
  std::string password;
  std::string host;
  std::optional<std::uint16_t> port;
  std::vector<std::string> path;
  std::vector<std::pair<std::string, std::string>> query;
};

/// `what` names the URL in an error.
url parse_url(std::string_view text, std::string_view what);

std::string percent_encode(std::string_view text);

struct endpoint {
  std::string host;
  std::uint16_t port = 0;

  [[nodiscard]] bool is_loopback() const;
  [[nodiscard]] std::string text() const;
};

/// `HOST:PORT`, `[IPv6]:PORT`, or `:PORT` or `PORT` for loopback.
endpoint parse_endpoint(std::string_view text);

}  // namespace bursar::codec
