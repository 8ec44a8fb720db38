#include "economy/catalog/warnings.hpp"

#include <algorithm>
#include <set>

#include <absl/numeric/int128.h>
#include <fmt/format.h>

namespace bursar::economy {
namespace {

using offer = decltype(catalog::offers)::value_type;
using offer_list = std::vector<const offer*>;
using wide = absl::int128;

constexpr std::size_t max_named = 20;
constexpr std::size_t max_pairs = 1'000'000;

class offer_review {
 public:
  explicit offer_review(const catalog& terms) : catalog_(terms) {}

  std::vector<std::string> run() && {
    for (const auto& [id, terms] : catalog_.assets) {
      if (!terms.overflow_into.empty() && terms.max == max_amount && !terms.extends)
        warn(fmt::format("asset {} has no max, so it never becomes its overflow", quoted(id)));
    }
    offer_list unlimited;
    for (const auto& each : catalog_.offers) {
      const auto& [id, terms] = each;
      if (!terms.available) continue;
      if (const auto obstacle = obstacle_to(terms)) {
        warn(fmt::format("nobody can buy offer {}: {}", quoted(id), *obstacle));
        continue;
      }
      check_prizes(id, terms);
      for (const auto& asset : payable_with(terms.price)) money_.insert(asset);
      if (!terms.limit && !terms.stock && !bars_itself(terms)) unlimited.push_back(&each);
    }
    std::erase_if(unlimited, [&](const offer* each) { return check_alone(*each); });
    check_pairs(unlimited);
    if (unnamed_ != 0) warnings_.push_back(fmt::format("and {} more like these", unnamed_));
    return std::move(warnings_);
  }

 private:
  void warn(std::string text) {
    if (warnings_.size() == max_named) {
      ++unnamed_;
    } else {
      warnings_.push_back(std::move(text));
    }
  }

  /// Of the assets that a table may give, the one that expires first, or null.
  const std::string* first_to_expire(const std::string& table) {
    if (const auto* known = find(expiring_, table)) return *known;
    const std::string* first = nullptr;
    const auto note = [&](const std::string* asset) {
      const auto expires = asset != nullptr ? catalog_.terms_of(*asset).expires : std::nullopt;
      if (expires && (first == nullptr || expires < catalog_.terms_of(*first).expires)) first = asset;
    };
    for (const auto& [name, entry] : catalog_.tables.at(table).entries) {
      for (const auto& [asset, range] : entry.grants) note(&asset);
      if (!entry.table.empty()) note(first_to_expire(entry.table));
    }
    return expiring_[table] = first;
  }

  void check_prizes(const std::string& id, const offer_terms& terms) {
    for (const auto& [table, times] : terms.draws) {
      const auto* asset = first_to_expire(table);
      if (asset == nullptr || (terms.ends && terms.ends <= catalog_.terms_of(*asset).expires)) continue;
      return warn(
          fmt::format("offer {} may draw {} after it has expired, and the player then gets nothing: "
                      "give the offer an ends",
                      quoted(id), quoted(*asset)));
    }
  }

  /// Whether what it grants soon bars its buyer.
  static bool bars_itself(const offer_terms& terms) {
    return std::ranges::any_of(terms.unless,
                               [&](const auto& bar) { return terms.grants.contains(bar.first); });
  }

  [[nodiscard]] std::set<std::string> payable_with(const amounts& price) const {
    std::set<std::string> assets;
    for (const auto& [name, units] : price) {
      for (auto& asset : catalog_.members_of(name)) assets.insert(std::move(asset));
    }
    return assets;
  }

  [[nodiscard]] fault obstacle_to(const offer_terms& terms) const {
    if (terms.stock == 0) return "its stock is 0";
    for (const auto& [name, units] : terms.required) {
      if (const auto* bar = find(terms.unless, name); bar != nullptr && *bar <= units)
        return fmt::format("it requires {} {}, and unless bars {}", units, quoted(name), *bar);
    }
    for (auto [name, units] : terms.price) {
      amount most_held = 0;
      for (const auto& asset : catalog_.members_of(name)) {
        most_held += catalog_.assets.at(asset).max;
        if (asset != name && terms.price.contains(asset)) units += terms.price.at(asset);
      }
      if (units > most_held) {
        return fmt::format("it costs {} {}, and an account can hold {}", units, quoted(name), most_held);
      }
    }
    for (const auto& [asset, units] : terms.grants) {
      if (const auto max = catalog_.assets.at(asset).max; units > max) {
        return fmt::format("it grants {} {}, and an account can hold {}", units, quoted(asset), max);
      }
    }
    return std::nullopt;
  }

  /// What one purchase changes. A pool is paid with an asset that this offer or `partner` grants, if any is.
  [[nodiscard]] amounts net_of(const offer_terms& terms, const offer_terms& partner) const {
    auto net = terms.grants;
    for (const auto& [name, units] : terms.price) {
      const auto members = catalog_.members_of(name);
      const auto granted = std::ranges::find_if(members, [&](const std::string& asset) {
        return terms.grants.contains(asset) || partner.grants.contains(asset);
      });
      net[granted != members.end() ? *granted : name] -= units;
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

  /// Whether it makes money.
  bool check_alone(const offer& only) {
    const auto* made = profit(net_of(only.second, only.second), 1, {}, 0);
    if (made != nullptr) {
      warn(fmt::format("offer {} makes {} without end: give it a limit, or a higher price",
                       quoted(only.first), quoted(*made)));
    }
    return made != nullptr;
  }

  static bool ends_before(const offer_terms& earlier, const offer_terms& later) {
    return earlier.ends && later.starts && *earlier.ends <= *later.starts;
  }

  void check_pair(const offer& one, const offer& other) {
    if (ends_before(one.second, other.second) || ends_before(other.second, one.second)) return;
    const auto first = net_of(one.second, other.second);
    const auto second = net_of(other.second, one.second);
    // If any mix makes money, so does one in which an asset that passes between the two comes out even.
    const std::string* made = nullptr;
    amount fewest = std::numeric_limits<amount>::max();
    for (const auto& [asset, change] : first) {
      const auto* back = find(second, asset);
      if (back == nullptr || change == 0 || *back == 0 || (change > 0) == (*back > 0)) continue;
      // The goods pass in smaller numbers than their price, so with them even, it is the money that is named.
      const auto* gained = profit(first, std::abs(*back), second, std::abs(change));
      if (gained == nullptr || std::abs(change) >= fewest) continue;
      made = gained;
      fewest = std::abs(change);
    }
    if (made == nullptr) return;
    warn(fmt::format("offers {} and {} together make {} without end: give one a limit, or change a price",
                     quoted(one.first), quoted(other.first), quoted(*made)));
  }

  /// Each of two such offers takes what the other grants. A table of goods has thousands that grant gold and
  /// thousands that take it, so an offer's partners are looked for on whichever side has fewer.
  void check_pairs(const offer_list& unlimited) {
    std::map<std::string, offer_list> granters;
    std::map<std::string, offer_list> takers;
    for (const auto* each : unlimited) {
      for (const auto& [asset, units] : each->second.grants) granters[asset].push_back(each);
      for (const auto& asset : payable_with(each->second.price)) takers[asset].push_back(each);
    }
    std::size_t pairs = 0;
    for (const auto* each : unlimited) {
      std::vector<const offer_list*> before;
      std::vector<const offer_list*> after;
      for (const auto& asset : payable_with(each->second.price)) before.push_back(&granters[asset]);
      for (const auto& [asset, units] : each->second.grants) after.push_back(&takers[asset]);
      std::map<std::string_view, const offer*> partners;
      for (const auto* candidates : count_of(before) < count_of(after) ? before : after) {
        if ((pairs += candidates->size()) > max_pairs) {
          warnings_.emplace_back("too many offers feed each other to check every pair for making money");
          return;
        }
        for (const auto* partner : *candidates) partners.emplace(partner->first, partner);
      }
      for (auto later = partners.upper_bound(each->first); later != partners.end(); ++later) {
        check_pair(*each, *later->second);
      }
    }
  }

  static std::size_t count_of(const std::vector<const offer_list*>& lists) {
    std::size_t count = 0;
    for (const auto* list : lists) count += list->size();
    return count;
  }

  const catalog& catalog_;
  std::set<std::string, std::less<>> money_;
  std::map<std::string, const std::string*> expiring_;
  std::vector<std::string> warnings_;
  std::size_t unnamed_ = 0;
};

}  // namespace

std::vector<std::string> warnings_about(const catalog& terms) {
  return offer_review{terms}.run();
}

}  // namespace bursar::economy
