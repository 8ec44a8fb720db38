#include <csignal>
#include <new>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "built_in.hpp"
#include "cli/commands/commands.hpp"
#include "codec/catalog_file.hpp"
#include "metrics/printable.hpp"
#include "metrics/standard_error.hpp"

namespace bursar::cli {
namespace {

constexpr int failed = 1;
constexpr int wrong_call = 2;
constexpr int not_finished = 3;

/// Any thread may be in the middle of anything, and to stop at once loses nothing that was acknowledged.
void on_lack_of_memory() {
  constexpr std::string_view line = "bursar: out of memory\n";
  std::ignore = write(STDERR_FILENO, line.data(), line.size());
  _exit(not_finished);
}

int run_command(int argc, char** argv) {
  CLI::App app{"Bursar keeps players' currencies and items right.", "bursar"};
  app.set_version_flag("--version", fmt::format("bursar {}", version));
  app.footer(
      "Options go after the command. Exit status: 0 if all went well, 1 if a request, a check or the\n"
      "database failed, 2 for a wrong call or configuration, 3 if an audit couldn't finish or memory ran "
      "out.");
  std::function<int()> chosen;
  for (const auto add : {add_demo, add_catalog, add_apply, add_reads, add_grant, add_import, add_export,
                         add_trace, add_erase, add_audit, add_archive, add_reports, add_events,
                         add_database_commands, add_doctor, add_serve, add_token})
    add({app, chosen});
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& asked_for_text) {
    return app.exit(asked_for_text);
  } catch (const CLI::ExtrasError&) {
    // A stray word may be a URL with its password.
    auto word = app.remaining(true).at(0);
    word = word.substr(0, word.find_first_of(":="));
    const bool early = word.starts_with('-') && app.remaining_size() != 0;
    throw settings_error{fmt::format("unexpected argument {:?}; {}see --help", word,
                                     early ? "options go after the command, " : "")};
  } catch (const CLI::ParseError& cause) {
    throw settings_error{fmt::format("{}; see --help", cause.what())};
  }
  if (chosen) return chosen();
  fmt::print(stderr, "{}", app.help());
  return wrong_call;
}

int report(const std::exception& cause, int status) {
  metrics::write_to_standard_error("bursar: " + metrics::printable(cause.what()));
  return status;
}

int run(int argc, char** argv) {
  try {
    return run_command(argc, argv);
  } catch (const settings_error& cause) {
    return report(cause, wrong_call);
  } catch (const codec::faulty_catalog& cause) {
    for (const auto& fault : cause.faults) metrics::write_to_standard_error(metrics::printable(fault));
    return report(error{"the catalog can't be published as it is"}, failed);
  } catch (const unfinished& cause) {
    return report(cause, not_finished);
  } catch (const std::exception& cause) {
    return report(cause, failed);
  }
}

}  // namespace
}  // namespace bursar::cli

int main(int argc, char** argv) {
  // A closed pipe or a file past its limit must be an error that is handled. So must a closed stream, whose
  // number a socket would take.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
  std::set_new_handler(bursar::cli::on_lack_of_memory);
  const auto status = bursar::cli::run(argc, argv);
  bursar::metrics::flush_standard_error();
  return status;
}
