#include <thread>

#include <fmt/format.h>

#include <bursar/engine.hpp>

#include "cli/archive_option.hpp"
#include "cli/commands/commands.hpp"
#include "gateway/gateway.hpp"

namespace bursar::cli {
namespace {

/// How often the token file is read.
constexpr std::chrono::milliseconds token_period{500};

struct serve_options {
  database_options database;
  engine_options engine;
  tls_files tls;
  std::optional<std::string> http;
  bool plain_http = false;
  std::optional<double> drain_seconds;
  std::int64_t http_idle_seconds = http::default_idle_limit.count();
  std::optional<std::string> tokens;
  std::optional<std::string> node;
  archive_option archive;
};

std::string gateway_token(bool has_named_tokens) {
  const auto* variable = std::getenv("BURSAR_HTTP_TOKEN");
  std::string token = variable != nullptr ? variable : "";
  if (token.empty() && !has_named_tokens)
    throw settings_error{"--http needs a token in BURSAR_HTTP_TOKEN, or --tokens"};
  if (!token.empty() &&
      (token.size() < http::min_token_bytes || economy::id_fault(token, http::max_token_bytes))) {
    throw settings_error{
        "BURSAR_HTTP_TOKEN must have 16 to 1,024 bytes, with no control character or outer space: make one "
        "with `openssl rand -hex 24`"};
  }
  return token;
}

/// On loopback, a certificate that is there for the node is the node's alone.
bool serves_https(const serve_options& given) {
  const bool has_certificate = !given.tls.certificate.empty() || !given.tls.key.empty();
  if (!given.http || given.plain_http || !has_certificate) return false;
  return given.tls.ca.empty() || !codec::parse_endpoint(*given.http).is_loopback();
}

http::gateway_settings gateway_settings(const std::string& listen, const serve_options& given) {
  http::gateway_settings chosen{{}, gateway_token(given.tokens.has_value()), allow_all_descriptors()};
  if (serves_https(given)) {
    if (given.tls.certificate.empty() || given.tls.key.empty())
      throw settings_error{"HTTPS needs both --tls-cert and --tls-key"};
    chosen.listen.tls = {given.tls.certificate, given.tls.key};
  }
  chosen.listen.address =
      chosen.listen.tls ? codec::parse_endpoint(listen) : http::plain_endpoint(listen, given.plain_http);
  chosen.listen.idle_limit = std::chrono::seconds{given.http_idle_seconds};
  return chosen;
}

void drain(http::gateway& gateway, const serve_options& given, const std::function<void()>& every_so_often) {
  using std::chrono::steady_clock;
  constexpr double beyond_loopback = 5;
  const std::chrono::duration<double> lasts{
      given.drain_seconds.value_or(gateway.address().is_loopback() ? 0 : beyond_loopback)};
  gateway.begin_to_drain();
  for (const auto end = steady_clock::now() + lasts; steady_clock::now() < end; every_so_often())
    std::this_thread::sleep_for(
        std::min<std::chrono::duration<double>>(end - steady_clock::now(), token_period));
  gateway.stop_listening();
}

int run_serve(const serve_options& given) {
  if (!given.http && !given.node && !given.engine.metrics)
    throw settings_error{"serve needs --http, --node or --metrics"};
  if (!given.node && !given.tls.ca.empty()) throw settings_error{"--tls-ca applies only to --node"};
  if (!given.node && !serves_https(given)) reject_tls(given.tls, "--node, or to --http without --plain-http");
  const auto for_node = serves_https(given) && given.tls.ca.empty() ? tls_files{} : given.tls;
  auto for_http = given.http ? std::optional{gateway_settings(*given.http, given)} : std::nullopt;
  const auto folder = given.archive.open();
  if (for_http) for_http->archive = folder.get();
  if (const auto seconds = given.drain_seconds.value_or(0); !(seconds >= 0 && seconds <= 3600))
    throw settings_error{"--drain must be from 0 to 3600 seconds"};
  allow_all_descriptors();
  const stop_signals stop;
  metrics::log log{{}};
  std::optional<http::token_file> tokens;
  if (given.tokens) for_http.value().named_tokens = &tokens.emplace(*given.tokens, log);
  const setup around{given.database, purpose::use, given.engine};
  engine economy{around.settings()};

  std::optional<node> published;
  if (given.node) {
    auto address = codec::parse_endpoint(*given.node);
    address.port = published.emplace(economy, node_settings{*given.node, for_node}).port();
    log.write(log_level::info, "serve",
              fmt::format("node listening on {}, {} TLS", address.text(),
                          given.tls.ca.empty() ? "without" : "with"));
  }
  std::optional<http::gateway> gateway;
  if (for_http) {
    for_http->on_turned_away = [&](const result& reply) { around.count_turned_away(reply); };
    log.write(log_level::info, "serve",
              fmt::format("HTTP listening on {}{}", gateway.emplace(economy, *for_http).address().text(),
                          for_http->listen.tls ? ", with TLS" : ""));
  }
  const auto reread_tokens = [&] {
    if (tokens) tokens->reread();
  };
  while (!stop.wait(token_period)) reread_tokens();
  log.write(log_level::info, "serve", "stopping");
  if (gateway) drain(*gateway, given, reread_tokens);
  // The engine first, so that its last answers still go out.
  economy.stop();
  return EXIT_SUCCESS;
}

}  // namespace

void add_serve(command_group program) {
  auto [serve, given] = program.add("serve", "Run an engine for other processes", run_serve);
  auto* http = serve.add_option("--http", given.http,
                                "The HTTP gateway and the console. Its token is in BURSAR_HTTP_TOKEN");
  add_plain_http_option(serve, given.plain_http, http->type_name("HOST:PORT"));
  serve
      .add_option("--tokens", given.tokens, "Named tokens with limited rights. It is reread when it changes")
      ->type_name("FILE")
      ->needs(http);
  serve
      .add_option("--drain", given.drain_seconds,
                  "After SIGTERM, go on answering for so long (default 5, or 0 on loopback)")
      ->type_name("SECONDS")
      ->needs(http);
  serve
      .add_option("--http-idle", given.http_idle_seconds,
                  "Close a connection that has been idle for so long (default 620)")
      ->type_name("SECONDS")
      ->check(CLI::Range(1, 86'400).description(""))
      ->needs(http);
  serve.add_option("--node", given.node, "For CAF clients. Beyond loopback it needs TLS")
      ->type_name("HOST:PORT");
  given.archive.add_to(serve)->needs(http);
  add_engine_options(serve, given.engine, given.tls);
}

}  // namespace bursar::cli
