// What Bursar answers. Later releases add error codes, and add fields at the end of these structs.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <bursar/request.hpp>

namespace bursar {

/// It never gains a value, so a switch over these six stays whole.
enum class status {
  /// Committed.
  ok,
  /// The rules said no, and nothing changed. A new attempt needs a new key.
  refused,
  /// The key was used for a different request.
  conflict,
  /// The request is wrong. Its key is not used up.
  invalid,
  /// This attempt changed nothing and never will. Send the same request again.
  unavailable,
  /// The change may have been committed. Send the same request until it is `ok`, `refused` or `conflict`.
  unknown,
};

/// The numbers behind these may change between releases. Store or send `to_string` of one.
enum class error_code {
  none,
  // With `refused`. Where several apply, the first wins.
  account_closed,
  already_claimed,
  hold_closed,
  hold_expired,
  frozen,
  version_changed,
  has_holds,
  not_on_sale,
  not_eligible,
  price_changed,
  limit_reached,
  box_empty,
  ceiling_reached,
  item_not_held,
  item_changed,
  not_tradable,
  not_refundable,
  already_refunded,
  source_taken,
  charged_back,
  insufficient,
  cap_exceeded,
  bag_full,
  sold_out,
  // With `conflict`.
  key_reused,
  // With `invalid`.
  bad_request,
  unknown_asset,
  unknown_offer,
  unknown_reward,
  unknown_transaction,
  unknown_table,
  /// The transaction that it names has been moved to the archive.
  archived,
  /// Only over HTTP: the call is outside its token's rights, or past its budget.
  forbidden,
  // With `unavailable`.
  overloaded,
  database,
  stopping,
  // With `unknown`.
  in_doubt,
  /// A stored code that this release doesn't know. Go by `status`.
  other,
};

/// The numbers behind a refusal. Only those that bear on it are set.
struct refusal_details {
  /// The account that the refusal is about. In a transfer it may be the other party.
  std::string account{};
  std::string asset{};
  std::optional<amount> needed{};
  std::optional<amount> held{};
  /// The asset's cap or ceiling, the most that `unless` allows, the offer's limit or stock, or the bag's
  /// slots.
  std::optional<amount> max{};
  /// What remains of the offer's limit or stock, under the asset's ceiling, in the box or of the bag's slots.
  std::optional<amount> left{};
  std::optional<timestamp> resets_at{};
  std::optional<std::int64_t> version{};
  std::optional<amounts> price{};
  /// The transaction that got there first, for `already_claimed`, `hold_closed`, `already_refunded`,
  /// `source_taken` and `unless_staff_after`.
  std::string transaction{};
  /// The step of a batch that was refused, from 0.
  std::optional<std::int64_t> step{};
  /// The id of the item that the refusal is about, and for `item_changed` the revision that it is at.
  std::string item{};
  std::optional<std::int64_t> revision{};
  /// For `source_taken`: the account that has the source.
  std::string owner{};
  /// For `account_closed`, after a merge: the account that has its goods now.
  std::string into{};
  /// For `box_empty`, and for `bag_full`.
  std::string table{};
  std::string bag{};
  bool operator==(const refusal_details&) const = default;
};

struct shop_offer {
  amounts price{};
  amounts grants{};
  std::optional<amount> limit_left{};
  std::optional<amount> stock_left{};
  /// Of its limit or, if that has none, of its stock.
  std::optional<timestamp> resets_at{};
  std::vector<std::string> tags{};
  std::string data{};
  /// How many, by table.
  amounts draws{};
  std::string name{};
  /// The account isn't eligible for it.
  bool locked = false;
  /// With `locked`: the catalog's `requires` and `unless`.
  amounts required{};
  amounts unless{};
  /// The boxes that it fills again.
  std::vector<std::string> refills{};
  bool operator==(const shop_offer&) const = default;
};

struct shop_reward {
  amounts grants{};
  bool claimed = false;
  std::optional<timestamp> resets_at{};
  std::vector<std::string> tags{};
  std::string data{};
  /// How many, by table.
  amounts draws{};
  /// By currency, in its smallest unit.
  amounts list_price{};
  std::string name{};
  bool locked = false;
  /// With `locked`: the catalog's `requires` and `unless`.
  amounts required{};
  amounts unless{};
  /// The boxes that it fills again.
  std::vector<std::string> refills{};
  bool operator==(const shop_reward&) const = default;
};

/// One unit of a unique asset.
struct item {
  /// Opaque, and never used again.
  std::string id{};
  std::string asset{};
  /// From 1. Only an edit raises it.
  std::int64_t revision = 1;
  std::string data{};
  bool bound = false;
  /// Only in a write's result: what it did to the account's balance, 1, -1 or 0.
  std::optional<amount> change{};
  /// When a rented item lapses.
  std::optional<timestamp> until{};
  bool operator==(const item&) const = default;
};

/// Units that lapse together.
struct expiry {
  bursar::amount amount = 0;
  timestamp at{};
  bool operator==(const expiry&) const = default;
};

struct open_hold {
  std::string transaction{};
  std::string account{};
  std::optional<std::string> to{};
  /// Without the items.
  amounts assets{};
  std::vector<item> items{};
  std::optional<timestamp> until{};
  std::string reason{};
  std::map<std::string, std::string> metadata{};
  /// What has lapsed on hold, by asset. It isn't in `assets`.
  std::map<std::string, std::vector<expiry>> lapsed{};
  bool operator==(const open_hold&) const = default;
};

struct draw {
  std::string table{};
  /// The entry that came, and that of each table which it led to.
  std::vector<std::string> entries{};
  /// As rolled: before any of it was converted or discarded.
  amounts grants{};
  /// Before this draw, the count of each of those tables' pity rules, by counter.
  amounts pity{};
  bool operator==(const draw&) const = default;
};

/// How a receipt stands: a claim, or the cart that it is in.
struct receipt {
  /// The sum, if all its payments are in one currency.
  std::optional<bursar::payment> payment{};
  amount quantity = 0;
  amounts goods{};
  /// What refunds and chargebacks have undone of the payment and of the goods, and not returned.
  amount money_refunded = 0;
  amounts goods_refunded{};
  /// The store's latest notice.
  std::optional<chargeback> notice{};
  bool operator==(const receipt&) const = default;
};

struct bag_use {
  /// It may be past `slots`.
  amount used = 0;
  amount slots = 0;
  bool operator==(const bag_use&) const = default;
};

struct transaction;

struct result {
  bursar::status status = bursar::status::unavailable;
  error_code error = error_code::none;
  /// For people, such as "needs 700 gold, has 300". Its wording may change.
  std::string message{};
  refusal_details details{};

  std::string op{};
  std::string account{};
  std::string key{};

  /// The opaque id of a stored outcome.
  std::string transaction{};
  /// How many `ok` writes have involved the account.
  std::int64_t version = 0;
  timestamp time{};
  std::int64_t catalog_version = 0;
  /// The net change to each asset, without zeros.
  amounts changes{};
  /// After a write, the balances of the assets that it changed. For `balance`, every non-zero holding.
  amounts balances{};
  /// What didn't fit under an asset's cap, or had lapsed before it came.
  amounts discarded{};
  /// What a refund couldn't take back from the account.
  amounts shortfall{};
  /// This is the stored result of an earlier request.
  bool replayed = false;

  /// For `balance`.
  bool frozen = false;
  /// For `history`, newest first. For `lookup`, the one found, or none.
  std::vector<bursar::transaction> transactions BURSAR_STARTS_EMPTY;
  /// The `before` or the `after` of the next page, unless this is the last.
  std::optional<std::int64_t> next{};
  /// For `shop`.
  std::map<std::string, shop_offer> offers{};
  std::map<std::string, shop_reward> rewards{};

  /// For a step: the `transaction` of its batch.
  std::string batch{};
  /// For an `ok` batch, or the refund of one. Their `replayed` is always false.
  std::vector<result> steps BURSAR_STARTS_EMPTY;

  /// After a write, those that it made, edited, moved or destroyed in the account. For `items`, a page.
  std::vector<bursar::item> items{};
  /// For a `lookup` of an item: the item, its owner unless it is destroyed, and a page of the transactions
  /// that changed it, newest first.
  std::optional<bursar::item> item{};
  std::optional<std::string> owner{};
  std::vector<bursar::transaction> trail BURSAR_STARTS_EMPTY;

  /// For `balance`: what the account's open holds have set aside. It isn't in `balances`.
  amounts on_hold{};
  /// For `holds`, a page.
  std::vector<open_hold> holds{};

  /// In order. Those of a batch are in its steps.
  std::vector<draw> draws{};
  /// What didn't fit under an asset's cap, and became its `overflow`.
  amounts converted{};
  /// For `odds`: each entry's chance from 0 to 1, and the count of each of the table's pity rules.
  std::map<std::string, double> odds{};
  amounts pity{};

  /// For `balance`, by asset: when one that is filling next rises, and what will lapse, soonest first.
  std::map<std::string, timestamp> next_regen{};
  std::map<std::string, std::vector<expiry>> expiring{};

  /// For `balance`: what the account owes.
  amounts debts{};
  /// What came to the account and paid a debt. It isn't in `changes`.
  amounts repaid{};
  /// For the refund of a trade, and for what has steps: the `shortfall` of each account that has one.
  std::map<std::string, amounts> shortfall_by_account{};
  /// In a `lookup` or a `history`, and for a replayed exclusive reward: the `transaction` of each of its
  /// refunds, oldest first.
  std::vector<std::string> refunded_by{};

  /// For `balance`: the freeze also bars grants and rewards.
  bool frozen_all = false;
  /// For a step whose batch belongs to another account.
  std::string batch_account{};

  /// Nothing was stored, so it has no `transaction`.
  bool dry_run = false;
  /// How much of the `shortfall` the account came to owe.
  amounts owed{};
  /// For a refund or a chargeback: how much of the original's `quantity` still stands, wholly or in part.
  amount quantity_left = 0;
  /// The change to what the account has on hold.
  amounts set_aside{};
  /// For an `expire`, by asset: the units that had a time of their own, and that time.
  std::map<std::string, std::vector<expiry>> lapsed{};
  /// For a merge, and the refund of a trade: its result in each other account.
  std::vector<result> sides BURSAR_STARTS_EMPTY;
  /// For a `lookup` that asks for it. Its `trail` then has the source's claims, refunds and notices.
  std::optional<bursar::receipt> receipt{};

  /// The first result is in the archive, or stayed behind when the account moved. Only its `status` and
  /// `error` are left.
  bool archived = false;
  /// For `history` and `lookup`: what came before this time may be missing, since it has been archived.
  std::optional<timestamp> archived_before{};

  /// For `balance`: the account has been merged or exported for good. After a merge, `into` has its goods
  /// now.
  bool closed = false;
  std::string into{};

  /// For `shop`: the names of the assets that it shows, as far as they have any.
  std::map<std::string, std::string> asset_names{};

  /// For `odds` of a box: how many of each entry the account has yet to draw.
  amounts left{};
  /// For `balance`.
  std::map<std::string, bag_use> bags{};
  /// For the `move_in` of a receipt: a store's notice that came before the import, which then applies it.
  std::optional<chargeback> early_notice{};

  [[nodiscard]] bool ok() const { return status == bursar::status::ok; }
  /// For `lookup`.
  [[nodiscard]] bool found() const;
};

/// A stored outcome as one account saw it, and the request that led to it.
struct transaction {
  bursar::result result{};
  bursar::request request{};
};

inline bool result::found() const {
  return !transactions.empty() || item;
}

/// One account's side of one `ok` write.
struct event {
  /// Unique, and the same on each redelivery.
  std::string id{};
  bursar::transaction transaction{};
};

std::string_view to_string(status);
std::string_view to_string(error_code);

/// One line of JSON, as the command line and the HTTP gateway give it.
std::string to_json(const result&);
std::string to_json(const event&);

}  // namespace bursar
