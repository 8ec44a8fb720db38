#pragma once

#include <map>
#include <random>
#include <set>

#include <bursar/result.hpp>

namespace bursar::test {

/// Seeded requests of every write op, with amounts so small that every refusal comes up. Half of the
/// transfers are with one bank.
class workload {
 public:
  static constexpr std::string_view catalog = R"(
    accounts.uncapped = ["bank"]
    assets.gold.tradable = true
    assets.sword = { tradable = true, max = 2 }
    assets.ticket = { max = 5, overflow = "discard" }
    assets.blade = { unique = true, tradable = true }
    assets.free = {}
    assets.paid = { paid = true, tradable = true }
    assets.stamina.regen = { every = "2s", amount = 1, up_to = 6 }
    assets.coupon = { lasts = "2s", tradable = true }
    assets.badge = { max = 1, overflow = { gold = 3 } }
    tables.chest.entries.coins = { weight = 3, grants = { gold = [1, 4] } }
    tables.chest.entries.sword = { weight = 1, grants = { sword = 1 } }
    tables.chest.pity = [{ entry = "sword", hard = 3 }]
    offers.chest = { price = { stamina = 2 }, draws = { chest = 2 } }
    offers.vip = { price = {}, grants = { free = 1 }, requires = { coupon = 1 }, limit = { count = 1, per = "3s" } }
    pools.gems = ["free", "paid"]
    offers.sword = { price = { gold = 30 }, grants = { sword = 1 } }
    offers.deal = { price = { gems = 7 }, grants = { ticket = 1 }, limit = { count = 2, per = "day" } }
    offers.rare = { price = { gold = 5 }, grants = { paid = 3 }, stock = 6 }
    offers.sell = { price = { blade = 1 }, grants = { gold = 9 } }
    rewards.win.grants = { gold = 25, ticket = 2 }
    rewards.daily = { grants = { free = 10 }, every = "day" }
    rewards.pack = { grants = { paid = 20 }, exclusive = true }
  )";
  static constexpr amount rare_stock = 6;
  /// What `with_a_season` needs beside that. Some of its blades are rented.
  static constexpr std::string_view season = R"(
    assets.token = { initial = 9, tradable = true }
    assets.tank.tradable = true
    assets.vigor.regen = { every = "1s", amount = 1, up_to = 2, plus = "tank" }
    assets.arrow = { stack = 3, tradable = true }
    assets.pouch.tradable = true
    bags.quiver = { assets = ["arrow", "blade"], slots = 5, plus = "pouch" }
    tables.box.entries.arrows = { count = 2, grants = { arrow = 4 } }
    tables.box.entries.pouch = { count = 1, grants = { pouch = 1 } }
    tables.box.entries.tank = { count = 1, grants = { tank = 1 } }
    tables.wheel.entries = { fair.weight = 1, good.weight = 1, poor = { weight = 4, grants = { token = 1 } } }
    tables.wheel.pity = [{ entry = "fair", hard = 3, also = ["good"] }]
    offers.box = { price = { token = 1 }, draws = { box = 2 } }
    offers.wheel = { price = { vigor = 1 }, draws = { wheel = 2 } }
    offers.refill = { price = {}, refills = ["box"] }
    offers.badge = { price = { token = 1 }, grants = { badge = 1 }, overflow = true }
  )";

  static std::string catalog_with_a_season() { return std::string{catalog}.append(season); }

  /// `plain` ones have no option but `partial`, and come with no chargebacks, merges or dry runs.
  enum class refunds { plain, of_every_kind };

  workload(std::uint64_t seed, int accounts, refunds kinds = refunds::of_every_kind)
      : random_(seed), accounts_(accounts), refunds_(kinds) {}

  /// Also sends the requests of `season`.
  void with_a_season() { has_a_season_ = true; }

  /// A new request, or at times an earlier one again.
  request next();

  request next_read();

  /// Lets later requests refund this outcome, and name its items and its hold.
  void observe(const request&, const result&);

 private:
  amount between(amount low, amount high);
  std::string any_account();
  std::string any_of(std::initializer_list<const char*>);
  template <class Known>
  Known recent(const std::vector<Known>& known);
  item_ref any_item(const std::string& account);
  operation any_op(const std::string& account);
  operation any_counted_op(const std::string& account, const std::string& other);
  operation any_item_op(const std::string& account, const std::string& other);
  operation any_hold_op(const std::string& account, const std::string& other);
  operation any_timed_op(const std::string& account, const std::string& other);
  operation any_paid_op(const std::string& account, const std::string& other);
  operation any_season_op(const std::string& account, const std::string& other);
  purchase any_draw();
  refund any_refund(const std::string& account);
  chargeback any_notice();
  batch any_batch();
  void observe_merge(const std::string& closed, const std::string& into);

  std::mt19937_64 random_;
  int accounts_;
  refunds refunds_;
  bool has_a_season_ = false;
  std::vector<request> sent_;
  /// Those that were seen to be merged. Each is mostly left for a new account.
  std::set<std::string> closed_;
  std::map<std::string, std::vector<std::string>> transactions_;
  /// Those of them that can be refunded in parts.
  std::map<std::string, std::vector<std::string>> of_several_units_;
  /// Those that each account was seen to get, at the revisions that they then had.
  std::map<std::string, std::vector<item_ref>> items_;
  /// The sources that have been claimed with a payment.
  std::vector<std::string> receipts_;
  /// Each as a capture of all of it.
  std::map<std::string, std::vector<capture>> holds_;
};

}  // namespace bursar::test
