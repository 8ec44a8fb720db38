#include "bench/seasons.hpp"

#include <fmt/format.h>

#include "bench/engine_runs.hpp"

namespace bursar::bench {
namespace {

constexpr std::string_view banner = R"(
  assets.dust = {}
  assets.bow = {}
  assets.hero_a = { max = 1, overflow = { dust = 25 } }
  assets.hero_b = { max = 1, overflow = { dust = 25 } }
  offers.ten_pull = { price = { gold = 10 }, draws = { banner = 10 } }
  [tables.banner]
  entries.five = { weight = 6, table = "five" }
  entries.four = { weight = 51, grants = { bow = 1 } }
  entries.three = { weight = 943, grants = { dust = [1, 5] } }
  pity = [{ entry = "five", hard = 90, soft = 74, ramp = 60 }, { entry = "four", hard = 10 }]
  [tables.five]
  entries.featured = { weight = 1, grants = { hero_a = 1 } }
  entries.other = { weight = 1, grants = { hero_b = 1 } }
  pity = [{ entry = "featured", hard = 2 }]
)";

std::string stamina_every(std::string_view period) {
  return fmt::format("assets.stamina.regen = {{ every = \"{}\", amount = 1, up_to = 120 }}\n", period);
}

request ten_pull(std::string account) {
  return write_by(std::move(account), purchase{"ten_pull"});
}

request battle(std::string account) {
  return write_by(std::move(account), spend{{{"stamina", 1}}});
}

std::string shop_of(int offers) {
  std::string toml = "assets = { gold = {}, potion = {} }\n[offers]\n";
  for (int offer = 0; offer < offers; ++offer)
    toml +=
        fmt::format("o{:05} = {{ price = {{ gold = 1 }}, grants = {{ potion = 1 }}, stock = 9 }}\n", offer);
  return toml;
}

}  // namespace

std::string_view banner_catalog() {
  return banner;
}

void run_seasons(const testbed& place, figures& taken) {
  const std::vector<std::string> plain{"plain_purchases"};
  taken.note(plain[0], rate_of(place, "", purchase_by), "/s");
  taken.note("ten_pulls", rate_of(place, banner, ten_pull), "/s", plain);
  taken.note("stamina_spends", rate_of(place, stamina_every("6m"), battle), "/s", plain);
  taken.note("stamina_spends_after_regen", rate_of(place, stamina_every("1s"), battle), "/s", plain);
}

void run_shop_pages(const testbed& place, figures& taken) {
  const std::array urls{place.server.url("small_shop"), place.server.url("large_shop")};
  {
    engine small{settings_for(urls[0])};
    engine large{settings_for(urls[1])};
    small.publish_catalog(shop_of(100));
    large.publish_catalog(shop_of(50'000));
    shop deep{.limit = 500};
    for (int page = 0; page < 99; ++page) deep.after = ask(large, {.account = "mira", .op = deep}).next;
    const auto pages = medians_ms([&](bool is_large) {
      const shop page{.limit = 50, .after = is_large ? deep.after : std::nullopt};
      ask(is_large ? large : small, {.account = "mira", .op = page});
    });
    taken.note("page_of_100_offers", pages[0], "ms");
    taken.note("page_of_50000_offers", pages[1], "ms", {"page_of_100_offers"});
  }
  for (const auto& url : urls) audit_and_drop(url);
}

void run_idle_accounts(const testbed& place, figures& taken) {
  const auto url = place.server.url("bench");
  {
    engine economy{patient_settings_for(url)};
    economy.publish_catalog(stamina_every("1s") + R"(assets.coupon.lasts = "1m"
                                                     offers.battle = { price.stamina = 120, grants.coupon = 1 })");
    closed_loop(economy, for_each_account(10 * place.accounts, [](std::string account) {
                  return write_by(std::move(account), purchase{"battle"});
                }));
  }
  taken.note("idle_cpu_with_stamina", idle_cpu_percent(url, 2 * place.duration), "%");
  audit_and_drop(url);
}

}  // namespace bursar::bench
