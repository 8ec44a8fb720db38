// What a game asks of Bursar. docs/reference/requests.md gives the rules of each op.
//
// Later releases add ops, and add fields at the end of these structs. So don't unpack them with structured
// bindings, and give a visitor of `operation` a default case. They also add names such as `item` and `hold`,
// which after `using namespace bursar` could clash with yours.
#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

// For a list of a type that is declared later. Without the braces, GCC warns of an initializer that leaves
// the list out. With them, Clang rejects it. No part of the API.
#ifdef __clang__
#define BURSAR_STARTS_EMPTY
#else
#define BURSAR_STARTS_EMPTY \
  {}
#endif

namespace bursar {

/// A whole number of units. In a request it is 1 to `max_amount`; `adjust` also takes negatives.
using amount = std::int64_t;

/// 2^53 - 1: the largest amount and the largest balance, so that both stay exact in JavaScript.
inline constexpr amount max_amount = (amount{1} << 53) - 1;

/// Amounts by asset id. Currencies and items are both assets.
using amounts = std::map<std::string, amount>;

using timestamp = std::chrono::sys_time<std::chrono::milliseconds>;

/// Names an item: one unit of a unique asset.
struct item_ref {
  std::string id{};
  /// The revision that the player saw. Any other is refused.
  std::optional<std::int64_t> revision{};
  bool operator==(const item_ref&) const = default;
};

struct new_item {
  std::string asset{};
  /// The game's own text, up to 4 KiB.
  std::string data{};
  /// Only `force` moves a bound item to another account.
  bool bound = false;
  /// In place of its asset's `lasts`. It may be `for_good`.
  std::optional<std::chrono::seconds> lasts{};

  /// In JSON this is "ever".
  static constexpr std::chrono::seconds for_good = std::chrono::seconds::max();
  bool operator==(const new_item&) const = default;
};

/// The real money that a request's one paid asset, or its reward with a `list_price`, cost in all.
struct payment {
  /// Such as "JPY".
  std::string currency{};
  /// From 0, in the currency's smallest unit.
  bursar::amount amount = 0;
  /// Such as "apple".
  std::string store{};
  bool operator==(const payment&) const = default;
};

/// Adds assets. A count of a unique asset makes blank items.
struct grant {
  amounts assets{};
  std::vector<new_item> new_items{};
  std::optional<bursar::payment> payment{};
  bool operator==(const grant&) const = default;
};

/// Removes assets and destroys items, all or none. It may name a pool.
struct spend {
  amounts assets{};
  std::vector<item_ref> items{};
  bool operator==(const spend&) const = default;
};

/// The price of one unit as a player saw it. Write it like `amounts`: `{}` is free, as in JSON.
struct seen_price : std::optional<amounts> {
  seen_price() : optional(std::in_place) {}
  seen_price(std::initializer_list<amounts::value_type> price) : optional(price) {}
  seen_price(amounts price) : optional(std::move(price)) {}
  seen_price(std::nullopt_t any) : optional(any) {}
  template <std::same_as<std::optional<amounts>> Optional>
  seen_price(Optional price) : optional(std::move(price)) {}

  bool operator==(const seen_price& other) const {
    return *this && other ? **this == *other : !*this == !other;
  }
};

/// Takes the catalog's price, grants the offer's goods and makes its draws.
struct purchase {
  std::string offer{};
  amount quantity = 1;
  /// Any other price is refused. With `std::nullopt`, every price is accepted.
  seen_price expected_price = std::nullopt;
  /// Those that pay for the unique assets in the price: exactly so many.
  std::vector<item_ref> items{};
  bool operator==(const purchase&) const = default;
};

/// Grants the catalog's reward once for each source, or once a period. It takes no key.
struct reward {
  std::string reward{};
  /// A match, a quest or a store receipt. Empty for a periodic reward.
  std::string source{};
  amount quantity = 1;
  std::optional<bursar::payment> payment{};
  bool operator==(const struct reward&) const = default;
};

/// Reverses, once, what a grant, spend, purchase or reward of this account changed, or each step of a batch.
/// With `force`, also an adjust, a transfer or a capture, in all their accounts.
struct refund {
  /// The `transaction` of the result to reverse.
  std::string of{};
  /// Take back what is left, and report the rest as `shortfall`.
  bool partial = false;
  /// So many of a purchase's or a reward's units. Without it, all that still stand.
  std::optional<amount> quantity{};
  /// In place of `partial`: the whole price returns, and the account owes the counted `shortfall`.
  bool debt = false;
  /// Also takes the sale off its limit and its stock, and frees an exclusive source for other accounts.
  bool restore = false;
  bool operator==(const refund&) const = default;
};

/// What `bursar trace --plan` had seen when it wrote a line. The line is refused once that is out of date.
struct plan_basis {
  /// The same in all lines of one plan.
  std::int64_t id = 0;
  /// By account and then by traced transaction: how many refunds and plans had taken from it.
  std::map<std::string, amounts> origins{};
  /// By the id of each earlier plan for the same goods: how many of its lines had run.
  amounts replaces{};
  /// The account's last row that the plan had seen, if another plan could find the same units there.
  std::optional<std::int64_t> seen_to{};
  bool operator==(const plan_basis&) const = default;
};

/// An operator's correction. It needs `operator_name` and `reason`.
struct adjust {
  amounts changes{};
  std::optional<plan_basis> plan{};
  bool operator==(const adjust&) const = default;
};

/// A gift or a trade: all moves or none. The request's account must take part.
struct transfer {
  struct move {
    std::string from{};
    std::string to{};
    amounts assets{};
    std::vector<item_ref> items{};
    bool operator==(const move&) const = default;
  };
  std::vector<move> moves{};
  bool operator==(const transfer&) const = default;
};

/// Bars the account from spending, purchases, transfers, edits, holds and captures. It needs `operator_name`
/// and `reason`.
struct freeze {
  /// Also bars grants and rewards, until an `unfreeze`.
  bool all = false;
  bool operator==(const freeze&) const = default;
};

/// Lifts a freeze. It needs `operator_name` and `reason`.
struct unfreeze {
  bool operator==(const unfreeze&) const = default;
};

/// Reads every non-zero holding.
struct balance {
  /// Answer from memory where possible, perhaps without another process's latest writes.
  bool cached = false;
  /// Assets or pools. Empty for all.
  std::vector<std::string> only{};
  bool operator==(const balance&) const = default;
};

/// Reads transactions, newest first. A filtered page may be short, or empty, and still have a `next`.
struct history {
  std::int64_t limit = 50;
  /// The `next` of the previous page.
  std::optional<std::int64_t> before{};
  bool include_refused = false;
  /// Only those that bear on this asset or pool.
  std::string asset{};
  /// Only those of these ops. Empty for all.
  std::vector<std::string> ops{};
  /// From this time, up to but without that.
  std::optional<timestamp> since{};
  std::optional<timestamp> until{};
  /// Only those with a higher `version`.
  std::optional<std::int64_t> after_version{};
  /// Also what time has done since the account's last write, each with `dry_run`.
  bool include_due = false;
  /// The last eight that staff made, in place of a page.
  bool by_staff = false;
  bool operator==(const history&) const = default;
};

/// Finds a transaction by the request's key, by its id, or by reward and source. With a source alone and no
/// account, it finds who claimed an exclusive source. With an item and no account, it finds the item and its
/// trail.
struct lookup {
  std::string reward{};
  std::string source{};
  std::string item{};
  /// For an item's trail. `after` is the `next` of the previous page.
  std::int64_t limit = 50;
  std::optional<std::int64_t> after{};
  std::string transaction{};
  /// With a source alone: also its `receipt`, `owner` and `trail`.
  bool receipt = false;
  bool operator==(const lookup&) const = default;
};

/// Reads the offers, and the rewards with a period or a list price, that are on sale to this account.
struct shop {
  /// Empty for all.
  std::string tag{};
  /// With it, the offers come in pages, and the rewards with the first.
  std::optional<std::int64_t> limit{};
  /// The `next` of the previous page.
  std::optional<std::int64_t> after{};
  /// Also those that the account isn't eligible for.
  bool locked = false;
  bool operator==(const shop&) const = default;
};

struct request;

/// Several writes, over any accounts, that take effect in order: all of them or none.
struct batch {
  /// Each is a write without a key. One with no account, operator, reason or metadata has the batch's.
  std::vector<request> steps BURSAR_STARTS_EMPTY;
  bool operator==(const batch&) const;
};

/// A step of a batch that changes nothing. It refuses unless its account has these, and is at its
/// `expected_version`, at the moment of the commit.
struct check {
  amounts assets{};
  std::vector<item_ref> items{};
  bool operator==(const check&) const = default;
};

/// Changes an item's `data`, its `bound` or both, and raises its revision. Unbinding needs `force`.
struct edit {
  std::string item{};
  /// Refuse unless the item is at this revision.
  std::optional<std::int64_t> revision{};
  std::optional<std::string> data{};
  std::optional<bool> bound{};
  bool operator==(const edit&) const = default;
};

/// Reads the account's items, in the order in which it got them.
struct items {
  /// Empty for all.
  std::string asset{};
  std::int64_t limit = 50;
  /// The `next` of the previous page.
  std::optional<std::int64_t> after{};
  bool newest_first = false;
  bool operator==(const items&) const = default;
};

/// Sets goods aside until a `capture`, a `release` or its time. The result's `transaction` names the hold.
struct hold {
  amounts assets{};
  std::vector<item_ref> items{};
  /// At most one of the two. With neither, it never lapses.
  std::optional<std::chrono::seconds> lasts{};
  std::optional<timestamp> until{};
  /// The only account that it can be captured for, and that sees it among its `holds`. Empty for any.
  std::string to{};
  bool operator==(const hold&) const = default;
};

/// How much of a hold's assets a `capture` takes. Write it like `amounts`: `{}` is none, as in JSON.
struct portion {
  portion() = default;
  portion(amounts some) : only(std::move(some)) {}
  portion(std::initializer_list<amounts::value_type> some) : only(some) {}

  static portion all() {
    portion whole;
    whole.only.reset();
    return whole;
  }

  /// Absent for all.
  std::optional<amounts> only = amounts{};
  bool operator==(const portion&) const = default;
};

/// Ends a hold of the request's account. Its items and `assets` go to `to`, and the rest returns.
struct capture {
  /// The hold's `transaction`.
  std::string of{};
  std::string to{};
  portion assets = portion::all();
  /// In place of `to`: destroys them.
  bool spend = false;

  /// It leaves out `spend`, which follows from `to` and is missing from what release 1.1 stored.
  bool operator==(const capture& other) const {
    return of == other.of && to == other.to && assets == other.assets;
  }
};

/// Ends a hold of the request's account, and returns all of it.
struct release {
  std::string of{};
  bool operator==(const release&) const = default;
};

/// Reads the open holds that the account made or that name it as `to`, oldest first.
struct holds {
  std::int64_t limit = 50;
  /// The `next` of the previous page.
  std::optional<std::int64_t> after{};
  bool operator==(const holds&) const = default;
};

/// Makes the account forget one thing, so give exactly one field. It needs `operator_name` and `reason`.
struct reset {
  /// Its count towards the limit of this offer.
  std::string offer{};
  /// Its last claim of this periodic reward.
  std::string reward{};
  /// Its count towards a shared limit, or a pity rule's.
  std::string counter{};
  /// How far this asset has regenerated, which then counts from now.
  std::string regen{};
  /// What it has drawn from this box, which is then full again.
  std::string table{};
  bool operator==(const reset&) const = default;
};

/// Reads each entry's chance on the account's next draw from a table, and what is left of a box.
struct odds {
  std::string table{};
  bool operator==(const odds&) const = default;
};

/// What time has added to an account. It is found in histories and events, and can't be sent.
struct regen {
  bool operator==(const regen&) const = default;
};

/// The same for what has lapsed.
struct expire {
  bool operator==(const expire&) const = default;
};

/// An engine's request to itself, to release the lapsed holds of an idle account. It can't be sent, and is
/// stored nowhere.
struct sweep {
  bool operator==(const sweep&) const = default;
};

/// A store's notice of how much of a receipt it has refunded in all. It takes no account and no key.
struct chargeback {
  std::string source{};
  /// The store's own time, which orders the notices of a source. It is required.
  std::optional<timestamp> at{};
  /// At most one of the two. With neither, all is refunded, and 0 reverses the earlier notices.
  std::optional<amount> money{};
  std::optional<amount> quantity{};
  bool operator==(const chargeback&) const = default;
};

/// Gives all that the request's account has to another, and closes it for good. It can't be a step.
struct merge {
  std::string into{};
  bool operator==(const merge&) const = default;
};

/// What `bursar export --close` has taken out of an account. It is found in histories and events, and can't
/// be sent.
struct move_out {
  /// The export was of all accounts.
  bool with_all = false;
  /// No part of the API.
  bool is_by_command = false;
  bool operator==(const move_out&) const = default;
};

namespace economy {
struct arrival;
}

/// The same for what `bursar import` has brought. Each receipt, part of a cart and hold has one of its own,
/// with those of these fields that it had.
struct move_in {
  std::string reward{};
  std::string source{};
  amount quantity = 1;
  std::optional<bursar::payment> payment{};
  std::string to{};
  /// No part of the API.
  std::shared_ptr<const economy::arrival> brought{};
  bool operator==(const move_in&) const = default;
};

/// The catalog's `initial` amounts, as an account got them. It is found in histories and events, and can't be
/// sent.
struct initial {
  bool operator==(const initial&) const = default;
};

using operation =
    std::variant<grant, spend, purchase, reward, refund, adjust, transfer, freeze, unfreeze, balance, history,
                 lookup, shop, batch, check, edit, items, hold, capture, release, holds, reset, odds, regen,
                 expire, sweep, chargeback, merge, move_out, move_in, initial>;

struct request {
  std::string account{};
  /// The idempotency key. Every write but a reward and a chargeback needs one. Keep it for every resend.
  std::string key{};
  operation op{};
  /// Free text for support, stored with a write. It plays no part in telling requests apart.
  std::string reason{};
  /// Who ordered a write. In JSON this is `operator`.
  std::string operator_name{};
  /// Like `reason`: up to 16 pairs.
  std::map<std::string, std::string> metadata{};
  /// Refuse the write unless the account is at this version.
  std::optional<std::int64_t> expected_version{};
  /// Passes freezes, `tradable`, `bound`, an asset's `max` and `ceiling`, and a bag's slots. It needs
  /// `operator_name` and `reason`.
  bool force = false;
  /// No part of the API: leave it as it is. The gateway sets it when `operator_name` is that of a token, and
  /// so plays no part in telling requests apart.
  bool operator_is_implied = false;
  /// No part of the API either. The gateway sets it to what that token may add in a day.
  std::shared_ptr<const amounts> operator_budget{};
  /// Nor is this. The gateway sets it for a token that may buy or spend, and so is a game server's.
  bool operator_is_a_game = false;
  /// Store nothing, and give the result that the write would have now. It then needs no key.
  bool dry_run = false;
  /// Refuse the write if staff have written to the account after this version. A player's play is ignored.
  std::optional<std::int64_t> unless_staff_after{};
  bool operator==(const request&) const = default;
};

inline bool batch::operator==(const batch& other) const {
  return steps == other.steps;
}

}  // namespace bursar
