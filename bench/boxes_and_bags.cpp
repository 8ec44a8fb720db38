#include "bench/boxes_and_bags.hpp"

#include <fmt/format.h>

#include "bench/engine_runs.hpp"

namespace bursar::bench {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t assets_in_the_bag = 2000;

/// It has twelve kinds of prize, and lasts the run.
std::string box_catalog() {
  std::string toml = "offers.box = { price = { gold = 10 }, draws = { box = 1 } }\n";
  for (int prize = 0; prize < 12; ++prize) {
    toml += fmt::format("assets.prize_{} = {{}}\n", prize);
    toml +=
        fmt::format("tables.box.entries.prize_{0} = {{ count = 100_000, grants.prize_{0} = 1 }}\n", prize);
  }
  return toml;
}

std::string bag_catalog() {
  std::string toml;
  std::string names;
  for (std::size_t number = 1; number < assets_in_the_bag; ++number) {
    toml += fmt::format("assets.ore_{}.stack = 99\n", number);
    names += fmt::format(R"(, "ore_{}")", number);
  }
  return toml + fmt::format(R"(bags.pack = {{ assets = ["potion"{}], slots = 1_000_000_000 }})", names) +
         '\n';
}

request box_draw(std::string account) {
  return write_by(std::move(account), purchase{"box"});
}

request new_blade(std::string account) {
  return write_by(std::move(account), grant{.new_items = {{"blade"}}});
}

request rented_blade(std::string account) {
  return write_by(std::move(account), grant{.new_items = {{.asset = "blade", .lasts = 168h}}});
}

void measure_large_accounts(const std::string& url, figures& taken) {
  engine economy{patient_settings_for(url)};
  economy.publish_catalog(shop_catalog() + bag_catalog());
  for (std::size_t number = 1; number < assets_in_the_bag; ++number)
    ask(economy, write_by(account_name(1), grant{{{fmt::format("ore_{}", number), 1}}}));
  for (int hours = 1; hours <= 40; ++hours)
    ask(economy,
        write_by(account_name(2), grant{.new_items = {500, {.asset = "blade", .lasts = hours * 1h}}}));
  for (const auto& [name, large] : {std::pair{"2000_assets_in_a_bag", 1U}, {"20000_rentals", 2U}}) {
    std::array<double, 2> rates{};
    for (const std::size_t account : {0U, large}) {
      const auto own = for_duration(seconds{1}, [&] { return purchase_by(account_name(account)); });
      rates.at(account != 0 ? 1 : 0) = closed_loop(economy, own, 256).per_second;
    }
    taken.note(fmt::format("one_account_beside_{}", name), rates[0], "/s");
    taken.note(fmt::format("one_account_with_{}", name), rates[1], "/s",
               {fmt::format("one_account_beside_{}", name)});
  }
}

}  // namespace

void run_boxes_and_bags(const testbed& place, figures& taken) {
  const std::vector<std::string> plain{"purchases_with_no_bag"};
  taken.note(plain[0], rate_of(place, "", purchase_by), "/s");
  taken.note("box_draws", rate_of(place, box_catalog(), box_draw), "/s", plain);
  taken.note("purchases_into_a_bag", rate_of(place, bag_catalog(), purchase_by), "/s", plain);
  taken.note("grants_of_an_item", rate_of(place, "", new_blade), "/s", plain);
  taken.note("grants_of_a_rental", rate_of(place, "", rented_blade), "/s", {"grants_of_an_item"});
  in_new_shop(place, [&](const std::string& url) { measure_large_accounts(url, taken); });
}

}  // namespace bursar::bench
