// The refund of a trade is one transaction with a side in each account of the original. It nets to zero like
// the trade: an account gets back only what another gives up, or comes to owe.
#include "economy/rules/archived.hpp"
#include "economy/rules/draws.hpp"
#include "economy/rules/moves/homes.hpp"
#include "economy/rules/refunds/earlier.hpp"
#include "economy/rules/refunds/undo.hpp"
#include "economy/rules/time.hpp"

namespace bursar::economy {
namespace {

/// Copies as they stand, by the account that they are of, since what time writes to a draft moves its
/// entries.
using trade_sides = std::map<std::string, entry>;

/// The counted units of one asset in one move.
struct shipment {
  std::string from;
  std::string to;
  std::string asset;
  /// As `to` got them.
  parcel given;
  /// Yet to go back.
  amount missing = 0;
};

std::variant<trade_sides, result> find_sides(const entry& one, const situation& s) {
  const auto places = parse_transaction_id(one.transaction).value().sequences;
  const auto accounts = accounts_of(*one.request);
  trade_sides found;
  std::optional<result> failure;
  for (std::size_t party = 0; party < accounts.size(); ++party) {
    const position place{accounts[party], party < places.size() ? places[party] : 0};
    // First, so that the load which brings the row also brings its account.
    const auto& home = home_of(place.account, s).id();
    const auto* row = s.books.find_row(place);
    if (row != nullptr && row->transaction == one.transaction) {
      found.emplace(place.account, as_it_stands(*row, home, s));
    } else {
      failure = absent_row(place, s);
    }
  }
  if (failure) return *failure;
  return found;
}

/// Each side needs a home of its own, which is open.
std::optional<refusal> check_homes(const trade_sides& sides, const situation& s) {
  std::set<std::string_view> homes;
  for (const auto& [id, side] : sides) {
    const auto& home = home_of(id, s);
    if (is_closed(home)) return account_closed(home.id(), s);
    if (!homes.insert(home.id()).second) {
      return refusal{
          error_code::not_refundable,
          fmt::format("{} can't be refunded: two of its accounts have been merged", side.transaction),
          {}};
    }
  }
  return std::nullopt;
}

std::vector<transfer::move> moves_of(const trade_sides& sides, const situation& s) {
  const auto& asked = *sides.begin()->second.request;
  if (const auto* trade = std::get_if<transfer>(&asked.op)) {
    auto moves = trade->moves;
    for (auto& each : moves) each.assets = s.catalog.as_converted(std::move(each.assets), s.now);
    return moves;
  }
  transfer::move captured{asked.account, std::get<capture>(asked.op).to};
  const auto& theirs = sides.at(captured.to);
  theirs.for_each_gain([&](const std::string& asset, amount gain) {
    if (!s.catalog.is_unique(asset)) captured.assets[asset] = gain;
  });
  theirs.for_each<item_record>([&](const item_record& each) { captured.items.push_back({each.item.id}); });
  return {captured};
}

/// What an entry got of one asset from other accounts, in the order of the moves.
parcel arrivals_in(const entry& side, const std::string& asset) {
  parcel got;
  side.for_each<lot_record>([&](const lot_record& each) {
    if (each.asset == asset) got.lots = each.given;
  });
  side.for_each_lot_change([&](const lot_key& key, const lot_change& change) {
    if (key.asset == asset && change.units > 0) got.paid.push_back(change.part());
  });
  return got;
}

std::vector<shipment> shipments_of(std::span<const transfer::move> moves, const trade_sides& sides) {
  std::map<std::pair<std::string, std::string>, parcel> arrivals;
  std::vector<shipment> found;
  for (const auto& move : moves) {
    for (const auto& [asset, units] : move.assets) {
      const auto [got, is_first] = arrivals.try_emplace({move.to, asset});
      if (is_first) got->second = arrivals_in(sides.at(move.to), asset);
      found.push_back({move.from, move.to, asset, take_first(got->second, units)});
    }
  }
  return found;
}

std::vector<item_record> items_got(const transfer::move& move, const entry& side) {
  std::vector<item_record> got;
  side.for_each<item_record>([&](const item_record& each) {
    if (std::ranges::count(move.items, each.item.id, &item_ref::id) != 0) got.push_back(each);
  });
  return got;
}

/// Has parts of the lots that a shipment made go back to the lots that they came from.
void address_back(paid_lots& parts, const shipment& sent, const entry& receiver) {
  std::map<lot_slot, lot_slot> origins{{loose_slot, loose_slot}};
  for (const auto& each : sent.given.paid) origins[each.slot] = new_slot;
  receiver.for_each_lot_change([&](const lot_key& key, const lot_change& change) {
    if (key.asset == sent.asset && change.units > 0 && origins.contains(key.slot))
      origins[key.slot] = change.came_from;
  });
  for (auto& each : parts) {
    const auto* origin = find(origins, each.slot);
    each.slot = origin != nullptr ? *origin : new_slot;
  }
}

class trade_reversal {
 public:
  trade_reversal(const refund& op, const trade_sides& sides, const situation& s) : sides_(sides), s_(s) {
    for (const auto& [id, side] : sides) accounts_.try_emplace(id, op, home_of(id, s), side.repaid(), s);
  }

  std::optional<refusal> return_items(std::span<const transfer::move> moves) {
    std::optional<refusal> barred;
    for (const auto& move : moves) {
      const bool has_paid = std::ranges::count(moves, move.to, &transfer::move::from) != 0;
      auto found = accounts_.at(move.to).find_items(items_got(move, sides_.at(move.to)), has_paid);
      keep_first(barred, std::move(found.refused));
      for (const auto& each : found.items) {
        wallet_of(move.to).step(each, item_place::passed_on, -1);
        wallet_of(move.from).receive(each);
      }
    }
    return barred;
  }

  std::optional<refusal> return_assets(std::vector<shipment> shipments) {
    // The last to arrive is the last to be spent, so each finds what is left of its own lots.
    std::ranges::reverse(shipments);
    for (auto& each : shipments) {
      accounts_.at(each.to).write_off_lapsed(sides_.at(each.to), each.asset, each.given);
      each.missing = each.given.units;
    }
    // What one account gets back may let it give back more. Once for each move, that reaches along any chain.
    bool has_moved = true;
    for (std::size_t pass = 0; has_moved && pass < max_moves; ++pass) {
      has_moved = false;
      for (auto& each : shipments) has_moved = move_back(each) || has_moved;
    }
    for (auto& each : shipments) {
      move_back(each);
      // What lapses first is spent first. It returns with its times, so what has lapsed doesn't return.
      auto lots = take_first(each.given.lots, each.missing);
      const auto lapsed = count_lapsed(each.asset, each.missing, lots, s_);
      const auto settled = accounts_.at(each.to).settle(each.asset, each.given.units, each.missing, lapsed);
      if (const auto* refused = std::get_if<refusal>(&settled)) return naming_account(*refused);
      const auto owed = std::get<deficit>(settled).owed;
      wallet_of(each.from).receive(each.asset, {owed, take_first(lots, owed)});
    }
    return std::nullopt;
  }

  outcome finish() && {
    effects made;
    for (auto& [id, account] : accounts_) {
      if (auto refused = account.wallet().check_caps()) return naming_account(*refused);
      account.wallet().close(made);
      const auto& home = account.wallet().account();
      const bool is_own = home.id() == s_.request.account;
      link_refund(sides_.at(id), {}, home, is_own ? made.records : made.others.back().records, s_);
      (is_own ? made.remarks.shortfall : made.others.back().shortfall) = account.shortfall();
      if (!is_own) made.remarks.sides[home.id()] = account.shortfall();
    }
    std::ranges::sort(made.others, {}, &side::account);
    return made;
  }

 private:
  posting& wallet_of(const std::string& id) { return accounts_.at(id).wallet(); }

  bool move_back(shipment& sent) {
    auto& receiver = wallet_of(sent.to);
    const auto units = receiver.available(sent.asset, sent.missing);
    if (units == 0) return false;
    sent.missing -= units;
    auto taken = receiver.take_back(sent.asset, units, sent.given, lot_flow::moved);
    address_back(taken.paid, sent, sides_.at(sent.to));
    move_slots(taken.paid, sent.asset, sent.from, wallet_of(sent.from).account().id(), s_);
    wallet_of(sent.from).put_back(sent.asset, taken);
    return true;
  }

  const trade_sides& sides_;
  const situation& s_;
  std::map<std::string, recovery> accounts_;
};

}  // namespace

outcome undo_moves(const refund& op, const entry& original, const situation& s) {
  const auto found = find_sides(original, s);
  if (const auto* failure = std::get_if<result>(&found)) return *failure;
  const auto& sides = std::get<trade_sides>(found);
  if (auto refused = check_homes(sides, s)) return *refused;
  for (const auto& [id, side] : sides) {
    if (auto invalid = check_has_not_drawn(home_of(id, s).id(), s)) return *invalid;
    // The request's own account has said that there is none, unless its claim is lost.
    const auto earlier = find_refunds(side.transaction, id, s);
    if (!earlier.links.empty()) return already_refunded(side.transaction, earlier);
  }
  for (const auto& [id, side] : sides) {
    let_time_pass(home_of(id, s).id(), s);
    release_holds_of(side, op, s);
  }
  const auto moves = moves_of(sides, s);
  trade_reversal reversal{op, sides, s};
  if (auto refused = reversal.return_items(moves)) return *refused;
  if (auto refused = reversal.return_assets(shipments_of(moves, sides))) return *refused;
  return std::move(reversal).finish();
}

}  // namespace bursar::economy
