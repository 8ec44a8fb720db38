#include <fmt/format.h>

#include "economy/rules/counts.hpp"
#include "economy/rules/deals.hpp"
#include "economy/rules/draws.hpp"
#include "economy/rules/items.hpp"

namespace bursar::economy {
namespace {

std::optional<refusal> check_terms(const purchase& op, const offer_terms& offer, const situation& s) {
  if (!is_on_sale(offer, s)) return not_on_sale(op.offer);
  if (auto refused = check_eligible(offer, op.quantity, s)) return refused;
  if (op.expected_price && without_zeros(*op.expected_price) != offer.price) {
    return refusal{error_code::price_changed,
                   fmt::format("the price of {} is not the one expected", op.offer),
                   {.price = offer.price}};
  }
  return std::nullopt;
}

/// `invalid` unless the items named can be exactly the unique assets of the price.
std::optional<result> check_items_paid(const purchase& op, const amounts& price, const found_items& named,
                                       const situation& s) {
  const auto due = s.catalog.count_items(price) * op.quantity;
  if (due != std::ssize(op.items)) {
    return bad_request(s, "the price takes {} by id, and items names {}",
                       due == 1 ? "1 item" : fmt::format("{} items", due), op.items.size());
  }
  amounts paid;
  for (const auto& each : named.items) {
    const auto* unit = find(price, each.item.asset);
    if (unit == nullptr)
      return bad_request(s, "item {} is a {}, and the price takes none", each.item.id, each.item.asset);
    if (++paid[each.item.asset] > *unit * op.quantity)
      return bad_request(s, "item {} is one {} more than the price takes", each.item.id, each.item.asset);
  }
  return std::nullopt;
}

std::optional<refusal> count_towards_limit(const purchase& op, const purchase_limit& limit,
                                           const situation& s, effects& made) {
  auto so_far = use_of_limit(op.offer, limit, s, op.quantity);
  if (const auto left = left_of(limit.count, so_far.bought); op.quantity > left) {
    return refusal{error_code::limit_reached,
                   fmt::format("wants {} of {}, may buy {} more of a limit of {}", op.quantity, op.offer,
                               left, limit.count),
                   {.needed = op.quantity, .max = limit.count, .left = left, .resets_at = so_far.resets_at}};
  }
  made.records.emplace_back(std::move(so_far.next));
  return std::nullopt;
}

std::optional<refusal> count_sale(const purchase& op, const stock_period& count, const situation& s,
                                  effects& made) {
  const auto stock = most_sold(count.key, s.catalog);
  if (const auto left = left_of(stock, s.books.units_sold(count.key)); op.quantity > left) {
    return refusal{
        error_code::sold_out,
        fmt::format("wants {} of {}, {} left of a stock of {}", op.quantity, op.offer, left, stock),
        {.needed = op.quantity, .max = stock, .left = left, .resets_at = count.ends}};
  }
  made.records.emplace_back(sale_record{count.key, op.quantity});
  return std::nullopt;
}

std::optional<refusal> count_towards_stock(const purchase& op, const offer_terms& offer, const situation& s,
                                           effects& made) {
  auto refused = count_sale(op, current_stock(op.offer, offer, s), s, made);
  if (offer.restocks()) keep_first(refused, count_sale(op, {s.catalog.lineage.offers.of(op.offer)}, s, made));
  return refused;
}

}  // namespace

outcome rule(const purchase& op, const situation& s) {
  const auto* offer = find(s.catalog.offers, op.offer);
  if (offer == nullptr) return not_in_catalog(error_code::unknown_offer, "offer", op.offer, s);
  if (!multiplies(offer->price, op.quantity)) return too_many(op.quantity, s);
  if (auto invalid = check_room_for_deal(*offer, op.quantity, s)) return *invalid;
  auto named = find_in_inventory(s.request.account, op.items, s);
  if (auto invalid = check_items_paid(op, offer->price, named, s)) return *invalid;
  if (auto refused = check_not_frozen(s.owner(), s)) return *refused;
  if (auto refused = check_version(s)) return *refused;
  if (auto refused = check_terms(op, *offer, s)) return *refused;
  effects made;
  if (offer->limit) {
    if (auto refused = count_towards_limit(op, *offer->limit, s, made)) return *refused;
  }
  const auto plan = plan_draws(*offer, op.quantity, s.owner(), s.catalog);
  if (auto refused = check_boxes(plan, s)) return *refused;
  if (named.refused) return *named.refused;
  posting wallet{s};
  if (auto refused = wallet.pay(offer->price, op.quantity)) return *refused;
  for (auto& each : named.items) wallet.step(std::move(each), item_place::destroyed, -1);
  if (offer->overflows) {
    wallet.give_all(offer->grants, op.quantity);
  } else {
    for (const auto& [asset, unit] : offer->grants) wallet.give(asset, unit * op.quantity);
  }
  if (auto refused = wallet.check_caps(plan)) return *refused;
  if (offer->stock) {
    if (auto refused = count_towards_stock(op, *offer, s, made)) return *refused;
  }
  make_draws(*offer, op.quantity, wallet, made, s);
  wallet.close(made);
  return made;
}

}  // namespace bursar::economy
