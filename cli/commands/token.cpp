#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "codec/count_of.hpp"
#include "gateway/tokens.hpp"
#include "metrics/standard_error.hpp"

namespace bursar::cli {
namespace {

struct token_options {
  std::string name;
  std::optional<std::string> file_to_check;
};

int run_token(const token_options& given) {
  if (given.file_to_check) {
    print(fmt::format("{} is valid: {}\n", metrics::printable(*given.file_to_check),
                      codec::count_of(http::read_tokens(*given.file_to_check).size(), "token")));
    return EXIT_SUCCESS;
  }
  if (given.name.empty()) throw settings_error{"give a NAME, or --check FILE; see --help"};
  if (const auto fault = economy::id_fault(given.name, economy::max_key_bytes))
    throw settings_error{"the name " + *fault};
  const auto token = http::make_token();
  print(fmt::format("{}\n\n{}", token, http::token_entry(given.name, token)));
  metrics::write_to_standard_error(
      "\nThe first line is the token, which is kept nowhere. The rest goes in the file of `serve --tokens`.");
  return EXIT_SUCCESS;
}

}  // namespace

void add_token(command_group program) {
  auto [token, given] =
      program.add("token", "Make a named token for `serve --tokens`, or check their file", run_token);
  auto* name = token.add_option("NAME", given.name, "The operator whom its writes will name");
  token.add_option("--check", given.file_to_check, "Check a token file instead")
      ->type_name("FILE")
      ->excludes(name);
}

}  // namespace bursar::cli
