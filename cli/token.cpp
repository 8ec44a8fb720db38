#include <fmt/format.h>

#include <bursar/error.hpp>

#include "cli/commands.hpp"
#include "cli/posix.hpp"
#include "codec/count_of.hpp"
#include "economy/request/limits.hpp"
#include "gateway/token_file.hpp"
#include "metrics/standard_error.hpp"

namespace bursar::cli {

int run_token(const options& given) {
  if (given.tokens) {
    print(fmt::format("{} is valid: {}\n", metrics::printable(*given.tokens),
                      codec::count_of(http::read_tokens(*given.tokens).size(), "token")));
    return EXIT_SUCCESS;
  }
  if (given.operator_name.empty()) throw settings_error{"give a NAME, or --check FILE; see --help"};
  if (const auto fault = economy::id_fault(given.operator_name, economy::max_key_bytes))
    throw settings_error{"the name " + *fault};
  const auto token = http::make_token();
  print(fmt::format("{}\n\n{}", token, http::token_entry(given.operator_name, token)));
  metrics::write_to_standard_error(
      "\nThe first line is the token, which is kept nowhere. The rest goes in the file of `serve --tokens`.");
  return EXIT_SUCCESS;
}

}  // namespace bursar::cli
