#include "economy/checksum.hpp"
#include "economy/rules/counts.hpp"
#include "economy/rules/deals.hpp"
#include "economy/rules/time.hpp"

namespace bursar::economy {
namespace {

using listed_offer = decltype(catalog::offers)::value_type;

/// A page ends after it has left out so many.
constexpr std::size_t max_passed_over = 4096;

/// A cursor is the place of a page's last offer, and a checksum of its id, which finds it in a new catalog.
constexpr std::int64_t checksums = std::int64_t{1} << 32U;

std::int64_t cursor_at(std::size_t place, const catalog& terms) {
  return static_cast<std::int64_t>(place + 1) * checksums + checksum_of(terms.offers.nth(place)->first);
}

/// Empty if that offer has left the catalog.
std::optional<std::size_t> place_after(std::int64_t cursor, const catalog& terms) {
  const auto next = static_cast<std::size_t>(cursor / checksums);
  if (next >= 1 && next <= terms.offers.size() && cursor_at(next - 1, terms) == cursor) return next;
  const auto moved = std::ranges::find(terms.offers, cursor % checksums,
                                       [](const listed_offer& each) { return checksum_of(each.first); });
  if (moved == terms.offers.end()) return std::nullopt;
  return terms.offers.index_of(moved) + 1;
}

bool is_shown(const auto& deal, const shop& op, const situation& s) {
  return is_on_sale(deal, s) && (op.locked || !check_eligible(deal, 1, s));
}

void add_asset_names(const amounts& goods, const situation& s, result& reply) {
  for (const auto& [asset, units] : goods) {
    if (const auto& name = s.catalog.terms_of(asset).notes.name; !name.empty())
      reply.asset_names.try_emplace(asset, name);
  }
}

/// Fills in what offers and rewards share.
void label(auto& shown, const auto& deal, const shop& op, const situation& s, result& reply) {
  shown.name = deal.notes.name;
  shown.refills = deal.refills;
  shown.locked = op.locked && check_eligible(deal, 1, s);
  if (shown.locked) std::tie(shown.required, shown.unless) = std::tie(deal.required, deal.unless);
  for (const auto* goods : {&shown.grants, &shown.required, &shown.unless}) add_asset_names(*goods, s, reply);
}

struct offer_page {
  std::vector<const listed_offer*> offers{};
  std::optional<std::int64_t> next{};
};

offer_page pick_offers(const shop& op, std::size_t first, const situation& s) {
  const auto* tagged = find(s.catalog.index.tagged, op.tag);
  if (!op.tag.empty() && tagged == nullptr) return {};
  const auto place_of = [&](std::size_t number) { return tagged != nullptr ? (*tagged)[number] : number; };
  if (tagged != nullptr)
    first = static_cast<std::size_t>(std::ranges::lower_bound(*tagged, first) - tagged->begin());
  const auto end = tagged != nullptr ? tagged->size() : s.catalog.offers.size();
  offer_page page;
  for (auto number = first; number < end; ++number) {
    const auto& offer = *s.catalog.offers.nth(place_of(number));
    const bool shown = is_shown(offer.second, op, s);
    const auto passed_over = number - first - page.offers.size();
    if (op.limit && (shown ? std::ssize(page.offers) == *op.limit : passed_over == max_passed_over)) {
      page.next = cursor_at(place_of(number - 1), s.catalog);
      break;
    }
    if (shown) page.offers.push_back(&offer);
  }
  return page;
}

bool knows_stock(const shop& op, const offer_page& page, const situation& s) {
  if (op == shop{.locked = op.locked} && !s.catalog.index.has_refilling_stock)
    return s.books.knows_all_stock();
  for (const auto* each : page.offers) {
    const auto& [id, offer] = *each;
    if (offer.stock) s.books.units_sold(current_stock(id, offer, s).key);
  }
  return !s.books.has_untested_guess();
}

shop_offer show(const std::string& id, const offer_terms& offer, const situation& s) {
  shop_offer shown{.price = offer.price,
                   .grants = offer.grants,
                   .tags = offer.notes.tags,
                   .data = offer.notes.data,
                   .draws = offer.draws};
  if (offer.limit) {
    const auto so_far = use_of_limit(id, *offer.limit, s);
    shown.limit_left = left_of(offer.limit->count, so_far.bought);
    shown.resets_at = so_far.resets_at;
  }
  if (offer.stock) {
    const auto count = current_stock(id, offer, s);
    shown.stock_left = left_of(*offer.stock, s.books.units_sold(count.key));
    if (!shown.resets_at) shown.resets_at = count.ends;
  }
  return shown;
}

void show_period(const std::string& id, cycle every, const situation& s, shop_reward& shown) {
  const auto* last = find_last_claim(s.owner(), id, s.catalog).mark;
  shown.claimed = last != nullptr && !s.catalog.calendar.has_ended(every, last->at, s.now);
  // A duration starts with the claim, and a period goes by the calendar.
  if (shown.claimed || std::holds_alternative<period>(every))
    shown.resets_at = s.catalog.calendar.end_of(every, shown.claimed ? last->at : s.now);
}

void add_rewards(const shop& op, const situation& s, result& reply) {
  for (const auto& id : s.catalog.index.rewards_in_shop) {
    const auto& terms = s.catalog.rewards.at(id);
    if ((!op.tag.empty() && std::ranges::count(terms.notes.tags, op.tag) == 0) || !is_shown(terms, op, s))
      continue;
    auto grants = terms.grants;
    std::erase_if(grants,
                  [&](const auto& each) { return s.catalog.terms_of(each.first).has_expired(s.now); });
    if (grants.empty() && terms.draws.empty() && terms.refills.empty() && !terms.grants.empty()) continue;
    shop_reward shown{std::move(grants), false,           {}, terms.notes.tags, terms.notes.data,
                      terms.draws,       terms.list_price};
    if (terms.every) show_period(id, *terms.every, s, shown);
    label(shown, terms, op, s, reply);
    reply.rewards.emplace(id, std::move(shown));
  }
}

}  // namespace

outcome rule(const shop& op, const situation& s) {
  const auto first = op.after ? place_after(*op.after, s.catalog) : 0;
  if (!first) {
    return bad_request(s, "after names no offer of the current catalog: start again from the first page");
  }
  let_time_pass(s.request.account, s);
  const auto page = pick_offers(op, *first, s);
  auto reply = reply_to(s.request);
  // The result may take megabytes, so it isn't made on a guess.
  if (!knows_stock(op, page, s)) return reply;
  reply.catalog_version = s.catalog.version;
  reply.next = page.next;
  for (const auto* each : page.offers) {
    const auto& [id, offer] = *each;
    label(reply.offers.emplace_hint(reply.offers.end(), id, show(id, offer, s))->second, offer, op, s, reply);
    add_asset_names(offer.price, s, reply);
  }
  if (!op.after) add_rewards(op, s, reply);
  return reply;
}

}  // namespace bursar::economy
