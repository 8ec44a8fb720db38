// How a `unit_flow` passes through purchases and their refunds.
#include "economy/proportion.hpp"
#include "economy/trace/flow.hpp"

namespace bursar::economy {

const std::string& unit_flow::part_of_price(const std::string& asset) const {
  const auto* pool = find(pools_, asset);
  return pool != nullptr ? *pool : asset;
}

unit_flow::exchange_marks& unit_flow::reach_exchange(const lane& from, sequence_number sequence,
                                                     const good& given) {
  const auto& taking = from.turns.at(sequence);
  auto& marks = reach({from.account, sequence}, given, taking.time).exchanged;
  return marks ? *marks : marks.emplace(exchange_marks{taking.moved.exchange});
}

void unit_flow::pay_for_goods(lane& path, sequence_number sequence, amount marked) {
  auto& now = path.turns.at(sequence);
  if (std::exchange(now.converted, marked) == marked) return;
  for (const auto& [goods, units] : now.moved.exchange->given) {
    if (assets_.contains(goods.asset)) {
      reach_exchange(path, sequence, goods).paid[path.what] = marked;
    } else {
      missed_.insert(goods.asset);
    }
  }
}

std::map<std::string_view, std::pair<amount, amount>> unit_flow::parts_of_price(
    const exchange_marks& marks) const {
  std::map<std::string_view, std::pair<amount, amount>> parts;
  for (const auto& [price, units] : marks.both->taken) {
    auto& [marked, whole] = parts[part_of_price(price.asset)];
    const auto* paid = find(marks.paid, price);
    marked += paid != nullptr ? *paid : 0;
    whole += units;
  }
  return parts;
}

void unit_flow::add_own_parts_of_price(const exchange_marks& marks, std::set<std::string>& names) const {
  const auto parts = parts_of_price(marks);
  const auto is_less = [](const auto& one, const auto& other) {
    return absl::int128{one.second.first} * other.second.second <
           absl::int128{other.second.first} * one.second.second;
  };
  const auto largest = std::ranges::max_element(parts, is_less);
  for (const auto& each : parts) {
    if (is_less(each, *largest)) names.emplace(each.first);
  }
}

amount unit_flow::share_bought(const good& what, const exchange_marks& marks) const {
  // Of several items, the first ones are marked.
  amount earlier = 0;
  amount all = 0;
  const auto& given = marks.both->given;
  for (auto at = given.lower_bound({what.asset}); at != given.end() && at->first.asset == what.asset; ++at) {
    earlier += at->first < what ? at->second : 0;
    all += at->second;
  }
  amount most = 0;
  for (const auto& [name, part] : parts_of_price(marks))
    most = std::max(most, proportion(all, part.first, part.second));
  return std::clamp<amount>(most - earlier, 0, given.at(what));
}

void unit_flow::return_goods(lane& path, sequence_number sequence, amount marked) {
  auto& now = path.turns.at(sequence);
  const auto& undone = lane_undone(path, now.moved);
  const auto* purchase = find(undone.turns, now.moved.returned_to);
  const auto bought = purchase != nullptr ? purchase->bought : 0;
  auto left = bought;
  for (const auto& each : undone.sequels.at(now.moved.returned_to)) {
    if (is_before(each, path, sequence)) left -= amount_taken(*each.in, each.sequence);
  }
  const auto replaced =
      std::max<amount>(std::clamp<amount>(left, 0, amount_taken(path, sequence)) - marked, 0);
  if (std::exchange(now.replaced, replaced) == 0 && replaced == 0) return;
  for (const auto& [price, units] : now.moved.exchange->given) {
    if (assets_.contains(price.asset))
      reach_exchange(path, sequence, price).replaced[path.what] = {replaced, std::max<amount>(bought, 1)};
  }
}

amount unit_flow::amount_taken(const lane& path, sequence_number sequence) {
  const auto& both = path.turns.at(sequence).moved.exchange;
  return both ? both->taken.at(path.what) : 0;
}

amount unit_flow::still_in_goods(const lane& path, sequence_number sequence) {
  auto units = path.turns.at(sequence).converted;
  if (const auto* refunds = find(path.sequels, sequence)) {
    for (const auto& each : *refunds) units -= each.get().back;
  }
  return std::max<amount>(units, 0);
}

bool unit_flow::make_good_purchases() {
  struct asset_books {
    /// What has been taken back or is in goods, less what there was.
    absl::int128 excess = 0;
    std::vector<std::tuple<timestamp, lane*, sequence_number>> purchases;
  };
  std::map<std::string, asset_books> assets;
  for (auto& [id, account] : accounts_) {
    for (auto& [what, path] : account.lanes) {
      auto& books = assets[what.asset];
      for (const auto& [sequence, each] : path.turns) {
        books.excess += each.moved.undone + each.recovered - each.received;
        for (const auto& [sender, units] : each.arrivals) books.excess += units;
        const auto in_goods = still_in_goods(path, sequence);
        if (in_goods == 0) continue;
        books.excess += in_goods;
        books.purchases.emplace_back(each.time, &path, sequence);
      }
    }
  }
  for (auto& [asset, books] : assets) {
    std::ranges::stable_sort(books.purchases, std::greater<>{},
                             [](const auto& each) { return std::get<0>(each); });
    for (const auto& [time, path, sequence] : books.purchases) {
      if (books.excess <= 0) break;
      const auto units =
          static_cast<amount>(std::min<absl::int128>(books.excess, still_in_goods(*path, sequence)));
      path->turns.at(sequence).made_good += units;
      books.excess -= units;
      make_due(*path, sequence);
    }
  }
  return !due_.empty();
}

}  // namespace bursar::economy
