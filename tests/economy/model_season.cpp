// The model's bag, box, wheel, tanks and rentals.
#include "economy/draws/dice.hpp"
#include "tests/economy/model.hpp"

namespace bursar::test {

using namespace std::chrono_literals;

amount model::slots_lacking(amounts held) {
  return std::max<amount>(held["blade"] + (held["arrow"] + 2) / 3 - 5 - held["pouch"], 0);
}

void model::require_room(const request& asked, std::map<std::string, amounts> before) {
  if (asked.force || std::holds_alternative<batch>(asked.op) || std::holds_alternative<refund>(asked.op) ||
      std::holds_alternative<release>(asked.op))
    return;
  for (const auto& [account, held] : world_.wallets) {
    if (account == "bank" || (account == asked.account && std::holds_alternative<capture>(asked.op)))
      continue;
    require(slots_lacking(held) <= slots_lacking(before[account]), error_code::bag_full);
  }
}

void model::pass_the_season(moment time) {
  for (const auto& each : world_.blades) {
    if (each.shown.until && *each.shown.until <= start_ + now_) put_blade(each.shown.id, "");
  }
  for (auto& [account, held] : world_.wallets) {
    auto& rested = world_.timers[account].vigor_rested;
    for (rested += time; rested >= 1s && held["vigor"] < 2 + held["tank"]; rested -= 1s) ++held["vigor"];
    if (held["vigor"] >= 2 + held["tank"]) rested = {};
  }
}

bool model::buy_of_the_season(const std::string& offer) {
  if (offer == "box") {
    open_box();
  } else if (offer == "wheel") {
    spin_wheel();
  } else if (offer == "refill") {
    require_not_frozen(account_);
    world_.timers[account_].box = full_box();
  } else if (offer == "badge") {
    play(spend{{{"token", 1}}});
    wallet()["badge"] == 0 ? ++wallet()["badge"] : wallet()["gold"] += 3;
  } else {
    return false;
  }
  return true;
}

void model::open_box() {
  play(spend{{{"token", 1}}});
  auto& counts = world_.timers[account_];
  auto& left = counts.box;
  if (left.empty()) return require(false, error_code::box_empty);
  auto at_worst = wallet();
  at_worst["arrow"] += 4 * std::ranges::count(left, "arrows");
  require(slots_lacking(at_worst) <= slots_lacking(wallet()), error_code::bag_full);
  for (int draw = 0; draw < 2; ++draw) {
    const auto prize =
        left.begin() + economy::dice{secret_, account_, "box", counts.box_draws++}.below(std::ssize(left));
    *prize == "arrows" ? wallet()["arrow"] += 4 : ++wallet()[*prize];
    left.erase(prize);
  }
}

void model::spin_wheel() {
  play(spend{{{"vigor", 1}}});
  auto& counts = world_.timers[account_];
  for (int draw = 0; draw < 2; ++draw) {
    economy::dice cast{secret_, account_, "wheel", counts.spins++};
    const bool is_poor = cast.below(6) != 0 && counts.poor_spins < 2 && cast.below(5) != 0;
    counts.poor_spins = is_poor ? counts.poor_spins + 1 : 0;
    wallet()["token"] += is_poor ? 1 : 0;
  }
}

}  // namespace bursar::test
