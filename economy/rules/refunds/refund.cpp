// What can be refunded, and how much of it. A refund is a new transaction: nothing stored is ever edited.
#include <fmt/format.h>

#include "economy/rules/archived.hpp"
#include "economy/rules/batches.hpp"
#include "economy/rules/counts.hpp"
#include "economy/rules/deals.hpp"
#include "economy/rules/draws.hpp"
#include "economy/rules/moves/homes.hpp"
#include "economy/rules/receipts/sources.hpp"
#include "economy/rules/refunds/earlier.hpp"
#include "economy/rules/refunds/undo.hpp"
#include "economy/rules/refunds/undone.hpp"

namespace bursar::economy {
namespace {

refusal not_refundable(const entry& original, std::string_view why) {
  return {error_code::not_refundable, fmt::format("{} {}", original.transaction, why), {}};
}

refusal needs_force(const entry& original, std::string_view why) {
  auto refused = not_refundable(original, fmt::format("{}, so only force refunds it", why));
  refused.is_passed_by_force = true;
  return refused;
}

std::optional<refusal> check_refundable(const entry& original, const situation& s) {
  const auto& asked = *original.request;
  if (original.remarks.refusal) return not_refundable(original, "can't be refunded: it is a refusal");
  if (original.remarks.accepted) return not_refundable(original, "can't be refunded: it accepts damage");
  const auto refunds = summary_of(asked).refunds;
  if (is_any_of<move_in>(asked) && original.last<carried_record>() == nullptr)
    return not_refundable(original, "can't be refunded: of an import, only the receipts can");
  if (refunds == refundable::no)
    return not_refundable(original, fmt::format("can't be refunded: it is of op {}", op_name(asked)));
  if (s.request.force) return std::nullopt;
  if (refunds == refundable::with_force)
    return needs_force(original, fmt::format("is of op {}", op_name(asked)));
  // Otherwise a player could draw until the roll is good.
  if (is_any_of<purchase>(asked) && changes_a_table(original))
    return needs_force(original, original.remarks.draws.empty() ? "refilled a box" : "made draws");
  return std::nullopt;
}

/// `not_refundable` unless its units are all alike, and it has so many.
std::optional<refusal> check_divisible(const entry& original, amount wanted, const situation& s) {
  const auto only_whole = [&](std::string_view why) {
    return not_refundable(original, fmt::format("{}, so its refund takes no quantity", why));
  };
  const auto whole = quantity_of(*original.request);
  if (!whole) return only_whole("is no purchase or reward");
  const auto& said = original.remarks;
  if (!said.draws.empty()) return only_whole("made draws");
  if (!said.discarded.empty() || !said.converted.empty())
    return only_whole("discarded or converted some goods");
  if (original.items_made() != 0) return only_whole("made items");
  if (wanted > *whole) return not_refundable(original, fmt::format("has a quantity of only {}", *whole));
  if (!share_of(original, {*whole, 0, wanted}, s)) return only_whole("has a price that can't be divided");
  return std::nullopt;
}

/// One step may have been the price of another's item: it was destroyed, or went from the item's account.
std::optional<refusal> check_no_price_without_its_item(std::span<const entry> undone, const catalog& terms) {
  std::set<std::string_view> repaid;
  bool has_made_any = false;
  for (const auto& each : undone) {
    each.for_each_gain([&](const std::string& /*asset*/, amount gain) {
      if (gain <= 0 || each.remarks.by_time) return;
      repaid.insert(each.account);
      has_made_any = has_made_any || changes_supply(each);
    });
  }
  for (const auto& each : undone) {
    for (const auto& [asset, missing] : each.remarks.shortfall) {
      if (!terms.is_unique(asset) || (!has_made_any && !repaid.contains(each.account))) continue;
      return refusal{error_code::item_not_held,
                     fmt::format("account {} lacks {} {} of this batch{}", in_quotes(each.account), missing,
                                 asset, no_price_without_the_item),
                     {.account = each.account, .asset = asset}};
    }
  }
  return std::nullopt;
}

/// Its steps say whether anything is left, since a store may have reversed what an earlier refund did.
outcome refund_steps(const refund& op, const std::vector<position>& places, const earlier_refunds& of_batch,
                     effects made, const situation& s) {
  std::vector<std::pair<std::size_t, request>> refunds;
  std::optional<result> failure;
  std::optional<refusal> already;
  for (auto number = places.size(); number-- != 0;) {
    const auto& place = places[number];
    if (place.sequence == 0) continue;
    // First, so that the load which brings the row also brings its account.
    const auto& home = home_of(place.account, s).id();
    const auto* step = s.books.find_row(place);
    if (step == nullptr || step->batch != op.of) {
      failure = absent_row(place, s);
    } else if (const auto earlier = find_refunds(step->transaction, place.account, s);
               earlier.have_undone_all()) {
      already = already_refunded(step->transaction, earlier);
    } else {
      auto alone = op;
      alone.of = step->transaction;
      refunds.emplace_back(number,
                           as_step_of(s.request, {.account = home, .op = alone, .force = s.request.force}));
    }
  }
  if (failure) return *failure;
  if (already && refunds.empty())
    return of_batch.have_undone_all() ? already_refunded(op.of, of_batch) : *already;
  const auto made_so_far = std::ranges::count_if(s.books.entries_since(s.began), [](const entry& each) {
    return each.is_applied() && each.account == each.request->account && is_any_of<refund>(*each.request);
  });
  if (made_so_far + std::ssize(refunds) > max_refunds) {
    return bad_request(s, "one request refunds at most 256 steps");
  }
  const auto before = s.books.save();
  step_runner steps{s};
  for (auto& [number, alone] : refunds) steps.run(number, std::move(alone));
  auto undone = std::move(steps).finish(std::move(made));
  auto refused =
      op.debt ? check_no_price_without_its_item(s.books.entries_since(before), s.catalog) : std::nullopt;
  if (!refused) return undone;
  s.books.roll_back(before);
  return *refused;
}

void restore_limit(const entry& sale, const purchase& op, amount units, std::vector<record>& records,
                   const situation& s) {
  const auto* merged = s.owner().find_mark<marks::merged>(sale.account);
  const auto counted_at = merged != nullptr ? merged->sequence : sale.sequence;
  const auto lower = [&](const mark_id& id, timestamp sold_at) {
    const auto* counted = std::get_if<marks::limit>(s.owner().mark_at(id));
    if (counted == nullptr || counted_at < counted->first) return;
    records.emplace_back(mark_record{id, without_sale(*counted, sold_at, units, s.catalog.calendar)});
  };
  if (sale.is_of_schema_1()) lower(id_of<marks::limit>(op.offer), sale.time);
  sale.for_each<mark_record>([&](const mark_record& set) {
    if (const auto* counted = set.puts<marks::limit>()) lower(set.id, counted->at);
  });
}

void restore_stock(const entry& sale, const purchase& op, amount units, std::vector<record>& records) {
  const auto lower = [&](const std::string& key) {
    records.emplace_back(sale_record{restored_key(key), units});
  };
  if (sale.remarks.stock_units != 0) lower(op.offer);
  sale.for_each<sale_record>([&](const sale_record& each) { lower(each.offer); });
}

std::optional<refusal> free_source(const entry& claim, std::vector<record>& records, const situation& s) {
  const auto* op = std::get_if<reward>(&claim.request->op);
  const std::string name{deal_names_of(*claim.request).source};
  if (name.empty() || (op != nullptr && !is_receipt(*op, s.catalog))) return std::nullopt;
  const auto source = find_source(name, s);
  if (!source.is_taken || source.last_claim->transaction != claim.transaction) return std::nullopt;
  if (source.links.size() + 1 >= max_chain_length)
    return refusal{
        error_code::not_refundable, "a source is claimed at most 500 times, so this can't restore it", {}};
  records.emplace_back(source.next_link());
  return std::nullopt;
}

/// Adds the records that let those units be sold again, or a source be claimed again once none is left.
std::optional<refusal> restore(const entry& original, unit_span units, std::vector<record>& records,
                               const situation& s) {
  if (const auto* op = std::get_if<purchase>(&original.request->op)) {
    restore_limit(original, *op, units.count, records, s);
    restore_stock(original, *op, units.count, records);
  }
  return units.left() == 0 ? free_source(original, records, s) : std::nullopt;
}

/// Cuts a share down to what chargebacks have left of it, and says how much money that is.
receipt_record limit_to_what_stands(const entry& original, unit_span units, undone_so_far undone,
                                    std::map<std::string, turnover>& share) {
  for (auto& [asset, whole] : turnover_of(original)) {
    const auto& gone = undone.goods[asset];
    const auto standing = left_of(whole.given.units, gone.units());
    auto& part = share[asset].given;
    part = gone.next_of(whole.given, units.left() == 0 ? standing : std::min(part.units, standing));
  }
  const auto unrefunded = money_for_units(*original.request, units.whole, 0) - undone.money;
  const auto price = money_for_units(*original.request, units.count, units.left());
  return {original.transaction, units.left() == 0 ? unrefunded : std::min(price, unrefunded)};
}

outcome refund_units(const refund& op, const entry& original, earlier_refunds earlier, effects made,
                     const situation& s) {
  const auto undone = earlier.has_chargebacks
                          ? std::optional{sum_up(earlier, original, s.now, s.request.account, s)}
                          : std::nullopt;
  release_holds_of(original, op, s);
  const auto whole = quantity_of(*original.request).value_or(1);
  const auto standing = earlier.transactions.empty() ? whole : earlier.units_left;
  const unit_span units{whole, whole - standing, op.quantity.value_or(standing)};
  if (units.left() < 0) return already_refunded(op.of, earlier);
  if (units.left() != 0 && earlier.links.size() + 1 >= max_chain_length)
    return not_refundable(original, "has had 999 refunds, so the next must undo the rest");
  auto share = share_of(original, units, s);
  if (!share)
    return not_refundable(original,
                          "is of release 1.0, and its offer no longer has the price that divided it");
  if (undone) made.records.emplace_back(limit_to_what_stands(original, units, *undone, *share));
  made.remarks.units_left = units.left();
  if (units.count != whole) made.remarks.units_undone = units.count;
  if (op.restore) {
    if (auto refused = restore(original, units, made.records, s)) return *refused;
  }
  auto repaid = original.repaid();
  for (auto& [asset, part] : repaid) part = std::max<amount>(part - earlier.owed[asset], 0);
  return undo(op, original, units, std::move(*share), {op, s.owner(), std::move(repaid), s}, std::move(made),
              s);
}

/// Among the transactions of the request's account, and of those that were merged into it.
std::variant<const entry*, result> find_original(const std::string& id, const situation& s) {
  // So that the load which brings the transaction also brings its refunds.
  find_refunds(id, s.request.account, s);
  auto accounts = merged_into(s.owner());
  accounts.insert(accounts.begin(), s.request.account);
  for (const auto& account : accounts) {
    if (const auto* found = find_transaction(id, account, s)) return found;
  }
  // Otherwise the next load would bring them all, and most likely for nothing.
  if (s.books.has_untested_guess()) accounts.resize(1);
  for (const auto& account : accounts) {
    if (const auto& view = s.books.account(account); may_be_archived(id, view))
      return in_the_archive(view, s);
  }
  const auto* hint =
      parse_transaction_id(id)
          ? "; send it on the account whose result it was, which for a batch is the one with its key"
          : "; give a result's transaction, which lookup finds by its key or its source";
  return reply_to(
      s.request, error_code::unknown_transaction,
      fmt::format("account {} has no transaction {}{}", in_quotes(s.request.account), in_quotes(id), hint));
}

}  // namespace

outcome rule(const refund& op, const situation& s) {
  if (auto invalid = check_has_not_drawn(s.request.account, s)) return *invalid;
  const auto found = find_original(op.of, s);
  if (const auto* invalid = std::get_if<result>(&found)) return *invalid;
  // A copy, since a release moves the draft's entries.
  const auto original = as_it_stands(*std::get<const entry*>(found), s.request.account, s);
  auto earlier = find_refunds(original, s);
  if (auto refused = check_version(s)) return *refused;
  if (auto refused = check_refundable(original, s)) return *refused;
  if (auto refused = op.quantity ? check_divisible(original, *op.quantity, s) : std::nullopt) return *refused;
  if (earlier.have_undone_all() && !original.remarks.batch) return already_refunded(op.of, earlier);
  if (!other_sides(*original.request).empty()) return undo_moves(op, original, s);
  effects made;
  link_refund(original, earlier, s.owner(), made.records, s);
  if (!original.remarks.batch) return refund_units(op, original, std::move(earlier), std::move(made), s);
  return refund_steps(op, original.remarks.batch->steps, earlier, std::move(made), s);
}

}  // namespace bursar::economy
