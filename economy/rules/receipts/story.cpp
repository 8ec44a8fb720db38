#include "economy/rules/receipts/story.hpp"

#include "economy/rules/items.hpp"
#include "economy/rules/moves/homes.hpp"
#include "economy/rules/receipts/parts.hpp"

namespace bursar::economy {
namespace {

receipt standing_of(const receipt_parts& bought) {
  receipt sum{.payment = bought.price, .quantity = bought.quantity};
  for (const auto& part : bought.parts) {
    sum.money_refunded += part.undone.money - (part.is_regrant ? part.paid() : 0);
    for (const auto& [asset, moved] : part.moved) {
      const auto given = moved.given.units;
      if (!part.is_regrant) add_capped(sum.goods[asset], given);
      sum.goods_refunded[asset] +=
          (part.earlier.plan.empty() ? part.undone.units_of(asset) : given) - (part.is_regrant ? given : 0);
    }
  }
  sum.money_refunded = std::clamp<amount>(sum.money_refunded, 0, max_amount);
  for (auto& [asset, units] : sum.goods_refunded) units = std::clamp<amount>(units, 0, max_amount);
  sum.goods_refunded = without_zeros(std::move(sum.goods_refunded));
  return sum;
}

/// Newest first, each once.
std::vector<const entry*> trail_of(const source_state& source, const receipt_parts& bought) {
  std::vector<const entry*> all;
  std::set<std::string_view> known;
  const auto add = [&](const entry* each) {
    if (known.insert(each->transaction).second) all.push_back(each);
  };
  for (const auto* link : source.links) {
    // The steps of a cart's chargeback say more, and a notice that moved nothing says little.
    if (link->kind() != entry_kind::batch || link->account == notices_account) add(link);
  }
  for (const auto& part : bought.parts) {
    if (part.is_regrant) add(&part.original);
    std::ranges::for_each(part.earlier.links, add);
  }
  std::ranges::stable_sort(all, {}, &entry::time);
  std::ranges::reverse(all);
  return all;
}

}  // namespace

void add_story(const std::string& name, result& reply, const situation& s) {
  const auto source = find_source(name, s);
  if (source.links.empty()) return;
  receipt_parts bought{.quantity = 0};
  if (source.last_claim != nullptr) {
    auto found = find_parts(source, s.now, s);
    if (auto* failure = std::get_if<result>(&found)) {
      reply = std::move(*failure);
      return;
    }
    bought = std::get<receipt_parts>(std::move(found));
  }
  reply.receipt.emplace(standing_of(bought)).notice = source.last_notice;
  if (const auto* claim = source.paid_claim()) reply.owner = home_of(claim->account, s).id();
  page_room room;
  for (const auto* each : trail_of(source, bought)) {
    if (room.is_full()) break;
    room.add(*each);
    reply.trail.emplace_back(to_transaction(*each)).result.refunded_by = refunds_of(*each, s);
  }
}

}  // namespace bursar::economy
