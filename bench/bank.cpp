#include "bench/bank.hpp"

#include <future>

#include "bench/command_runs.hpp"
#include "bench/engine_runs.hpp"
#include "codec/json_output.hpp"
#include "codec/writer.hpp"

namespace bursar::bench {
namespace {

/// Account 0 is the bank.
constexpr std::size_t members = 200;

request gift(std::size_t from, std::size_t to) {
  return {.account = account_name(from),
          .key = random_uuid(),
          .op = transfer{{{account_name(from), account_name(to), {{"gold", 1}}}}}};
}

/// A payment, and a fee that its receiver pays.
request sale(std::size_t buyer, std::size_t seller) {
  auto payment = gift(buyer, seller);
  auto key = std::exchange(payment.key, {});
  return {.account = account_name(buyer),
          .key = std::move(key),
          .op = batch{{std::move(payment), {.account = account_name(seller), .op = spend{{{"gold", 1}}}}}}};
}

std::size_t anyone_of(std::size_t count) {
  return 1 + random_below(count - 1);
}

}  // namespace

void run_bank(const testbed& place, figures& taken) {
  const auto anyone = [&] { return anyone_of(place.accounts); };
  const auto random_pair = [&](auto make) {
    return [&, make] {
      const auto first = anyone();
      return make(first, (first + anyone()) % place.accounts);
    };
  };
  const auto measure = [&](const std::string& name, const std::function<request()>& make,
                           const std::string& against) {
    in_new_shop(place, [&](const auto& url) {
      engine economy{settings_for(url)};
      warm_up(economy, place.accounts);
      taken.note(name, closed_loop(economy, for_duration(place.duration, make)).per_second, "/s", {against});
      economy.stop();
      if (against.empty()) return;
      const auto line = [&] { return codec::write<codec::json_output>(make()); };
      taken.note(name + "_from_4", run_applies(url, 4, line, place.duration), "/s", {against});
    });
  };
  measure("pairs", random_pair(gift), "");
  measure(
      "bank_in", [&] { return gift(anyone(), 0); }, "pairs");
  measure(
      "bank_out", [&] { return gift(0, anyone()); }, "pairs");
  measure("pair_batches", random_pair(sale), "");
  measure(
      "bank_batches", [&] { return sale(anyone(), 0); }, "pair_batches");
}

void run_bank_members(const testbed& place, figures& taken) {
  in_new_shop(place, [&](const auto& url) {
    const auto guild = std::min(members, place.accounts / 4);
    engine economy{settings_for(url)};
    warm_up(economy, place.accounts);
    // At a steady rate, since a caller that waited for each would fall into step with the bank's commits.
    const auto loot = [&](std::size_t first, double per_second) {
      return std::async(std::launch::async, [&, first, per_second] {
        const auto grants = for_duration(place.duration, [&] {
          return request{.account = account_name(first + random_below(guild)),
                         .key = random_uuid(),
                         .op = grant{{{"gold", 1}}}};
        });
        return open_loop(economy, grants, per_second);
      });
    };
    auto of_members = loot(1, 47);
    auto of_outsiders = loot(1 + guild, 53);
    std::size_t deposits = 0;
    const auto bank = closed_loop(
        economy, for_duration(place.duration, [&] { return gift(1 + deposits++ % guild, 0); }), guild);
    const auto inside = of_members.get();
    const auto outside = of_outsiders.get();
    taken.note("deposit_median", bank.median_ms, "ms");
    taken.note("outsider_median", outside.median_ms, "ms");
    taken.note("member_median", inside.median_ms, "ms", {"outsider_median"});
    taken.note("outsider_p99", outside.p99_ms, "ms");
    taken.note("member_p99", inside.p99_ms, "ms", {"outsider_p99"});
  });
}

}  // namespace bursar::bench
