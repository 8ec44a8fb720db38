#include "tests/simulation/season_check.hpp"

#include "economy/request/requests.hpp"
#include "tests/simulation/move_check.hpp"
#include "tests/support/game.hpp"

namespace bursar::test {
namespace {

using namespace std::chrono_literals;
using economy::is_any_of;

bag_use quiver_of(amounts held) {
  return {held["blade"] + (held["arrow"] + 2) / 3, 5 + held["pouch"]};
}

class account_season {
 public:
  void add(const economy::entry& next) {
    const auto reply = to_result(next);
    SCOPED_TRACE(to_json(reply));
    auto before = held_;
    for (const auto& [asset, units] : reply.balances) held_[asset] = units;
    EXPECT_EQ(reply.op == "initial", next.version == 1);
    if (reply.op == "merge" && next.account == next.request->account) {
      EXPECT_EQ(amounts{reply.discarded}["token"], std::min<amount>(before["token"], 9));
    }
    add_to_bag(next, quiver_of(before));
    add_draws(next);
    add_rentals(next);
    add_vigor(next, before);
  }

  void take_in(const account_season& merged) {
    for (const auto& [prize, count] : merged.drawn_) drawn_[prize] += count;
    poor_spins_ = std::max(poor_spins_, merged.poor_spins_);
  }

 private:
  void add_to_bag(const economy::entry& next, bag_use before) {
    const auto& asked = *next.request;
    if (asked.force || next.remarks.by_time || next.account == "bank" ||
        is_any_of<refund, chargeback, merge, release>(asked) ||
        (is_any_of<capture>(asked) && next.account == asked.account))
      return;
    const auto after = quiver_of(held_);
    EXPECT_LE(after.used - after.slots, std::max<amount>(before.used - before.slots, 0));
  }

  void add_draws(const economy::entry& next) {
    const auto* cleared = std::get_if<reset>(&next.request->op);
    if (economy::deal_names_of(*next.request).offer == "refill" ||
        (cleared != nullptr && cleared->table == "box"))
      drawn_.clear();
    for (const auto& each : next.remarks.draws) {
      const auto& prize = each.entries.at(0);
      if (each.table == "box") {
        EXPECT_LE(++drawn_[prize], prize == "arrows" ? 2 : 1);
      } else if (each.table == "wheel") {
        EXPECT_EQ(each.pity.at("wheel.fair"), poor_spins_);
        EXPECT_LT(poor_spins_ = prize == "poor" ? poor_spins_ + 1 : 0, 3);
      }
    }
  }

  void add_rentals(const economy::entry& next) {
    next.for_each<economy::item_record>([&](const economy::item_record& each) {
      if (!each.item.until) return;
      const bool has_lapsed = *each.item.until <= next.time;
      EXPECT_TRUE(is_any_of<expire>(*next.request) ? has_lapsed : !has_lapsed || next.remarks.by_time);
      rented_.erase(each.item.id);
      if (each.place <= economy::item_place::on_hold) rented_[each.item.id] = *each.item.until;
    });
    for (const auto& [id, until] : rented_) EXPECT_TRUE(next.remarks.by_time || until > next.time) << id;
    next.for_each<economy::mark_record>([&](const economy::mark_record& set) {
      const auto* counted = set.puts<economy::marks::rented>();
      if (set.id.kind == economy::marks::rented::kind)
        counted_[set.id.name] = counted != nullptr ? counted->units : 0;
    });
    amount counted = 0;
    for (const auto& [asset, units] : counted_) counted += units;
    EXPECT_EQ(counted, std::ssize(rented_));
  }

  /// It gains at most a unit for each second since it was last full, whatever tanks have come since.
  void add_vigor(const economy::entry& next, amounts before) {
    const auto gain = held_["vigor"] - before["vigor"];
    if (is_any_of<regen>(*next.request) && gain != 0) {
      EXPECT_LE(held_["vigor"], 2 + held_["tank"]);
      EXPECT_TRUE(!last_full_ || (gained_ += gain) <= (next.time - *last_full_) / 1s);
    }
    const auto is_full = [](amounts& held) { return held["vigor"] >= 2 + held["tank"]; };
    if (!is_full(before) && !is_full(held_)) return;
    if (!last_full_ || (is_full(before) && !is_full(held_))) {
      last_full_ = next.time;
      gained_ = 0;
    }
  }

  amounts held_;
  amounts drawn_;
  amount poor_spins_ = 0;
  /// In hand or on hold.
  std::map<std::string, timestamp> rented_;
  amounts counted_;
  std::optional<timestamp> last_full_;
  amount gained_ = 0;
};

}  // namespace

void check_season(const std::vector<economy::entry>& entries) {
  std::map<std::string, account_season> accounts;
  for (const auto& entry : closed_accounts_first(entries)) {
    // A store's notice may be kept in an account that nobody plays.
    if (!entry.is_applied() || (is_any_of<chargeback>(*entry.request) && !accounts.contains(entry.account)))
      continue;
    accounts[entry.account].add(entry);
    if (is_any_of<merge>(*entry.request) && entry.account != entry.request->account)
      accounts[entry.account].take_in(accounts[entry.request->account]);
  }
}

void check_bag_in(const result& read) {
  for (const auto& [id, use] : read.bags) EXPECT_EQ(use, quiver_of(read.balances));
}

}  // namespace bursar::test
