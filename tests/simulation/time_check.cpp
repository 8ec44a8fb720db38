#include "tests/simulation/time_check.hpp"

#include "economy/request/requests.hpp"
#include "tests/simulation/move_check.hpp"
#include "tests/support/game.hpp"

namespace bursar::test {
namespace {

using namespace std::chrono_literals;

class account_clocks {
 public:
  void add(const economy::entry& next) {
    const auto reply = to_result(next);
    SCOPED_TRACE(to_json(reply));
    if (reply.op == "regen") add_regen(reply);
    apply(state_, next);
    const auto lots = state_.marks.find(economy::id_of<economy::marks::expiries>("coupon"));
    const auto held = lots != state_.marks.end() ? std::get<economy::marks::expiries>(lots->second).lots
                                                 : economy::lot_list{};
    EXPECT_EQ(units_in(held), state_.balances["coupon"]);
    const bool precedes_their_lapse = next.remarks.by_time && !reply.changes.contains("coupon");
    EXPECT_TRUE(precedes_their_lapse || held.empty() || held.front().at > next.time);
    if (const auto* op = std::get_if<reset>(&next.request->op); op != nullptr && op->table.empty()) pity_ = 0;
    for (const auto& each : reply.draws) {
      if (each.table != "chest") continue;
      EXPECT_EQ(each.pity.at("chest.sword"), pity_);
      pity_ = each.entries.at(0) == "sword" ? 0 : pity_ + 1;
      EXPECT_LT(pity_, 3);
    }
  }

  void take_in(const account_clocks& merged) { pity_ = std::max(pity_, merged.pity_); }

 private:
  /// After the first fill, no stretch of time gives twice, whatever the clocks did.
  void add_regen(result reply) {
    EXPECT_LE(reply.balances["stamina"], 6);
    if (!filled_) {
      filled_ = reply.time;
      return;
    }
    EXPECT_LE(regained_ += reply.changes["stamina"] + reply.repaid["stamina"], (reply.time - *filled_) / 2s);
  }

  economy::account_state state_;
  std::optional<timestamp> filled_;
  amount regained_ = 0;
  amount pity_ = 0;
};

}  // namespace

void check_time_and_pity(const std::vector<economy::entry>& entries) {
  std::map<std::string, account_clocks> accounts;
  for (const auto& entry : closed_accounts_first(entries)) {
    if (!entry.is_applied()) continue;
    accounts[entry.account].add(entry);
    if (economy::is_any_of<merge>(*entry.request))
      accounts[entry.account].take_in(accounts[entry.request->account]);
  }
}

void check_timed_balances(const result& read, amounts& shown, amounts& stored) {
  EXPECT_GE(shown["stamina"], stored["stamina"]);
  EXPECT_LE(shown["stamina"], std::max<amount>(stored["stamina"], 6));
  EXPECT_EQ(read.next_regen.contains("stamina"), shown["stamina"] < 6 && !read.closed);
  EXPECT_LE(shown["coupon"], stored["coupon"]);
  for (const auto& [asset, lots] : read.expiring) {
    for (const auto& each : lots) shown[asset] -= each.amount;
  }
  EXPECT_EQ(shown["coupon"], read.debts.contains("coupon") ? -read.debts.at("coupon") : 0);
  EXPECT_GE(shown["vigor"], stored["vigor"]);
  if (read.version == 0 && !read.bags.empty()) stored["token"] = 9;
  for (auto* each : {&shown, &stored}) {
    for (const auto* asset : {"stamina", "coupon", "vigor"}) each->erase(asset);
  }
}

}  // namespace bursar::test
