#pragma once

#include <functional>
#include <queue>
#include <set>

#include <absl/numeric/int128.h>

#include "economy/catalog/catalog.hpp"
#include "economy/trace/movements.hpp"

namespace bursar::economy {

/// Units of one asset.
struct traced_units {
  amount units = 0;
  /// For a unique asset.
  std::vector<std::string> items{};
};

/// One account's share of one traced asset. `received` is what was passed on, spent or is left. Units that
/// come round again count each time, so the sums can pass any amount.
struct traced_share {
  absl::int128 received = 0;
  absl::int128 passed_on = 0;
  absl::int128 spent = 0;
  traced_units in_hand{};
  /// By the transaction of each open hold.
  std::map<std::string, traced_units> on_hold{};

  /// Of `received`: what the traced transactions gave, and what marked units bought.
  absl::int128 given = 0;
  /// Of `given`.
  absl::int128 bought = 0;
  /// Other parts of the prices of those, which had a smaller share of marked units.
  std::set<std::string> also_paid{};
  /// Of `spent`: what bought marked goods.
  absl::int128 converted = 0;
  /// Of `spent`: what plans have taken back.
  absl::int128 recovered = 0;
  /// The lines of those plans, and of any other that took the asset from the account since it was reached.
  std::vector<std::shared_ptr<const request>> plan_lines{};
  /// What refunds of the traced transactions took here, marked or not.
  absl::int128 undone = 0;
  /// The traced transactions made all its units here.
  bool is_home_made = true;
  std::map<std::string, absl::int128> passed_to{};
  /// Those of them who gave something in return.
  std::set<std::string> sellers{};
  /// The last entry that moved the asset, or was a refund.
  sequence_number last = 0;
  /// The account's debt in the asset, which a release would pay.
  amount owed = 0;
  /// What is left becomes other assets as soon as the account is used.
  bool is_due_to_convert = false;

  [[nodiscard]] traced_units left() const;
};

/// By asset, and then account.
using traced_shares = std::map<std::string, std::map<std::string, traced_share>>;

/// Follows marked units through the accounts that they reach. They leave an account before its others.
///
/// What they buy is marked in their share of the price, rounded down. A purchase's refund marks the price
/// again, but for the share of it that unmarked goods have bought back.
///
/// No clock orders the entries of several accounts, and an account may prove to have been reached earlier
/// than was thought. So an entry is worked out again whenever something that it depends on changes. That
/// ends, since none depends on itself. Times only choose an order in which that is rare.
class unit_flow {
 public:
  /// It must `note` the account's applied entries past the sequence `after` and before `before`.
  using log_reader =
      std::function<void(const std::string& account, sequence_number after, sequence_number before)>;

  /// It follows the origins' assets and `others`. The catalog must outlive it.
  unit_flow(log_reader, const catalog&, std::set<std::string> others);

  /// Marks all that these entries gave, and follows it.
  void follow(std::span<const entry> origins);

  /// Assets that marked units bought, and that it wasn't told to follow. With any, its shares are short.
  [[nodiscard]] const std::set<std::string>& assets_missed() const { return missed_; }

  void note(const entry&, std::span<const entry> sides);

  /// A refund may have taken other units in the place of marked ones that had gone. So many then count as
  /// spent, wherever they are.
  [[nodiscard]] traced_shares shares() const;
  [[nodiscard]] std::size_t accounts_reached() const { return accounts_.size(); }
  /// A measure of its memory.
  [[nodiscard]] std::size_t movements_noted() const { return noted_; }

 private:
  /// For a good that a purchase or a refund gave: what the goods that it took say of it.
  struct exchange_marks {
    std::shared_ptr<const exchanged_goods> both;
    /// For a purchase: the marked units in the price.
    std::map<good, amount> paid{};
    /// For a refund: the unmarked goods that it took in the place of marked ones, and how many those were.
    std::map<good, std::pair<amount, amount>> replaced{};
  };

  /// What an entry did with the marked units of one good.
  struct turn {
    timestamp time{};
    movement moved{};
    /// If it is a step.
    std::string batch{};
    amount given = 0;
    /// What is `given` existed before.
    bool is_given_by_another = false;
    /// By sender.
    amounts arrivals{};
    boxed<exchange_marks> exchanged{};
    /// Of a price: marked units that buy nothing marked, since a refund has taken others in their place.
    amount made_good = 0;
    /// The others, as the goods were last told.
    amount converted = 0;
    bool is_due = false;

    /// By `movement::deliveries`.
    std::vector<amount> delivered{};
    amount received = 0;
    amount bought = 0;
    /// What a refund gave back marked.
    amount back = 0;
    /// As a refund's price was last told.
    amount replaced = 0;
    /// Less what a refund gave back.
    amount spent = 0;
    /// What was used or set aside, for a refund or the end of the hold to find.
    amount parked = 0;
    amount recovered = 0;
    amount in_hand = 0;
  };

  struct lane;

  /// A turn that refunds an earlier one, or ends its hold. After a merge it is in another account.
  struct sequel {
    lane* in;
    sequence_number sequence;
    [[nodiscard]] const turn& get() const { return in->turns.at(sequence); }
  };

  /// One good in one account.
  struct lane {
    std::string account;
    good what;
    std::map<sequence_number, turn> turns{};
    /// By the earlier entry.
    std::map<sequence_number, std::vector<sequel>> sequels{};
    /// For an entry, what plans found after it and took later.
    std::map<sequence_number, amount> taken_after{};
    /// The entry that `converts_holds`, or 0.
    sequence_number holds_converted_at = 0;
    std::vector<std::shared_ptr<const request>> plan_lines{};
  };

  struct reached_account {
    /// The entries from here on are noted.
    sequence_number first = std::numeric_limits<sequence_number>::max();
    std::map<good, lane> lanes;
    /// Its merge's entry in the account that stayed.
    std::optional<position> merged_at{};
  };

  struct due_turn {
    std::pair<timestamp, std::uint64_t> order;
    lane* in;
    sequence_number sequence;
    bool operator<(const due_turn& other) const { return order > other.order; }
  };

  lane& lane_of(const std::string& account, const good&);
  /// Reads the account from there on, and has the turn worked out.
  turn& reach(const position&, const good&, timestamp);
  void make_due(lane&, sequence_number);
  void work_out_all();
  void work_out(lane&, sequence_number);
  /// Each tells the goods that the entry gave for this one.
  void pay_for_goods(lane&, sequence_number, amount marked);
  void return_goods(lane&, sequence_number, amount marked);
  exchange_marks& reach_exchange(const lane& from, sequence_number, const good& given);
  /// The marked units and all units, by asset or pool.
  [[nodiscard]] std::map<std::string_view, std::pair<amount, amount>> parts_of_price(
      const exchange_marks&) const;
  void add_own_parts_of_price(const exchange_marks&, std::set<std::string>&) const;
  [[nodiscard]] amount share_bought(const good&, const exchange_marks&) const;
  /// False if no purchase needed it. See `turn::made_good`.
  bool make_good_purchases();
  [[nodiscard]] const std::string& part_of_price(const std::string& asset) const;
  void deliver(lane&, turn&, amount& from);
  /// A purchase's `converted`, less what its refunds have marked again.
  static amount still_in_goods(const lane&, sequence_number);
  static amount amount_taken(const lane&, sequence_number);
  /// The lane of the entry that the movement undoes.
  lane& lane_undone(lane& own, const movement&);
  /// Its account's successors may refund what it used.
  void reach_successors(const lane&, timestamp);
  /// Of the sequels of one entry.
  [[nodiscard]] bool is_before(const sequel&, const lane&, sequence_number) const;
  static amount parked_by(const lane&, sequence_number);
  /// In the holds that were open at `holds_converted_at`.
  static amount converted_in_holds(const lane&);
  /// For a refund of an origin, which takes what its goods have become: counts that as so many of those
  /// goods.
  void count_converted_as_undone(const entry& refund, const good&, amount given, movement&) const;
  [[nodiscard]] amount given_back_before(const lane& undone, const lane&, sequence_number) const;
  /// What they gave back counts as passed on, from the account that had used it.
  static void add_refunds_after_merges(const lane&, traced_share&);
  void add_up(const lane&, traced_share&) const;

  log_reader read_;
  const catalog& terms_;
  std::set<std::string> assets_;
  std::set<std::string> missed_;
  /// By member.
  std::map<std::string, std::string> pools_;
  /// By transaction and account.
  std::map<std::pair<std::string, std::string>, std::map<good, amount>> origins_;
  /// A batch, and an account that gave something to another in one of its steps.
  std::set<std::array<std::string, 3>> given_in_batches_;
  /// By account and batch: the empty `adjust` that names the plan whose `spend` took items.
  std::map<std::pair<std::string, std::string>, std::shared_ptr<const request>> plans_of_items_;
  std::map<std::string, reached_account> accounts_;
  std::priority_queue<due_turn> due_;
  std::uint64_t tickets_ = 0;
  std::size_t noted_ = 0;
};

}  // namespace bursar::economy
