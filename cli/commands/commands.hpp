// Each file here has some commands, with their options. A command returns its exit status. It throws
// `settings_error` for a wrong call, and `error` for a failure.
#pragma once

#include <CLI/CLI.hpp>

#include <bursar/nodes.hpp>

#include "cli/setup.hpp"

namespace bursar::cli {

void add_database_options(CLI::App&, database_options&);
void add_metrics_option(CLI::App&, std::optional<std::string>&);
void add_now_option(CLI::App&, std::optional<std::string>&);
void add_plain_http_option(CLI::App&, bool&, CLI::Option* http);
void add_engine_options(CLI::App&, engine_options&, tls_files&);

/// The program, or a word such as `catalog`, under which commands are listed.
class command_group {
 public:
  /// Parsing sets `chosen` to the command that was named.
  command_group(CLI::App& app, std::function<int()>& chosen)
      : app_(*app.require_subcommand(0, 1)), chosen_(chosen) {}

  command_group add_group(const char* name, const char* summary) {
    return {*app_.add_subcommand(name, summary), chosen_};
  }

  /// Returns the command and its options, for the caller to bind to each other. If those have a `database`,
  /// it takes --db and --config.
  template <class Options>
  std::pair<CLI::App&, Options&> add(const char* name, const char* summary, int (*run)(const Options&)) {
    const auto given = std::make_shared<Options>();
    auto& command = *app_.add_subcommand(name, summary);
    command.callback([&chosen = chosen_, run, given] { chosen = [=] { return run(*given); }; });
    if constexpr (requires { given->database; }) add_database_options(command, given->database);
    return {command, *given};
  }

 private:
  CLI::App& app_;
  std::function<int()>& chosen_;
};

/// Throws if the options name TLS files, which would do nothing without the option `needed`.
void reject_tls(const tls_files&, std::string_view needed);

void add_apply(command_group);
void add_archive(command_group);
void add_audit(command_group);
void add_catalog(command_group);
void add_catalog_log(command_group catalog);
void add_database_commands(command_group);
void add_demo(command_group);
void add_doctor(command_group);
void add_erase(command_group);
void add_events(command_group);
void add_export(command_group);
void add_grant(command_group);
void add_import(command_group);
void add_reads(command_group);
void add_reports(command_group);
void add_serve(command_group);
void add_token(command_group);
void add_trace(command_group);

}  // namespace bursar::cli
