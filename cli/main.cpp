#include <csignal>

#include <CLI/CLI.hpp>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "built_in.hpp"
#include "cli/commands.hpp"
#include "metrics/log.hpp"
#include "metrics/standard_error.hpp"

namespace bursar::cli {
namespace {

constexpr int failed = 1;
constexpr int wrong_call = 2;

/// CLI11 would read such a number as octal.
std::string without_leading_zeros(std::string number) {
  while (number.size() > 1 && number.front() == '0') number.erase(0, 1);
  return number;
}

class command_line {
 public:
  command_line() {
    app_.set_version_flag("--version", fmt::format("bursar {}", version));
    app_.require_subcommand(0, 1);
    app_.footer(
        "Options go after the command. Exit status: 0 if all went well, 1 if a request, a check or the\n"
        "database failed, 2 for a wrong call or configuration.");
    add_demo();
    add_catalog();
    add_apply();
    add_reads();
    add_grant();
    add_trace();
    add_erase();
    add_audit();
    add_reports();
    add_events();
    add_database_command(app_, "migrate", "Make the database, or bring its schema up to date", run_migrate)
        .add_flag("--rehearsal", options_.rehearsal,
                  "Mark it for good as a test database, which takes any clock");
    add_database_command(app_, "replace-draw-key",
                         "Change the draw key from BURSAR_OLD_DRAW_KEY to BURSAR_DRAW_KEY",
                         run_replace_draw_key)
        .add_flag("--old-key-lost", options_.old_key_lost,
                  "Do without the old key, whose rolls can then never be checked");
    add_serve();
    add_token();
  }

  int run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& asked_for_text) {
      return app_.exit(asked_for_text);
    } catch (const CLI::ExtrasError&) {
      // A stray word may be a URL with its password.
      auto word = app_.remaining(true).at(0);
      word = word.substr(0, word.find_first_of(":="));
      const bool early = word.starts_with('-') && app_.remaining_size() != 0;
      throw settings_error{fmt::format("unexpected argument {:?}; {}see --help", word,
                                       early ? "options go after the command, " : "")};
    } catch (const CLI::ParseError& cause) {
      throw settings_error{fmt::format("{}; see --help", cause.what())};
    }
    if (chosen_ != nullptr) return chosen_(options_);
    fmt::print(stderr, "{}", app_.help());
    return wrong_call;
  }

 private:
  using command = int (*)(const options&);

  CLI::App& add_command(CLI::App& parent, const char* name, const char* summary, command run) {
    return *parent.add_subcommand(name, summary)->callback([this, run] { chosen_ = run; });
  }

  CLI::App& add_database_command(CLI::App& parent, const char* name, const char* summary, command run) {
    auto& added = add_command(parent, name, summary, run);
    added
        .add_option("--db", options_.database,
                    "mysql://user:password@host:port/name, or memory:. Without it: BURSAR_DB, the settings "
                    "file, or a private server under ./.bursar/")
        ->type_name("URL");
    added.add_option("--config", options_.config, "A settings file")->type_name("FILE");
    return added;
  }

  void add_metrics_option(CLI::App& to) {
    to.add_option("--metrics", options_.metrics, "Serve Prometheus metrics at /metrics")
        ->type_name("HOST:PORT");
  }

  void add_now_option(CLI::App& to) {
    to.add_option("--now", options_.now, "Fix the clock, on memory: or after `migrate --rehearsal`")
        ->type_name("RFC3339");
  }

  void add_plain_http_option(CLI::App& to, CLI::Option* http) {
    to.add_flag("--plain-http", options_.plain_http, "Serve it without TLS beyond loopback, behind a proxy")
        ->needs(http);
  }

  void add_engine_options(CLI::App& to) {
    add_metrics_option(to);
    add_now_option(to);
    to.add_option("--deadline", options_.deadline_seconds, "The time allowed for each request (default 10)")
        ->type_name("SECONDS");
    to.add_option("--tls-cert", options_.tls.certificate, "This side's certificate, for HTTPS or for nodes")
        ->type_name("PEM");
    to.add_option("--tls-key", options_.tls.key, "Its key")->type_name("PEM");
    to.add_option("--tls-ca", options_.tls.ca, "For nodes: the authority that signs both sides")
        ->type_name("PEM");
  }

  void add_demo() {
    auto& demo = add_database_command(
        app_, "demo", "Play a short story on the sample catalog, and show the ledger", run_demo);
    add_plain_http_option(demo,
                          demo.add_option("--http", options_.http,
                                          "Instead, serve the support console on a made-up game, in memory")
                              ->type_name("HOST:PORT")
                              ->excludes("--db", "--config"));
  }

  void add_catalog() {
    auto& catalog = *app_.add_subcommand("catalog", "Check, publish or show a catalog, or print its odds")
                         ->require_subcommand(0, 1);
    auto& check = add_database_command(catalog, "check", "Check a catalog file; no database is opened",
                                       run_catalog_check);
    auto& odds = add_database_command(catalog, "odds",
                                      "Print the chances of each table's entries; no database is opened",
                                      run_catalog_odds);
    odds.add_flag("--json", options_.json, "Print them as JSON");
    auto& publish = add_database_command(catalog, "publish", "Publish a catalog as the next version",
                                         run_catalog_publish);
    add_now_option(publish);
    for (auto* takes_file : {&check, &odds, &publish}) {
      takes_file->add_option("FILE", options_.file, "The catalog, in TOML")->required();
    }
    add_database_command(catalog, "show", "Print the current catalog", run_catalog_show);
  }

  void add_apply() {
    auto& apply = add_database_command(app_, "apply",
                                       "Run one JSON request a line, and print one result a line", run_apply);
    apply.add_option("FILE", options_.file, "The requests (default: standard input)");
    apply.add_flag("--in-order,!--no-in-order", options_.in_order,
                   "After a line fails, hold back later lines for its accounts (the default)");
    add_engine_options(apply);
    apply.add_option("--nodes", options_.nodes, "Send the requests to running nodes")
        ->type_name("HOST:PORT,...")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->excludes("--db", "--now", "--metrics");
  }

  void add_reads() {
    auto& balance = add_database_command(app_, "balance", "Show what an account holds", run_balance);
    auto& history =
        add_database_command(app_, "history", "Show an account's transactions and refusals", run_history);
    for (auto* read : {&balance, &history}) {
      read->add_option("ACCOUNT", options_.account, "The account's id")->required();
      read->add_flag("--json", options_.json, "Print the result as JSON");
    }
    history.add_option("--limit", options_.history.limit, "How many, up to 500 (default 50)")
        ->transform(without_leading_zeros);
    history.add_option("--before", options_.history.before, "Go on from where the last page ended")
        ->transform(without_leading_zeros);
    history.add_flag("--include-refused", options_.history.include_refused, "Put refusals in the JSON too");
    history.add_option("--asset", options_.history.asset, "Only those that bear on this asset or pool");
    history.add_option("--ops", options_.history.ops, "Only those of these ops")
        ->type_name("OP,...")
        ->delimiter(',')
        ->allow_extra_args(false);
    history.add_option("--since", options_.since, "The first moment")->type_name("RFC3339");
    history.add_option("--until", options_.until, "The first moment left out")->type_name("RFC3339");
    history.add_option("--after-version", options_.history.after_version, "Only those with a higher version")
        ->transform(without_leading_zeros);
    balance.add_option("--only", options_.balance.only, "Only these assets or pools")
        ->type_name("ASSET,...")
        ->delimiter(',')
        ->allow_extra_args(false);
  }

  void add_grant() {
    auto& grant =
        add_database_command(app_, "grant", "Pay the players in a spreadsheet, each once", run_grant);
    grant.add_option("FILE", options_.file, "CSV, with an `account` column and one for each asset")
        ->required();
    grant.add_option("--key", options_.key, "Names this payout. No account is paid twice under one key")
        ->required();
    grant.add_option("--reason", options_.reason, "Why, for each player's history")->required();
    grant.add_option("--operator", options_.operator_name, "Who ordered it");
    grant.add_flag("--dry-run", options_.dry_run, "Check the file and print the totals, but pay nobody");
    grant.add_flag("--new-accounts", options_.new_accounts, "Also pay accounts that have never been used");
  }

  void add_trace() {
    auto& trace = add_database_command(app_, "trace", "Follow what some transactions gave", run_trace);
    trace.add_option("TRANSACTION", options_.transactions, "Their ids")->required();
    trace.add_option("--account", options_.account, "The account whose history shows them")->required();
    auto* json = trace.add_flag("--json", options_.json, "Print one JSON object a line");
    auto* plan =
        trace.add_flag("--plan", options_.plan, "Print lines for `apply` that take back what is left")
            ->excludes(json);
    trace.add_option("--operator", options_.operator_name, "For the plan's lines (default trace)")
        ->needs(plan);
    trace.add_option("--reason", options_.reason, "For the plan's lines")->needs(plan);
  }

  void add_erase() {
    auto& erase = add_database_command(
        app_, "erase", "Remove the reason and metadata of an account's transactions", run_erase);
    erase.add_option("ACCOUNT", options_.account, "The account's id")->required();
    erase.add_flag("--yes", options_.yes, "Erase it. Without this, show what would go");
    erase.add_flag("--keep-staff-text", options_.keep_staff_text,
                   "Keep the text of writes that have an operator");
  }

  void add_audit() {
    auto& audit = add_database_command(app_, "audit", "Check the books, and name each account that is wrong",
                                       run_audit);
    auto* repair = audit.add_flag("--repair", options_.repair,
                                  "Rebuild what differs from the transactions; engines may go on");
    audit.add_flag("--yes", options_.yes, "Let the repair lower what an account holds")->needs(repair);
    auto* accept =
        audit
            .add_option("--accept", options_.accept,
                        "Audit nothing, but put on record an account's damage that no repair can mend")
            ->type_name("ACCOUNT")
            ->excludes(repair);
    for (auto* note : {audit.add_option("--operator", options_.operator_name, "Who accepts it"),
                       audit.add_option("--reason", options_.reason, "Why")}) {
      accept->needs(note->needs(accept));
    }
  }

  void add_reports() {
    auto& report = *app_.add_subcommand("report", "Report a period's real money, or its refunds")
                        ->require_subcommand(0, 1);
    for (auto* each :
         {&add_database_command(report, "paid", "What players bought, spent and have left, by store",
                                run_report_paid),
          &add_database_command(report, "refunds", "Each refund, and what it couldn't take back",
                                run_report_refunds)}) {
      each->add_option("--from", options_.from, "The period's first moment")->type_name("RFC3339");
      each->add_option("--to", options_.to, "The first moment after it")->type_name("RFC3339");
      auto* json = each->add_flag("--json", options_.json, "Print one JSON object a line");
      each->add_flag("--csv", options_.csv, "Print it for a spreadsheet")->excludes(json);
    }
  }

  void add_events() {
    auto& events =
        add_database_command(app_, "events", "Print the pending events, or deliver them", run_events);
    events.add_flag("--follow", options_.follow, "Go on until SIGINT or SIGTERM");
    events
        .add_option("--consumer", options_.consumer, "With `default`, delete each event once it is printed")
        ->type_name("NAME");
    events.add_option("--to", options_.events_to, "redis://[[user]:password@]host:port/stream[?db=N]")
        ->type_name("URL")
        ->envname("BURSAR_EVENTS_TO");
    add_metrics_option(events);
  }

  void add_serve() {
    auto& serve = add_database_command(app_, "serve", "Run an engine for other processes", run_serve);
    auto* http = serve
                     .add_option("--http", options_.http,
                                 "The HTTP gateway and the console. Its token is in BURSAR_HTTP_TOKEN")
                     ->type_name("HOST:PORT");
    add_plain_http_option(serve, http);
    serve
        .add_option("--tokens", options_.tokens,
                    "Named tokens with limited rights. It is reread when it changes")
        ->type_name("FILE")
        ->needs(http);
    serve.add_option("--node", options_.node, "For CAF clients. Beyond loopback it needs TLS")
        ->type_name("HOST:PORT");
    add_engine_options(serve);
  }

  void add_token() {
    auto& token =
        add_command(app_, "token", "Make a named token for `serve --tokens`, or check their file", run_token);
    auto* name = token.add_option("NAME", options_.operator_name, "The operator whom its writes will name");
    token.add_option("--check", options_.tokens, "Check a token file instead")
        ->type_name("FILE")
        ->excludes(name);
  }

  CLI::App app_{"Bursar keeps players' currencies and items right.", "bursar"};
  options options_;
  command chosen_ = nullptr;
};

int report(const std::exception& cause, int status) {
  metrics::write_to_standard_error("bursar: " + metrics::printable(cause.what()));
  return status;
}

int run(int argc, char** argv) {
  try {
    return command_line{}.run(argc, argv);
  } catch (const settings_error& cause) {
    return report(cause, wrong_call);
  } catch (const std::exception& cause) {
    return report(cause, failed);
  }
}

}  // namespace
}  // namespace bursar::cli

int main(int argc, char** argv) {
  // A closed pipe must be an error that is handled. So must a closed stream, whose number a socket would
  // take.
  std::signal(SIGPIPE, SIG_IGN);
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
  const auto status = bursar::cli::run(argc, argv);
  bursar::metrics::flush_standard_error();
  return status;
}
