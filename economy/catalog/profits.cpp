#include "economy/catalog/profits.hpp"

#include <algorithm>

#include <absl/numeric/int128.h>
#include <fmt/format.h>

#include "economy/catalog/box_rounds.hpp"
#include "economy/draws/prizes.hpp"

namespace bursar::economy {
namespace {

using wide = absl::int128;

constexpr std::size_t max_pairs = 1'000'000;

/// An offer, and all that one purchase gives for certain.
struct exchange {
  offer_list::value_type offer;
  amounts gives;

  [[nodiscard]] const offer_terms& terms() const { return offer->second; }
};

using exchange_list = std::vector<const exchange*>;

bool ends_before(const offer_terms& earlier, const offer_terms& later) {
  return earlier.ends && later.starts && *earlier.ends <= *later.starts;
}

std::size_t count_in(const std::vector<const exchange_list*>& lists) {
  std::size_t count = 0;
  for (const auto* list : lists) count += list->size();
  return count;
}

class profit_search {
 public:
  profit_search(const offer_list& on_sale, const catalog& terms) : catalog_(terms) {
    for (const auto* each : on_sale) money_.merge(payable_with(each->second.price));
    for (const auto* each : on_sale) {
      if (is_endless(each->second) && !each->second.profitable)
        endless_.push_back({each, certain_goods(each->second)});
    }
  }

  std::vector<std::string> run() && {
    for (const auto& each : endless_) {
      if (const auto* made = profit(net_of(each, each), 1, {}, 0)) name({{each.offer}, *made});
    }
    std::erase_if(endless_, [this](const exchange& each) { return named_.contains(each.offer); });
    if (!check_pairs() || !check_circles()) found_.emplace_back(too_many_to_check);
    return std::move(found_);
  }

 private:
  /// Whether nothing bounds how often an account buys it. What it grants may soon bar its buyer, unless the
  /// buyer can pay with that or pass it on.
  [[nodiscard]] bool is_endless(const offer_terms& terms) const {
    const auto bars_for_good = [&](const auto& bar) {
      const auto& asset = bar.first;
      return terms.grants.contains(asset) && !money_.contains(asset) && !catalog_.terms_of(asset).tradable;
    };
    return !terms.is_limited() && std::ranges::none_of(terms.unless, bars_for_good) &&
           !draws_from_a_box(terms, catalog_);
  }

  void name(const profitable_circle& circle) {
    constexpr std::size_t max_shown = 12;
    std::vector<std::string> ids;
    for (const auto* each : circle.offers) {
      named_.insert(each);
      if (ids.size() < max_shown) ids.push_back(in_quotes(each->first));
    }
    if (circle.offers.size() > max_shown)
      ids.push_back(fmt::format("{} more", circle.offers.size() - max_shown));
    const auto last = std::move(ids.back());
    ids.pop_back();
    found_.push_back(
        ids.empty()
            ? fmt::format(
                  "offer {} makes {} without end: give it a limit, a higher price, or profitable = true",
                  last, in_quotes(circle.money))
            : fmt::format("offers {} and {} together make {} without end: change a price, or give one a "
                          "limit or profitable = true",
                          fmt::join(ids, ", "), last, in_quotes(circle.money)));
  }

  amounts certain_goods(const offer_terms& terms) {
    auto goods = terms.grants;
    for (const auto& [table, times] : terms.draws) {
      const auto [least, is_new] = least_prizes_.try_emplace(table);
      if (is_new) least->second = least_drawn(table, catalog_);
      for (const auto& [asset, units] : least->second) add_capped(goods[asset], capped_product(units, times));
    }
    return goods;
  }

  [[nodiscard]] asset_set payable_with(const amounts& price) const {
    asset_set assets;
    for (const auto& [name, units] : price) {
      for (auto& asset : catalog_.members_of(name)) assets.insert(std::move(asset));
    }
    return assets;
  }

  /// What one purchase changes. A pool is paid with an asset that this offer or `partner` gives, if any is.
  [[nodiscard]] amounts net_of(const exchange& own, const exchange& partner) const {
    auto net = own.gives;
    for (const auto& [name, units] : own.terms().price) {
      const auto members = catalog_.members_of(name);
      const auto given = std::ranges::find_if(members, [&](const std::string& asset) {
        return own.gives.contains(asset) || partner.gives.contains(asset);
      });
      net[given != members.end() ? *given : name] -= units;
    }
    return net;
  }

  /// Money that so many purchases of each leave, if they leave less of nothing.
  [[nodiscard]] const std::string* profit(const amounts& first, amount first_times, const amounts& second,
                                          amount second_times) const {
    std::map<std::string_view, wide> total;
    for (const auto& [asset, change] : first) total[asset] += wide{change} * first_times;
    for (const auto& [asset, change] : second) total[asset] += wide{change} * second_times;
    const std::string* made = nullptr;
    for (const auto& [asset, change] : total) {
      if (change < 0) return nullptr;
      if (const auto money = money_.find(asset); change > 0 && money != money_.end()) made = &*money;
    }
    return made;
  }

  void check_pair(const exchange& one, const exchange& other) {
    if (ends_before(one.terms(), other.terms()) || ends_before(other.terms(), one.terms())) return;
    const auto first = net_of(one, other);
    const auto second = net_of(other, one);
    // If any mix makes money, so does one in which an asset that passes between the two comes out even.
    const std::string* made = nullptr;
    amount fewest = std::numeric_limits<amount>::max();
    for (const auto& [asset, change] : first) {
      const auto back = amount_in(second, asset);
      if (change == 0 || back == 0 || (change > 0) == (back > 0)) continue;
      // The goods pass in smaller numbers than their price, so with them even, it is the money that is named.
      const auto* gained = profit(first, std::abs(back), second, std::abs(change));
      if (gained == nullptr || std::abs(change) >= fewest) continue;
      made = gained;
      fewest = std::abs(change);
    }
    if (made != nullptr) name({{one.offer, other.offer}, *made});
  }

  /// Each of two such offers takes what the other gives. A table of goods has thousands that give gold and
  /// thousands that take it, so an offer's partners are looked for on whichever side has fewer.
  bool check_pairs() {
    std::map<std::string, exchange_list> givers;
    std::map<std::string, exchange_list> takers;
    for (const auto& each : endless_) {
      for (const auto& [asset, units] : each.gives) givers[asset].push_back(&each);
      for (const auto& asset : payable_with(each.terms().price)) takers[asset].push_back(&each);
    }
    std::size_t pairs = 0;
    for (const auto& each : endless_) {
      std::vector<const exchange_list*> before;
      std::vector<const exchange_list*> after;
      for (const auto& asset : payable_with(each.terms().price)) before.push_back(&givers[asset]);
      for (const auto& [asset, units] : each.gives) after.push_back(&takers[asset]);
      std::set<const exchange*> partners;
      for (const auto* candidates : count_in(before) < count_in(after) ? before : after) {
        if ((pairs += candidates->size()) > max_pairs) return false;
        partners.insert(candidates->begin(), candidates->end());
      }
      for (auto later = partners.upper_bound(&each); later != partners.end(); ++later)
        check_pair(each, **later);
    }
    return true;
  }

  bool check_circles() {
    offer_list rest;
    for (const auto& each : endless_) {
      if (each.terms().price.size() <= 1 && !named_.contains(each.offer)) rest.push_back(each.offer);
    }
    return find_circles(rest, catalog_, money_, [this](const profitable_circle& circle) { name(circle); });
  }

  const catalog& catalog_;
  asset_set money_;
  std::map<std::string, amounts> least_prizes_;
  /// In the order of their ids.
  std::vector<exchange> endless_;
  std::set<offer_list::value_type> named_;
  std::vector<std::string> found_;
};

}  // namespace

std::vector<std::string> find_profits(const offer_list& on_sale, const catalog& terms) {
  return profit_search{on_sale, terms}.run();
}

}  // namespace bursar::economy
