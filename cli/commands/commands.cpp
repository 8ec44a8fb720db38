#include "cli/commands/commands.hpp"

#include <fmt/format.h>

namespace bursar::cli {

void add_database_options(CLI::App& to, database_options& given) {
  to.add_option("--db", given.url,
                "mysql://user:password@host:port/name, or memory:. Without it: BURSAR_DB, the settings "
                "file, or a private server under ./.bursar/")
      ->type_name("URL");
  to.add_option("--config", given.config, "A settings file")->type_name("FILE");
}

void add_metrics_option(CLI::App& to, std::optional<std::string>& given) {
  to.add_option("--metrics", given, "Serve Prometheus metrics at /metrics")->type_name("HOST:PORT");
}

void add_now_option(CLI::App& to, std::optional<std::string>& given) {
  to.add_option("--now", given, "Fix the clock, on memory: or after `migrate --rehearsal`")
      ->type_name("RFC3339");
}

void add_plain_http_option(CLI::App& to, bool& given, CLI::Option* http) {
  to.add_flag("--plain-http", given, "Serve it without TLS beyond loopback, behind a proxy")->needs(http);
}

void add_engine_options(CLI::App& to, engine_options& given, tls_files& tls) {
  add_metrics_option(to, given.metrics);
  add_now_option(to, given.now);
  to.add_option("--deadline", given.deadline_seconds, "The time allowed for each request (default 10)")
      ->type_name("SECONDS");
  to.add_option("--tls-cert", tls.certificate, "This side's certificate, for HTTPS or for nodes")
      ->type_name("PEM");
  to.add_option("--tls-key", tls.key, "Its key")->type_name("PEM");
  to.add_option("--tls-ca", tls.ca, "For nodes: the authority that signs both sides")->type_name("PEM");
}

void reject_tls(const tls_files& given, std::string_view needed) {
  if (given.certificate.empty() && given.key.empty() && given.ca.empty()) return;
  throw settings_error{fmt::format("the --tls options apply only to {}", needed)};
}

}  // namespace bursar::cli
