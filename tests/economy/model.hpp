// The rules of `workload::catalog` and its `season`, written down as plainly as possible.
#pragma once

#include <deque>
#include <functional>
#include <set>

#include <bursar/result.hpp>

namespace bursar::test {

struct expected {
  error_code error = error_code::none;
  amounts changes{};
  bool replayed = false;
};

bool in_any_step(const request&, const std::function<bool(const operation&)>& holds);

class model {
 public:
  /// `start` is a midnight, UTC.
  model(std::string secret, timestamp start, const std::vector<std::string>& accounts);

  expected run(const request&);
  /// After each `run`, since the model can't foresee ids.
  void learn(const result&);
  void wait(std::chrono::milliseconds);

  /// Whether it reaches accounts that it doesn't name.
  [[nodiscard]] bool refunds_a_batch(const request&) const;
  amounts holdings(const std::string& account);
  amounts on_hold(const std::string& account);
  std::vector<item> items_of(const std::string& account);

 private:
  using moment = std::chrono::milliseconds;
  /// When each one lapses.
  using coupons = std::multiset<moment>;

  /// What only time and draws change.
  struct clocks {
    /// Towards the next unit of stamina.
    moment rested{};
    model::coupons coupons{};
    /// Those that lapsed in hand, and that no refund has written off.
    model::coupons lapsed{};
    moment vip_from{};
    amount draws = 0;
    amount pity = 0;
    /// Towards the next unit of vigor.
    moment vigor_rested{};
    std::vector<std::string> box = full_box();
    amount box_draws = 0;
    amount spins = 0;
    amount poor_spins = 0;
  };

  /// An item is one of these for all its life, so it can't be in two places.
  struct blade {
    item shown;
    /// Empty while it is on hold or destroyed.
    std::string holder;
  };

  struct parcel {
    std::string id;
    std::string account;
    amounts assets;
    std::vector<std::string> blades{};
    std::optional<moment> until{};
    bool lapses_with_a_blade = false;
    error_code ended = error_code::none;
  };

  struct world {
    std::map<std::string, amounts> wallets;
    std::vector<blade> blades;
    std::vector<parcel> parcels;
    std::set<std::string> frozen;
    std::set<std::string> frozen_all;
    std::set<std::string> used_once;
    std::map<std::pair<std::string, int>, amount> deals;
    amount rare_sold = 0;
    std::map<std::string, expected> answers;
    std::map<std::string, clocks> timers;
    /// Of each grant or spend of them whose id is yet to be learnt.
    std::deque<coupons> coupons_moved;
    /// By account: what has come back from holds that refunds released. It is in no request's `changes`.
    std::map<std::string, amounts> released;
  };

  [[nodiscard]] std::string identity_of(const request&) const;
  /// After a refusal, the world is of no use.
  expected play_whole(const request&);
  amounts& wallet() { return world_.wallets[account_]; }
  void require(bool holds, error_code otherwise);
  void require_not_frozen(const std::string& account);
  void take(amounts& from, const std::string& asset, amount units);
  blade& blade_of(const std::string& id);
  void require_held(const std::string& account, const item_ref&);
  void put_blade(const std::string& id, const std::string& holder);
  parcel& end_parcel(const std::string& id);
  void hand_out(const parcel&, const std::string& to);
  void release_hold_of(const std::string& blade_id);
  void refund_steps(const refund&);

  // model_time.cpp
  coupons take_coupons(const std::string& account, amount units);
  void give_coupons(const std::string& account, const coupons&);
  void refund_coupons(const refund&, amount change);
  void buy_vip();
  void open_chest();
  void play(const reset&);

  // model_season.cpp
  static std::vector<std::string> full_box() { return {"arrows", "arrows", "pouch", "tank"}; }
  static amount slots_lacking(amounts held);
  void require_room(const request&, std::map<std::string, amounts> before);
  void pass_the_season(moment time);
  bool buy_of_the_season(const std::string& offer);
  void open_box();
  void spin_wheel();

  void play(const batch&);
  void play(const check&);
  void play(const grant&);
  void play(const spend&);
  void play(const purchase&);
  void play(const reward&);
  void play(const refund&);
  void play(const adjust&);
  void play(const transfer&);
  void play(const freeze&);
  void play(const unfreeze&);
  void play(const edit&);
  void play(const hold&);
  void play(const capture&);
  void play(const release&);
  static void play(const auto& /*read*/) { throw std::logic_error{"the workload has only writes"}; }

  std::string secret_;
  timestamp start_;
  moment now_{};
  int day_ = 0;
  std::map<std::string, coupons> coupons_of_;
  world world_;
  blade never_made_;
  std::map<std::string, std::vector<result>> batches_;
  std::map<std::string, result> refundable_;
  std::string account_;
  bool is_forced_ = false;
  /// Sorted, so the first is the one that wins.
  std::set<error_code> broken_;
};

}  // namespace bursar::test
