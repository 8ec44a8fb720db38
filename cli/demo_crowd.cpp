#include "cli/demo_crowd.hpp"

#include <absl/strings/str_replace.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include "built_in.hpp"
#include "economy/request/requests.hpp"

namespace bursar::cli {
namespace {

constexpr unsigned crowd_size = 200;
/// In each round, by the hour.
constexpr std::array sessions_by_hour{2, 1, 1, 1, 1, 1, 1, 2, 3, 3, 2, 2, 4, 3, 2, 2, 3, 4, 5, 6, 7, 7, 5, 3};

/// In this machine's time zone, which is likely to be the browser's.
absl::CivilHour local_hour(timestamp time) {
  return absl::ToCivilHour(absl::FromChrono(time), absl::LocalTimeZone());
}

timestamp three_in_the_morning(timestamp day) {
  const auto hour = absl::CivilHour{absl::CivilDay{local_hour(day)}} + 3;
  return std::chrono::floor<std::chrono::milliseconds>(
      absl::ToChronoTime(absl::FromCivil(hour, absl::LocalTimeZone())));
}

std::string patched_catalog() {
  return absl::StrReplaceAll(
      sample_catalog,
      {{"[rewards.match_win]\ngrants = { gold = 500 }", "[rewards.match_win]\ngrants = { gold = 800 }"},
       {"[assets.gold]\n", "[assets.gold]\nceiling = { account = 900_000, per = \"1h\" }\n"}});
}

}  // namespace

demo_crowd::demo_crowd(engine& economy, timestamp today)
    : economy_(economy),
      patch_at_(today - std::chrono::days{14}),
      exploit_at_(three_in_the_morning(today - std::chrono::days{2})) {}

void demo_crowd::play_a_round(timestamp now) {
  if (serial_ == 0) {
    for (unsigned number = 1; number <= crowd_size; ++number)
      send(fmt::format("player-{}", number),
           grant{{{"gold", 2000 + up_to(9000)}, {"gems_free", 60}, {"potion", 90}}});
  }
  if (now >= patch_at_) {
    economy_.publish_catalog(patched_catalog());
    patch_at_ = timestamp::max();
  }
  if (now >= exploit_at_ && exploit_rounds_left_ != 0) exploit();
  for (auto left = sessions_by_hour.at(static_cast<std::size_t>(local_hour(now).hour())); left != 0; --left)
    play_a_session(fmt::format("player-{}", up_to(crowd_size)));
  for (auto& each : std::exchange(pending_, {})) each.wait();
}

void demo_crowd::send(const std::string& account, operation op) {
  request asked{account, {}, std::move(op)};
  if (economy::summary_of(asked).kind == economy::op_kind::keyed_write)
    asked.key = fmt::format("tap-{}", ++serial_);
  pending_.push_back(economy_.submit(std::move(asked)).share());
}

void demo_crowd::win_a_match(const std::string& player) {
  send(player, reward{"match_win", fmt::format("duel-{}", ++serial_)});
}

void demo_crowd::sell_a_blade(const std::string& player) {
  send(player, grant{{{"blade", 1}}});
  send(player, purchase{.offer = "sell_blade", .items = {{pending_.back().get().items.at(0).id}}});
}

void demo_crowd::play_a_session(const std::string& player) {
  static const std::array prices{payment{"JPY", 1600, "apple"}, payment{"USD", 999, "apple"},
                                 payment{"USD", 999, "google"}, payment{"EUR", 899, "web"}};
  send(player, reward{"daily_login"});
  if (chance(80)) win_a_match(player);
  if (chance(40)) send(player, grant{{{"gold", 50 + up_to(200)}}});
  if (chance(30)) sell_a_blade(player);
  if (chance(75)) send(player, purchase{"potion", up_to(30)});
  if (chance(70)) send(player, spend{{{"gold", up_to(450)}}});
  if (chance(10)) {
    send(player, purchase{"sword"});
    send(player, spend{{{"sword", 1}}});
  }
  if (chance(50)) send(player, spend{{{"potion", up_to(45)}}});
  if (chance(8)) {
    const auto& paid = prices.at(dice_() % prices.size());
    send(player, reward{"gem_pack", fmt::format("{}:{}", paid.store, 3'000'000'000 + ++serial_), 1, paid});
  }
  if (chance(25)) send(player, purchase{"ten_pull"});
}

void demo_crowd::exploit() {
  constexpr int wins_in_a_round = 400;
  for (int win = 0; win < wins_in_a_round; ++win) win_a_match("player-77");
  if (--exploit_rounds_left_ != 0) return;
  send("player-77", purchase{"potion", 4000});
  send("player-77", transfer{{{"player-77", "player-140", {{"gold", 150'000}, {"potion", 2500}}}}});
}

}  // namespace bursar::cli
