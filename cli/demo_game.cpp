#include "cli/demo_game.hpp"

#include <random>

#include <fmt/format.h>

#include "built_in.hpp"
#include "cli/demo_crowd.hpp"
#include "cli/posix.hpp"
#include "cli/tables.hpp"
#include "economy/request/requests.hpp"
#include "gateway/gateway.hpp"
#include "persistence/store/clocks.hpp"

namespace bursar::cli {
namespace {

using namespace std::chrono_literals;

constexpr int days_played = 30;
constexpr std::array demo_players{"mira", "jun", "sol",  "kai",  "noor", "ren",
                                  "ida",  "teo", "yuna", "omar", "1001", "1002"};

/// The real time, less a lag that the month's play uses up.
class lagging_clock {
 public:
  [[nodiscard]] timestamp now() const { return persistence::system_time() - lag_.load(); }
  void set_lag(std::chrono::minutes lag) { lag_ = std::min(lag, lag_.load()); }
  [[nodiscard]] std::chrono::minutes lag() const { return lag_; }

 private:
  std::atomic<std::chrono::minutes> lag_{std::chrono::days{days_played + 1}};
};

/// Refusals are part of it.
class month_of_play {
 public:
  month_of_play(engine& economy, lagging_clock& clock)
      : economy_(economy),
        clock_(clock),
        crowd_(economy, clock.now() + clock.lag()),
        next_round_(clock.lag()) {}

  void play() {
    for (const auto* player : demo_players)
      send(player, grant{{{"gold", 500}, {"gems_free", 100}}}, "welcome gift");
    for (int day = days_played; day >= 1; --day) {
      pass_to(std::chrono::days{day});
      for (const auto* player : demo_players) {
        if (player == demo_players.front() || chance(70)) play_a_day(player);
      }
      if (day % 7 == 3) buy_gems("mira");
      if (day == 12) charge_back("kai");
      if (day == 5) exploit("ren", "teo");
    }
    pass_to(3h);
    finish_as_mira();
    pass_to(0min);
  }

  std::string receipt;
  std::string blade;

 private:
  bool chance(unsigned percent) { return dice_() % 100 < percent; }
  amount up_to(amount most) { return 1 + static_cast<amount>(dice_() % static_cast<unsigned>(most)); }

  void pass_to(std::chrono::minutes lag) {
    for (; next_round_ > lag; next_round_ -= demo_crowd::between_rounds) {
      clock_.set_lag(next_round_);
      crowd_.play_a_round(clock_.now());
    }
    clock_.set_lag(lag);
  }

  result send(const std::string& account, operation op, std::string reason = {},
              std::string operator_name = {}) {
    request asked{account, {}, std::move(op), std::move(reason), std::move(operator_name)};
    if (economy::summary_of(asked).kind == economy::op_kind::keyed_write)
      asked.key = fmt::format("order-{}", ++serial_);
    pass_to(std::max(clock_.lag() - std::chrono::minutes{up_to(9)}, 0min));
    auto reply = economy_.submit(std::move(asked)).get();
    if (!reply.ok() && reply.status != status::refused) throw error{summarize(reply)};
    return reply;
  }

  void play_a_day(const std::string& player) {
    send(player, reward{"daily_login"});
    send(player, purchase{"battle", up_to(4)});
    if (chance(60)) send(player, reward{"match_win", fmt::format("match-{}", ++serial_)});
    if (chance(35)) send(player, purchase{"potion", up_to(20)});
    if (chance(30)) send(player, purchase{"daily_deal"});
    if (chance(35)) send(player, purchase{"ten_pull"});
    if (chance(4)) buy_gems(player);
    const std::string partner = demo_players.at(dice_() % demo_players.size());
    if (partner == player || !chance(15)) return;
    const auto potions = up_to(5);
    send(player,
         transfer{{{player, partner, {{"gold", 20 * potions}}}, {partner, player, {{"potion", potions}}}}},
         "market");
  }

  void buy_gems(const std::string& player) {
    const auto packs = up_to(3);
    receipt = fmt::format("apple:{}", 2'000'000'000 + ++serial_);
    send(player, reward{"gem_pack", receipt, packs, payment{"JPY", 1600 * packs, "apple"}});
  }

  void charge_back(const std::string& player) {
    buy_gems(player);
    while (send(player, purchase{"ten_pull"}).ok()) {
    }
    send("", chargeback{receipt, clock_.now()}, "the store's notice", "billing");
  }

  void exploit(const std::string& player, const std::string& accomplice) {
    send(player, reward{"match_win", fmt::format("match-{}", ++serial_), 100});
    send(player, transfer{{{player, accomplice, {{"gold", 30'000}}}}});
    send(player, freeze{.all = true}, "one match paid 100 times", "anti-cheat");
  }

  void finish_as_mira() {
    const auto forged =
        send("jun", grant{.new_items = {{"blade", R"({"name":"Emberfang","attack":41})"}}}, "raid drop");
    blade = forged.items.at(0).id;
    send("mira", transfer{{{"jun", "mira", {}, {{blade}}}, {"mira", "jun", {{"gold", 1200}}}}},
         "auction lot 77");
    send("mira", edit{.item = blade, .data = R"({"name":"Emberfang","attack":47})"}, "enchanted");
    send("mira", grant{{{"gems_free", 150}, {"coupon", 2}}}, "sorry for the outage", "live-ops");
    buy_gems("mira");
    send("mira", purchase{"pass"});
    send("mira", refund{send("mira", purchase{"sword"}).transaction}, "bought by mistake", "support-1");
    send("mira", hold{.assets = {{"gold", 900}}, .lasts = 48h, .to = "sol"}, "bid on lot 81");
    send("mira",
         batch{{{.op = spend{{{"potion", 3}}}},
                {.op = grant{.new_items = {{"blade", R"({"name":"Thorn"})"}}}}}},
         "crafting");
    send("mira", purchase{"ten_pull"});
    send("mira", purchase{"refill"});
    send("mira", purchase{"refill"});
    send("mira", purchase{"battle", 12});
  }

  engine& economy_;
  lagging_clock& clock_;
  demo_crowd crowd_;
  /// As a lag.
  std::chrono::minutes next_round_;
  std::mt19937 dice_{7};
  int serial_ = 0;
};

}  // namespace

int serve_demo(const codec::endpoint& listen) {
  const http::gateway_settings chosen{
      {listen}, http::make_token(), allow_all_descriptors(), [](const result& /*turned_away*/) {}};
  const stop_signals stop;
  lagging_clock clock;
  settings in_memory{.database = "memory:"};
  in_memory.clock = [&] { return clock.now(); };
  in_memory.draw_seed = "demo";
  engine economy{in_memory};
  economy.publish_catalog(sample_catalog);
  month_of_play month{economy, clock};
  month.play();
  const http::gateway gateway{economy, chosen};
  print(fmt::format(
      "console  http://{}/console\ntoken    {}\n\n"
      "Find the players mira, kai (charged back) or ren (frozen), the receipt {} or the item {}.\n"
      "Under Economy, see what a patch did to gold, and find who exploited a bug one night.\n"
      "Nothing is kept. Ctrl-C ends it.\n",
      gateway.address().text(), chosen.token, month.receipt, month.blade));
  while (!stop.wait(1h)) {
  }
  economy.stop();
  return EXIT_SUCCESS;
}

}  // namespace bursar::cli
