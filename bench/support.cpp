#include "bench/support.hpp"

#include <fmt/format.h>

#include "bench/engine_runs.hpp"
#include "tests/support/process.hpp"

namespace bursar::bench {
namespace {

/// Throws unless it succeeds, and prints `expected`.
double seconds_for(std::vector<std::string> words, const std::string& url, const std::string& expected) {
  words.insert(words.begin(), BURSAR_COMMAND);
  words.insert(words.end(), {"--db", url});
  const stopwatch watch;
  const auto ended = test::run(std::move(words));
  const auto taken = watch.elapsed().count();
  if (ended.status != 0 || (ended.output + ended.errors).find(expected) == std::string::npos)
    throw error{fmt::format("a command didn't say \"{}\": {}", expected, ended.errors)};
  return taken;
}

/// Each account passes the gold on to the next, and pays a fee of 1 to a house. Returns where it began.
std::string launder(const std::string& url, std::size_t accounts) {
  constexpr std::size_t steps_in_a_batch = 50;
  engine economy{patient_settings_for(url)};
  auto gold = static_cast<amount>(2 * accounts);
  const auto exploit = ask(economy, write_by(account_name(0), grant{{{"gold", gold}}}));
  batch next;
  for (std::size_t index = 0; index + 2 < accounts; ++index) {
    const auto from = account_name(index);
    const transfer onward{
        {{from, "house", {{"gold", 1}}}, {from, account_name(index + 1), {{"gold", --gold}}}}};
    next.steps.push_back({.account = from, .op = onward, .reason = "market"});
    if (next.steps.size() == steps_in_a_batch || index + 3 == accounts)
      ask(economy, write_by("house", std::exchange(next, {})));
  }
  return exploit.transaction;
}

}  // namespace

void run_support(const testbed& place, figures& taken) {
  const test::temporary_directory scratch;
  std::string sheet = "account,gold\n";
  std::string lines;
  for (std::size_t index = 0; index < place.accounts; ++index) {
    sheet += account_name(index) + ",5\n";
    lines += fmt::format(R"({{"op":"grant","account":"{}","key":"k","assets":{{"gold":5}},"reason":"r"}})",
                         account_name(index)) +
             '\n';
  }
  in_new_shop(place, [&](const auto& url) {
    taken.note(
        "grants_by_apply",
        seconds_for({"apply", scratch.write("lines", lines)}, url, fmt::format("{} ok", place.accounts)),
        "s");
  });
  in_new_shop(place, [&](const auto& url) {
    taken.note("grants_by_sheet",
               seconds_for({"grant", scratch.write("sheet", sheet), "--key", "k", "--reason", "r"}, url,
                           fmt::format("paid {} accounts", place.accounts)),
               "s", {"grants_by_apply"});
    const auto reached = std::max<std::size_t>(place.accounts / 10, 3);
    taken.note("trace",
               seconds_for({"trace", launder(url, reached), "--account", account_name(0)}, url,
                           fmt::format("{} accounts reached", reached)),
               "s");
    taken.note("erase", seconds_for({"erase", account_name(1), "--yes"}, url, "erased"), "s");
  });
}

}  // namespace bursar::bench
