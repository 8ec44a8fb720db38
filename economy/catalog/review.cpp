#include "economy/catalog/review.hpp"

#include <fmt/format.h>

#include "economy/catalog/box_rounds.hpp"
#include "economy/catalog/profits.hpp"
#include "economy/draws/prizes.hpp"

namespace bursar::economy {
namespace {

fault why_unbuyable(const offer_terms& offer, const catalog& terms) {
  if (offer.stock == 0) return "its stock is 0";
  for (const auto& [name, units] : offer.required) {
    if (const auto* bar = find(offer.unless, name); bar != nullptr && *bar <= units)
      return fmt::format("it requires {} {}, and unless bars {}", units, in_quotes(name), *bar);
  }
  for (auto [name, units] : offer.price) {
    amount most_units = 0;
    for (const auto& asset : terms.members_of(name)) {
      most_units += terms.assets.at(asset).max;
      if (asset != name) units += amount_in(offer.price, asset);
    }
    if (units > most_units)
      return fmt::format("it costs {} {}, and an account can hold {}", units, in_quotes(name), most_units);
  }
  for (const auto& [asset, units] : offer.grants) {
    const auto& kind = terms.assets.at(asset);
    if (units > kind.max && !(offer.overflows && kind.discards_overflow))
      return fmt::format("it grants {} {}, and an account can hold {}", units, in_quotes(asset), kind.max);
  }
  for (const auto& [id, times] : offer.draws) {
    if (const auto& table = terms.tables.at(id); table.is_box && times > table.total_weight)
      return fmt::format("it draws {} times from box {}, which has {}", times, in_quotes(id),
                         table.total_weight);
  }
  return std::nullopt;
}

/// Whether even an empty bag that is as large as it can be would refuse the deal. It leaves out the assets
/// that have a `max`, since they may overflow, and the parts of stacks.
fault lack_of_slots(const deal_terms& deal, const amounts& price, const catalog& terms) {
  if (terms.bags.empty()) return std::nullopt;
  const auto count = [&](const std::string& asset, amount units, amounts& sums) {
    const auto& kind = terms.terms_of(asset);
    const auto* bag = find(terms.index.bag_of, asset);
    if (bag != nullptr && kind.max == max_amount) add_capped(sums[*bag], units / kind.stack);
  };
  const auto may_overflow = [](const std::string& /*asset*/) { return false; };
  auto needed = most_counted({deal.draws}, terms, may_overflow, count);
  for (const auto& [asset, units] : deal.grants) count(asset, units, needed);
  // A bag that is over its slots can pay with its goods.
  for (const auto& [name, units] : price) {
    for (const auto& asset : terms.members_of(name)) {
      if (const auto* bag = find(terms.index.bag_of, asset)) needed.erase(*bag);
    }
  }
  for (const auto& [id, slots] : needed) {
    const auto& bag = terms.bags.at(id);
    const auto most = bag.slots + (bag.plus.empty() ? 0 : terms.terms_of(bag.plus).max);
    if (slots > most)
      return fmt::format("it needs {} slots in bag {}, which has at most {}", slots, in_quotes(id), most);
  }
  return std::nullopt;
}

/// Whether even an account that has nothing would be refused for what the deal could draw.
fault lack_of_room(const deal_terms& deal, const catalog& terms) {
  const auto room = [&](const std::string& asset) {
    const auto& kind = terms.terms_of(asset);
    return std::min(kind.max, kind.most_periods()) - amount_in(deal.grants, asset);
  };
  const auto excess = find_excess({deal.draws}, terms, room);
  if (!excess) return std::nullopt;
  return fmt::format(
      "it may draw {} {}, and an account has room for {}: raise that asset's max, or give it an overflow",
      excess->most, in_quotes(excess->asset), std::max<amount>(room(excess->asset), 0));
}

/// Whether one unit of the deal is past a ceiling by itself.
fault past_a_ceiling(const deal_terms& deal, const amounts& price, const catalog& terms) {
  if (!terms.index.has_ceilings) return std::nullopt;
  auto most = most_rolled({deal.draws}, terms);
  for (const auto& [asset, units] : deal.grants) add_capped(most[asset], units);
  for (auto [asset, units] : most) {
    const auto& kind = terms.terms_of(asset);
    if (!kind.ceiling) continue;
    units -= amount_in(price, asset);
    const auto bound = std::min(kind.ceiling->in_request, kind.ceiling->in_period.value_or(max_amount));
    if (std::min(units, kind.max) > bound)
      return fmt::format("may make {} {}, which is past its ceiling of {}", units, in_quotes(asset), bound);
  }
  return std::nullopt;
}

/// Whether it is still on sale when one of its prizes expires.
const std::string* prize_outlasted(const offer_terms& offer, const catalog& terms) {
  const auto* prize = terms.first_prize_to_expire(offer);
  const auto end = std::min(offer.ends.value_or(never), terms.end_of_goods(offer));
  return prize != nullptr && terms.terms_of(*prize).expires < end ? prize : nullptr;
}

/// One that has expired, of those that the deal asks for or gives.
const std::string* expired_asset(const deal_terms& deal, const amounts& price, const catalog& terms,
                                 timestamp now) {
  const auto has_expired = [&](const std::string& asset) { return terms.terms_of(asset).has_expired(now); };
  for (const auto* named : {&price, &deal.grants}) {
    for (const auto& [name, units] : *named) {
      if (std::ranges::all_of(terms.members_of(name), has_expired)) return &name;
    }
  }
  const auto* prize = terms.first_prize_to_expire(deal);
  return prize != nullptr && has_expired(*prize) ? prize : nullptr;
}

/// What an offer gives to a buyer who is at the cap of each asset that converts.
amounts past_the_caps(const offer_terms& offer, const catalog& terms) {
  amounts goods;
  for (const auto& [asset, units] : offer.grants) {
    const auto& kind = terms.terms_of(asset);
    const bool converts = offer.overflows && !kind.overflow_into.empty() && kind.max != max_amount;
    for (const auto& [becomes, rate] : converts ? kind.overflow_into : amounts{{asset, 1}})
      add_capped(goods[becomes], capped_product(rate, units));
  }
  return goods;
}

/// A copy of each offer whose goods can turn into others, as it is for a buyer who sees to that.
made_up_offers after_conversions(const offer_list& on_sale, const catalog& terms) {
  made_up_offers copies;
  for (const auto* each : on_sale) {
    const auto add = [&](amounts goods) {
      if (goods != each->second.grants) copies.emplace_back(*each).second.grants = std::move(goods);
    };
    if (terms.index.has_conversions) add(terms.as_converted(each->second.grants, never));
    if (each->second.overflows) add(past_the_caps(each->second, terms));
  }
  return copies;
}

void review_offers(const catalog& terms, timestamp now, catalog_review& found) {
  offer_list on_sale;
  for (const auto& each : terms.offers) {
    const auto& [id, offer] = each;
    if (!offer.available || (offer.ends && offer.ends <= now)) continue;
    if (const auto excess = past_a_ceiling(offer, offer.price, terms))
      found.warnings.push_back(fmt::format("offer {} {}", in_quotes(id), *excess));
    if (const auto lack = lack_of_room(offer, terms)) {
      found.faults.push_back(fmt::format("nobody can buy offer {}: {}", in_quotes(id), *lack));
    } else if (const auto* prize = prize_outlasted(offer, terms)) {
      found.faults.push_back(
          fmt::format("offer {} may draw {} after it has expired: give the offer an ends, no later than that",
                      in_quotes(id), in_quotes(*prize)));
    } else if (const auto* asset = expired_asset(offer, offer.price, terms, now)) {
      found.warnings.push_back(
          fmt::format("offer {} is off sale, since {} has expired", in_quotes(id), in_quotes(*asset)));
    } else if (const auto why = why_unbuyable(offer, terms)) {
      found.warnings.push_back(fmt::format("nobody can buy offer {}: {}", in_quotes(id), *why));
    } else {
      if (const auto slots = lack_of_slots(offer, offer.price, terms))
        found.warnings.push_back(fmt::format("nobody can buy offer {}: {}", in_quotes(id), *slots));
      on_sale.push_back(&each);
    }
  }
  const auto rounds = rounds_of_boxes(on_sale, terms);
  if (!rounds) return void(found.faults.emplace_back(too_many_to_check));
  for (const auto& each : *rounds) on_sale.push_back(&each);
  const auto profits = find_profits(on_sale, terms);
  std::ranges::copy(profits, std::back_inserter(found.faults));
  if (!profits.empty()) return;
  const auto waited_for = after_conversions(on_sale, terms);
  if (waited_for.empty()) return;
  for (const auto& each : waited_for) on_sale.push_back(&each);
  for (const auto& profit : find_profits(on_sale, terms))
    found.faults.push_back("with what an asset becomes, " + profit);
}

/// Whether its claims are receipts that can have a `payment`.
bool is_sold(const reward_terms& reward, const catalog& terms) {
  const auto is_paid = [&](const auto& goods) { return terms.is_paid(goods.first); };
  return !reward.list_price.empty() ||
         (reward.exclusive && std::ranges::count_if(reward.grants, is_paid) == 1);
}

void review_rewards(const catalog& terms, timestamp now, catalog_review& found) {
  for (const auto& [id, reward] : terms.rewards) {
    if (reward.ends && reward.ends <= now) continue;
    for (const auto& lack : {lack_of_room(reward, terms), lack_of_slots(reward, {}, terms)}) {
      if (lack) found.faults.push_back(fmt::format("nobody can claim reward {}: {}", in_quotes(id), *lack));
    }
    if (const auto excess = is_sold(reward, terms) ? std::nullopt : past_a_ceiling(reward, {}, terms)) {
      found.warnings.push_back(fmt::format(
          "reward {} {}{}", in_quotes(id), *excess,
          reward.exclusive ? ": if a store sells it, give it a list_price and send each payment" : ""));
    }
    if (const auto* asset = expired_asset(reward, {}, terms, now))
      found.warnings.push_back(fmt::format("reward {} gives {}, which has expired and is discarded",
                                           in_quotes(id), in_quotes(*asset)));
  }
}

}  // namespace

void keep_a_few(std::vector<std::string>& lines) {
  if (lines.size() <= max_faults_named) return;
  const auto unnamed = lines.size() - max_faults_named;
  lines.resize(max_faults_named);
  lines.push_back(fmt::format("and {} more", unnamed));
}

catalog_review review(const catalog& terms, timestamp now) {
  catalog_review found;
  for (const auto& [id, asset] : terms.assets) {
    if (!asset.overflow_into.empty() && asset.max == max_amount && !asset.extends)
      found.warnings.push_back(
          fmt::format("asset {} has no max, so it never becomes its overflow", in_quotes(id)));
    if (asset.stack != 1 && !terms.index.bag_of.contains(id))
      found.warnings.push_back(
          fmt::format("asset {} is in no bag, so its stack does nothing", in_quotes(id)));
  }
  review_offers(terms, now, found);
  review_rewards(terms, now, found);
  keep_a_few(found.faults);
  keep_a_few(found.warnings);
  return found;
}

}  // namespace bursar::economy
