#include <fmt/format.h>

#include "cli/count_of.hpp"
#include "cli/scan.hpp"
#include "cli/setup.hpp"
#include "persistence/erasure.hpp"

namespace bursar::cli {

int run_erase(const options& given) {
  if (const auto fault = economy::id_fault(given.account, economy::max_id_bytes))
    throw settings_error{"account " + *fault};
  const setup around{given};
  const administration database{around.settings()};
  scan pass{database};
  const auto [own_rows, rows] = persistence::erase_free_text(
      pass.db(), given.account, [&](std::int64_t passed) { pass.update(passed); });
  pass.pause();
  const auto account = economy::quoted(given.account);
  if (own_rows == 0) print(fmt::format("account {} has never been used: is it spelt right?\n", account));
  print(rows == 0 ? fmt::format("no transaction that involves {} has a reason or metadata\n", account)
                  : fmt::format("erased the reason and metadata in {} that involve{} {}\n",
                                count_of(rows, "row"), rows == 1 ? "s" : "", account));
  return EXIT_SUCCESS;
}

}  // namespace bursar::cli
