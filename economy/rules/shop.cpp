#include <fmt/format.h>

#include "economy/rules/items.hpp"
#include "economy/rules/posting.hpp"

namespace bursar::economy {
namespace {

constexpr std::array count_in_period{
    std::pair{period::day, &period_counts::day}, std::pair{period::week, &period_counts::week},
    std::pair{period::month, &period_counts::month}, std::pair{period::ever, &period_counts::ever}};

/// The mark as of now, with `units` more: what was counted in a period that has ended is gone. Its `count` is
/// that of the period `length`.
mark in_open_period(const mark_id& id, period length, const situation& s, amount units = 0) {
  const auto* found = s.owner().find_mark(id);
  const auto last = found != nullptr ? *found : mark{.at = s.now};
  auto counts = last.counts.value_or(period_counts{last.count, last.count, last.count, last.count});
  mark open{.at = std::max(last.at, s.now)};
  for (const auto& [each, count] : count_in_period) {
    if (counts.*count != 0 && s.catalog.calendar.has_ended(each, last.at, s.now)) counts.*count = 0;
    counts.*count = std::min(counts.*count + units, max_amount);
    if (each == length) open.count = counts.*count;
  }
  open.until = s.catalog.calendar.end_of(length, open.at);
  open.counts = counts;
  return open;
}

amount left_of(amount max, amount used) {
  return std::max(max - used, amount{0});
}

std::optional<refusal> check_terms(const purchase& op, const offer_terms& offer, const situation& s) {
  if (!offer.on_sale(s.now))
    return refusal{error_code::not_on_sale, fmt::format("{} is not on sale", op.offer), {}};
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
    return reply_to(s.request, error_code::bad_request,
                    fmt::format("the price takes {} by id, and items names {}",
                                due == 1 ? "1 item" : fmt::format("{} items", due), op.items.size()));
  }
  amounts paid;
  for (const auto& each : named.held) {
    const auto* unit = find(price, each.item.asset);
    if (++paid[each.item.asset] <= (unit != nullptr ? *unit * op.quantity : 0)) continue;
    return reply_to(
        s.request, error_code::bad_request,
        fmt::format("item {} is one {} more than the price takes", each.item.id, each.item.asset));
  }
  return std::nullopt;
}

std::optional<refusal> count_towards_limit(const purchase& op, const purchase_limit& limit,
                                           const situation& s, effects& made) {
  const auto bought = in_open_period(limit_mark(op.offer), limit.per, s);
  if (const auto left = left_of(limit.count, bought.count); op.quantity > left) {
    return refusal{error_code::limit_reached,
                   fmt::format("wants {} of {}, may buy {} more of a limit of {}", op.quantity, op.offer,
                               left, limit.count),
                   {.needed = op.quantity, .max = limit.count, .left = left, .resets_at = bought.until}};
  }
  made.records.emplace_back(
      mark_record{limit_mark(op.offer), in_open_period(limit_mark(op.offer), limit.per, s, op.quantity)});
  return std::nullopt;
}

std::optional<refusal> count_towards_stock(const purchase& op, amount stock, const situation& s,
                                           effects& made) {
  if (const auto left = left_of(stock, s.books.units_sold(op.offer)); op.quantity > left) {
    return refusal{
        error_code::sold_out,
        fmt::format("wants {} of {}, {} left of a stock of {}", op.quantity, op.offer, left, stock),
        {.needed = op.quantity, .max = stock, .left = left}};
  }
  made.records.emplace_back(sale_record{op.offer, op.quantity});
  return std::nullopt;
}

shop_offer show(const std::string& id, const offer_terms& offer, const situation& s) {
  shop_offer shown{offer.price, offer.grants};
  if (offer.limit) {
    const auto bought = in_open_period(limit_mark(id), offer.limit->per, s);
    shown.limit_left = left_of(offer.limit->count, bought.count);
    shown.resets_at = bought.until;
  }
  if (offer.stock) shown.stock_left = left_of(*offer.stock, s.books.units_sold(id));
  return shown;
}

}  // namespace

outcome rule(const purchase& op, const situation& s) {
  const auto* offer = find(s.catalog.offers, op.offer);
  if (offer == nullptr) return not_in_catalog(error_code::unknown_offer, "offer", op.offer, s);
  if (!multiplies(offer->price, op.quantity) || !multiplies(offer->grants, op.quantity)) {
    return too_many(op.quantity, s);
  }
  if (auto invalid = check_room_for_items(offer->grants, op.quantity, s)) return *invalid;
  auto named = find_held(s.request.account, op.items, s);
  if (auto invalid = check_items_paid(op, offer->price, named, s)) return *invalid;
  if (auto refused = check_not_frozen(s.owner(), s)) return *refused;
  if (auto refused = check_version(s)) return *refused;
  if (auto refused = check_terms(op, *offer, s)) return *refused;
  effects made;
  if (offer->limit) {
    if (auto refused = count_towards_limit(op, *offer->limit, s, made)) return *refused;
  }
  if (named.refused) return *named.refused;
  posting wallet{s};
  if (auto refused = wallet.pay(offer->price, op.quantity)) return *refused;
  for (auto& each : named.held) wallet.step(std::move(each), item_place::destroyed, -1);
  for (const auto& [asset, unit] : offer->grants) wallet.give(asset, unit * op.quantity);
  if (auto refused = wallet.check_caps()) return *refused;
  wallet.close(made);
  if (offer->stock) {
    if (auto refused = count_towards_stock(op, *offer->stock, s, made)) return *refused;
  }
  return made;
}

outcome rule(const shop&, const situation& s) {
  auto reply = reply_to(s.request);
  // The result may take megabytes, so it isn't made on a guess.
  if (!s.books.knows_all_stock()) return reply;
  reply.catalog_version = s.catalog.version;
  for (const auto& [id, offer] : s.catalog.offers) {
    if (offer.on_sale(s.now)) reply.offers.emplace(id, show(id, offer, s));
  }
  for (const auto& [id, terms] : s.catalog.rewards) {
    if (!terms.every) continue;
    const auto claim = in_open_period(periodic_mark(id), *terms.every, s);
    reply.rewards.emplace(id, shop_reward{terms.grants, claim.count != 0, claim.until});
  }
  return reply;
}

}  // namespace bursar::economy
