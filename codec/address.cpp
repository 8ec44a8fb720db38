#include "codec/address.hpp"

#include <memory>

#include <absl/strings/numbers.h>
#include <arpa/inet.h>
#include <fmt/format.h>
#include <uriparser/Uri.h>

#include <bursar/error.hpp>

namespace bursar::codec {
namespace {

std::string_view view(const UriTextRangeA& range) {
  return {range.first, range.afterLast};
}

enum class plus { literal, space };

std::string percent_decode(std::string_view text, plus meaning = plus::literal) {
  std::string decoded{text};
  const auto* end =
      uriUnescapeInPlaceExA(decoded.data(), meaning == plus::space ? URI_TRUE : URI_FALSE, URI_BR_DONT_TOUCH);
  decoded.resize(static_cast<std::size_t>(end - decoded.data()));
  return decoded;
}

/// The text before the first `separator`, and the text after it.
std::pair<std::string_view, std::string_view> split(std::string_view text, char separator) {
  const auto at = text.find(separator);
  return {text.substr(0, at), at == std::string_view::npos ? "" : text.substr(at + 1)};
}

std::optional<std::uint16_t> parse_port(std::string_view text) {
  std::uint32_t port = 0;
  if (!absl::SimpleAtoi(std::string{text}, &port) || !std::in_range<std::uint16_t>(port)) return std::nullopt;
  return port;
}

}  // namespace

url parse_url(std::string_view text, std::string_view what) {
  const auto malformed = [what] {
    return settings_error{fmt::format(
        "{} is not a valid URL. Percent-encode special characters: %40 for @, %25 for %, %2F for /, "
        "%23 for #, %3F for ?, %20 for a space",
        what)};
  };
  UriUriA uri;
  if (uriParseSingleUriExA(&uri, text.begin(), text.end(), nullptr) != URI_SUCCESS) throw malformed();
  const std::unique_ptr<UriUriA, void (*)(UriUriA*)> guard{&uri, uriFreeUriMembersA};
  if (uri.fragment.first != nullptr) throw malformed();

  const auto [user, password] = split(view(uri.userInfo), ':');
  url parsed{std::string{view(uri.scheme)},
             percent_decode(user),
             percent_decode(password),
             percent_decode(view(uri.hostText)),
             parse_port(view(uri.portText)),
             {},
             {}};
  if (!parsed.port && !view(uri.portText).empty())
    throw settings_error{fmt::format("{} has a port past 65535", what)};
  // With a / or a ? in the password, the rest of it would pass for a path or an option, and reach a message.
  if (!parsed.scheme.empty() && uri.userInfo.first == nullptr && text.find('@') != std::string_view::npos)
    throw malformed();
  for (const auto* segment = uri.pathHead; segment != nullptr; segment = segment->next) {
    parsed.path.push_back(percent_decode(view(segment->text)));
  }
  for (auto rest = view(uri.query); !rest.empty();) {
    const auto [pair, others] = split(rest, '&');
    const auto [name, value] = split(pair, '=');
    if (!pair.empty())
      parsed.query.emplace_back(percent_decode(name, plus::space), percent_decode(value, plus::space));
    rest = others;
  }
  return parsed;
}

std::string percent_encode(std::string_view text) {
  std::string encoded(3 * text.size() + 1, '\0');
  const auto* end = uriEscapeExA(text.begin(), text.end(), encoded.data(), URI_FALSE, URI_FALSE);
  encoded.resize(static_cast<std::size_t>(end - encoded.data()));
  return encoded;
}

bool endpoint::is_loopback() const {
  in_addr address{};
  const bool is_ipv4 = inet_pton(AF_INET, host.c_str(), &address) == 1;
  return host == "localhost" || host == "::1" || (is_ipv4 && ntohl(address.s_addr) >> 24U == IN_LOOPBACKNET);
}

std::string endpoint::text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

endpoint parse_endpoint(std::string_view text) {
  const auto colon = text.rfind(':');
  auto host = colon == std::string_view::npos ? "" : text.substr(0, colon);
  const auto port = parse_port(colon == std::string_view::npos ? text : text.substr(colon + 1));
  if (!port) throw settings_error{fmt::format("{:?} is not HOST:PORT", text)};
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return {std::string{host.empty() ? "127.0.0.1" : host}, *port};
}

}  // namespace bursar::codec
