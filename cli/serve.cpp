#include <fmt/format.h>

#include <bursar/engine.hpp>

#include "cli/http/gateway.hpp"
#include "cli/settings_file.hpp"
#include "cli/setup.hpp"

namespace bursar::cli {
namespace {

http::gateway_settings gateway_settings(const std::string& listen, bool has_named_tokens) {
  const auto* variable = std::getenv("BURSAR_HTTP_TOKEN");
  const std::string token = variable != nullptr ? variable : "";
  if (token.empty() && !has_named_tokens)
    throw settings_error{"--http needs a token in BURSAR_HTTP_TOKEN, or --tokens"};
  if (!token.empty() && economy::id_fault(token, http::max_token_bytes)) {
    throw settings_error{
        "BURSAR_HTTP_TOKEN must be at most 1,024 bytes, with no control character or outer space"};
  }
  return {codec::parse_endpoint(listen), token, allow_all_descriptors()};
}

}  // namespace

int run_serve(const options& given) {
  if (!given.http && !given.node && !given.metrics)
    throw settings_error{"serve needs --http, --node or --metrics"};
  if (!given.node) reject_tls(given, "--node");
  auto for_http =
      given.http ? std::optional{gateway_settings(*given.http, given.tokens.has_value())} : std::nullopt;
  allow_all_descriptors();
  const stop_signals stop;
  metrics::log log{{}};
  std::optional<http::token_file> tokens;
  if (given.tokens) for_http.value().named_tokens = &tokens.emplace(*given.tokens, log);
  const setup around{given};
  engine economy{around.settings()};

  std::optional<node> published;
  if (given.node) {
    auto address = codec::parse_endpoint(*given.node);
    address.port = published.emplace(economy, node_settings{*given.node, given.tls}).port();
    log.write(log_level::info, "serve",
              fmt::format("node listening on {}, {} TLS", address.text(),
                          given.tls.ca.empty() ? "without" : "with"));
  }
  std::optional<http::gateway> gateway;
  if (for_http) {
    for_http->on_turned_away = [&](const result& reply) { around.count_turned_away(reply); };
    log.write(log_level::info, "serve",
              fmt::format("HTTP listening on {}", gateway.emplace(economy, *for_http).address().text()));
  }
  while (!stop.wait(std::chrono::milliseconds{500})) {
    if (tokens) tokens->reread();
  }
  log.write(log_level::info, "serve", "stopping");
  // The engine first, so that its last answers still go out.
  economy.stop();
  return EXIT_SUCCESS;
}

}  // namespace bursar::cli
