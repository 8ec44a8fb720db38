// Assets and tables are the nodes of a graph, and each way to trade one in is a rule. Pick one node, the
// root, and work out how many of it each other node can be turned into for certain: by the best offer for an
// asset, and by the worst entry for a table. An offer that takes one root and gives more than one makes
// money. Every circle lies within a strongly connected part of the graph, and either passes through the root
// or lies in what is left of that part without it.
#include <numeric>

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/strong_components.hpp>

#include "economy/catalog/profits.hpp"

namespace bursar::economy {
namespace {

using node_id = std::size_t;
using node_list = std::vector<node_id>;

constexpr std::size_t max_search_steps = 200'000'000;
/// Far past the rounding of doubles, and far below `by_product`.
constexpr double rounding = 1e-12;
/// What other money adds to a trade's worth. It only tips a circle that comes out even.
constexpr double by_product = 1e-9;

/// What one unit of a node becomes.
struct conversion {
  std::vector<std::pair<node_id, double>> yields{};
  /// Null unless it is an offer's.
  offer_list::value_type offer = nullptr;
};

struct node {
  /// Empty unless it is an asset.
  std::string asset{};
  bool is_money = false;
  /// Chance picks among its conversions, and not the player.
  bool is_table = false;
  std::vector<conversion> conversions{};

  // Of the current search.
  std::size_t part = 0;
  double worth = 0;
  const conversion* best = nullptr;
};

struct too_long {};

class circle_search {
 public:
  circle_search(const offer_list& offers, const catalog& terms, const asset_set& money)
      : catalog_(terms), money_(money) {
    for (const auto* each : offers) add_offer(each);
  }

  void run(const std::function<void(const profitable_circle&)>& tell) {
    for (const auto& gift : gifts_) {
      if (const auto* made = money_in(gift.yields)) tell({{gift.offer}, *made});
    }
    node_list all(nodes_.size());
    std::iota(all.begin(), all.end(), 0);
    for (const auto& part : circular_parts(all)) {
      // Most parts make no money even with all their offers on sale at once.
      moment_.reset();
      named_.clear();
      if (search(part).empty()) continue;
      named_.clear();
      for (const auto start : starts_in(part)) {
        moment_ = start;
        std::ranges::for_each(search(part), tell);
      }
      moment_.reset();
    }
  }

 private:
  /// Makes the node if it is new, and then has `fill` give its conversions.
  node_id node_for(std::map<std::string, node_id>& known, const std::string& name, const auto& fill) {
    const auto [place, is_new] = known.try_emplace(name, nodes_.size());
    if (!is_new) return place->second;
    nodes_.emplace_back();
    auto made = fill();
    nodes_[place->second] = std::move(made);
    return place->second;
  }

  node_id asset_node(const std::string& asset) {
    return node_for(assets_, asset, [&] { return node{.asset = asset, .is_money = money_.contains(asset)}; });
  }

  void add_yields(const amounts& goods, conversion& to) {
    for (const auto& [asset, units] : goods) to.yields.emplace_back(asset_node(asset), units);
  }

  /// A player who stays at an asset's cap draws what it converts into.
  node_id prize_node(const std::string& asset) {
    const auto& terms = catalog_.terms_of(asset);
    if (terms.overflow_into.empty() || terms.max == max_amount) return asset_node(asset);
    return node_for(prizes_, asset, [&] {
      node made;
      add_yields({{asset, 1}}, made.conversions.emplace_back());
      add_yields(terms.overflow_into, made.conversions.emplace_back());
      return made;
    });
  }

  node_id table_node(const std::string& table) {
    return node_for(tables_, table, [&] {
      node made{.is_table = true};
      for (const auto& [name, entry] : catalog_.tables.at(table).entries) {
        auto& yields = made.conversions.emplace_back().yields;
        for (const auto& [asset, range] : entry.grants) {
          if (range.low != 0) yields.emplace_back(prize_node(asset), range.low);
        }
        if (!entry.table.empty()) yields.emplace_back(table_node(entry.table), 1);
      }
      return made;
    });
  }

  void add_offer(offer_list::value_type offer) {
    const auto& terms = offer->second;
    conversion made{.offer = offer};
    add_yields(terms.grants, made);
    for (const auto& [table, times] : terms.draws) made.yields.emplace_back(table_node(table), times);
    if (terms.price.empty()) return gifts_.push_back(std::move(made));
    const auto& [name, price] = *terms.price.begin();
    for (auto& [to, units] : made.yields) units /= static_cast<double>(price);
    for (const auto& asset : catalog_.members_of(name)) {
      const auto from = asset_node(asset);
      nodes_[from].conversions.push_back(made);
    }
  }

  /// Some money that these give whatever is drawn, or null.
  const std::string* money_in(const decltype(conversion::yields)& yields) {
    for (const auto& [to, units] : yields) {
      if (const auto* made = money_in(to)) return made;
    }
    return nullptr;
  }

  const std::string* money_in(node_id id) {
    const auto& from = nodes_[id];
    if (!from.asset.empty()) return from.is_money ? &from.asset : nullptr;
    const auto [known, is_new] = certain_money_.try_emplace(id);
    if (!is_new) return known->second;
    for (const auto& each : from.conversions) {
      known->second = money_in(each.yields);
      if ((known->second == nullptr) == from.is_table) break;
    }
    return known->second;
  }

  [[nodiscard]] std::set<timestamp> starts_in(const node_list& part) const {
    std::set<timestamp> starts;
    for (const auto id : part) {
      for (const auto& each : nodes_[id].conversions) {
        if (each.offer != nullptr) starts.insert(each.offer->second.starts.value_or(timestamp::min()));
      }
    }
    return starts;
  }

  /// It also counts the work.
  bool is_open(const conversion& way) {
    if ((steps_ += 1 + way.yields.size()) > max_search_steps) throw too_long{};
    return way.offer == nullptr ||
           (!named_.contains(way.offer) && (!moment_ || way.offer->second.is_open(*moment_)));
  }

  /// Numbers the nodes as one part, apart from all others.
  std::size_t set_apart(const node_list& part) {
    ++parts_;
    for (const auto id : part) nodes_[id].part = parts_;
    return parts_;
  }

  /// The strongly connected parts that have a circle.
  std::vector<node_list> circular_parts(const node_list& among) {
    // Building a graph takes about as long as this many steps for each node.
    constexpr std::size_t steps_of_a_node = 32;
    steps_ += steps_of_a_node * among.size();
    const auto inside = set_apart(among);
    const auto place_of = [&](node_id id) {
      return static_cast<std::size_t>(std::ranges::lower_bound(among, id) - among.begin());
    };
    boost::adjacency_list<> graph{among.size()};
    for (const auto from : among) {
      for (const auto& way : nodes_[from].conversions) {
        if (!is_open(way)) continue;
        for (const auto& [to, units] : way.yields) {
          if (nodes_[to].part == inside) add_edge(place_of(from), place_of(to), graph);
        }
      }
    }
    std::vector<std::size_t> numbers(among.size());
    std::vector<node_list> parts(boost::strong_components(graph, numbers.data()));
    for (std::size_t place = 0; place < among.size(); ++place) parts[numbers[place]].push_back(among[place]);
    std::erase_if(parts, [&](const node_list& part) {
      return part.size() == 1 && !edge(place_of(part.front()), place_of(part.front()), graph).second;
    });
    return parts;
  }

  std::vector<profitable_circle> search(const node_list& whole) {
    std::vector<std::pair<node_list, node_id>> rooted;
    for (auto left = circular_parts(whole); !left.empty();) {
      auto part = std::move(left.back());
      left.pop_back();
      // Most circles pass through a currency, so little is left without it.
      const auto root = std::ranges::max(part, {}, [this](node_id id) {
        return nodes_[id].asset.empty() ? 0 : nodes_[id].conversions.size();
      });
      rooted.emplace_back(part, root);
      std::erase(part, root);
      std::ranges::move(circular_parts(part), std::back_inserter(left));
    }
    // The inner parts first, or their profits would be laid to the offers that only lead to them.
    std::ranges::reverse(rooted);
    std::vector<profitable_circle> found;
    for (const auto& [part, root] : rooted) {
      if (auto circle = circle_through(root, part)) found.push_back(std::move(*circle));
    }
    return found;
  }

  double worth_of(const conversion& way, std::size_t part) {
    double sum = 0;
    double bonus = 1;
    for (const auto& [to, units] : way.yields) {
      if (nodes_[to].part == part) sum += units * nodes_[to].worth;
      if (is_by_product(to, part)) bonus = 1 + by_product;
    }
    return sum * bonus;
  }

  bool is_by_product(node_id id, std::size_t part) {
    return (nodes_[id].part != part || nodes_[id].worth == 0) && money_in(id) != nullptr;
  }

  /// Sets its `best`, and returns what that is worth.
  double choose(node& from) {
    std::optional<double> chosen;
    for (const auto& way : from.conversions) {
      if (!is_open(way)) continue;
      const auto worth = worth_of(way, from.part);
      if (chosen && (from.is_table ? worth >= *chosen : worth <= *chosen)) continue;
      chosen = worth;
      from.best = &way;
    }
    return chosen.value_or(0);
  }

  std::optional<profitable_circle> circle_through(node_id root, node_list part) {
    // Enough for the longest way to the root, and for what comes back in part to add up.
    const auto max_rounds = part.size() + 64;
    set_apart(part);
    for (const auto id : part) nodes_[id].worth = id == root ? 1 : 0;
    std::erase(part, root);
    bool has_risen = true;
    for (std::size_t round = 0; has_risen && round < max_rounds; ++round) {
      has_risen = false;
      for (const auto id : part) {
        const auto worth = choose(nodes_[id]);
        has_risen = has_risen || worth > nodes_[id].worth * (1 + rounding);
        nodes_[id].worth = std::max(nodes_[id].worth, worth);
      }
      // So that a chain is worked out quickly whichever way its nodes are numbered.
      std::ranges::reverse(part);
    }
    const auto worth = choose(nodes_[root]);
    if (worth <= 1 + by_product / 2) return std::nullopt;
    return follow_best(root, worth < 1 + 100 * by_product);
  }

  /// Those offers count as closed from now on.
  profitable_circle follow_best(node_id root, bool comes_out_even) {
    profitable_circle circle{{}, nodes_[root].asset};
    const auto part = nodes_[root].part;
    std::set<node_id> seen{root};
    for (node_list path{root}; !path.empty();) {
      const auto& way = *nodes_[path.back()].best;
      path.pop_back();
      if (way.offer != nullptr && named_.insert(way.offer).second) circle.offers.push_back(way.offer);
      for (const auto& [to, units] : way.yields) {
        if (comes_out_even && is_by_product(to, part)) circle.money = *money_in(to);
        if (nodes_[to].part == part && nodes_[to].worth > 0 && seen.insert(to).second) path.push_back(to);
      }
    }
    return circle;
  }

  const catalog& catalog_;
  const asset_set& money_;
  std::vector<node> nodes_;
  std::map<std::string, node_id> assets_;
  std::map<std::string, node_id> prizes_;
  std::map<std::string, node_id> tables_;
  std::map<node_id, const std::string*> certain_money_;
  /// Of the offers that cost nothing.
  std::vector<conversion> gifts_;
  /// Empty for all times at once.
  std::optional<timestamp> moment_;
  std::set<offer_list::value_type> named_;
  std::size_t parts_ = 0;
  std::size_t steps_ = 0;
};

}  // namespace

bool find_circles(const offer_list& offers, const catalog& terms, const asset_set& money,
                  const std::function<void(const profitable_circle&)>& tell) try {
  circle_search{offers, terms, money}.run(tell);
  return true;
} catch (const too_long&) {
  return false;
}

}  // namespace bursar::economy
