#include "economy/moves/complete.hpp"

#include "economy/moves/exported.hpp"
#include "economy/moves/forms.hpp"
#include "economy/proportion.hpp"

namespace bursar::economy {
namespace {

amount units_in_lots(const portable::goods& some, const std::string& asset) {
  amount sum = 0;
  for (const auto& each : some.lots) sum += each.asset == asset ? each.units : 0;
  return sum;
}

void complete_counts(portable::goods& some, const catalog& terms) {
  some.assets = without_zeros(std::move(some.assets));
  some.assets = amounts_of(some);
  for (auto& [asset, expiries] : some.expiring) {
    const auto& kind = terms.terms_of(asset);
    for (auto& each : expiries) {
      if (kind.extends && each.at && !each.every && each.units == 1) each.every = kind.lasts;
    }
  }
}

/// Its lots' ids. Those that the file leaves out come before the others, in the order in which they are made.
class lot_numbers {
 public:
  void fill_in(portable::goods& some) {
    for (auto& each : some.lots) each.id = each.id != 0 ? each.id : ++next_;
  }

  lot_slot next() { return ++next_; }
  lot_slot oldest() { return --oldest_; }

 private:
  lot_slot next_ = -max_amount;
  lot_slot oldest_ = -max_amount;
};

/// Of an account or a hold.
void complete_holding(portable::goods& some, lot_numbers& ids, const catalog& terms) {
  amounts blanks = some.assets;
  for (const auto& [each] : some.items) blanks.erase(each.asset);
  for (const auto& [asset, units] : some.assets) {
    const auto& kind = terms.terms_of(asset);
    if (kind.unique)
      some.items.resize(some.items.size() + static_cast<std::size_t>(amount_in(blanks, asset)),
                        {{.asset = asset}});
    if (const auto free = kind.paid ? units - units_in_lots(some, asset) : 0; free > 0)
      some.lots.push_back({ids.oldest(), asset, free});
    if (!kind.lasts) continue;
    auto& expiries = some.expiring[asset];
    auto lasting = units;
    for (const auto& each : expiries) lasting -= each.units;
    if (lasting > 0) expiries.push_back({lasting});
  }
}

void complete_receipt(portable::receipt& paid, lot_numbers& ids, const catalog& terms) {
  complete_counts(paid.goods, terms);
  ids.fill_in(paid.goods);
  const auto is_paid = [&](const auto& each) { return terms.is_paid(each.first); };
  const bool has_one_price = paid.payment && std::ranges::count_if(paid.goods.assets, is_paid) == 1;
  for (const auto& [asset, units] : paid.goods.assets) {
    if (!terms.is_paid(asset) || units_in_lots(paid.goods, asset) != 0) continue;
    const auto price = has_one_price ? paid.payment.value() : payment{};
    paid.goods.lots.push_back({ids.next(), asset, units, price.amount, price.currency, price.store});
  }
  if (!paid.refunded) return;
  auto& undone = *paid.refunded;
  complete_counts(undone.taken, terms);
  ids.fill_in(undone.taken);
  for (auto part : paid.goods.lots) {
    const auto taken = amount_in(undone.taken.assets, part.asset);
    if (taken == 0 || units_in_lots(undone.taken, part.asset) != 0) continue;
    part.money = proportion(part.money, std::min(taken, part.units), part.units);
    part.units = taken;
    undone.taken.lots.push_back(std::move(part));
  }
  const auto stands = [&](const auto& given) {
    const auto& [asset, units] = given;
    return amount_in(undone.taken.assets, asset) + amount_in(undone.owed, asset) +
               amount_in(undone.lapsed, asset) <
           units;
  };
  if (!undone.units_left)
    undone.units_left = std::ranges::any_of(paid.goods.assets, stands) ? paid.quantity : 0;
}

/// Where the file has the ids of neither: a receipt's lot is the newest of the account's that has its price.
void tie_lots_to(std::span<portable::receipt* const> newest_first, const portable::goods& balances) {
  constexpr std::ptrdiff_t most_searched = 64;
  std::vector<const portable::lot*> untied;
  for (const auto& each : balances.lots) {
    if (each.id < 0) untied.push_back(&each);
  }
  for (auto* paid : newest_first) {
    auto& undone = paid->refunded;
    for (auto& given : paid->goods.lots) {
      if (given.id > 0 || (undone && undone->units_left == 0)) continue;
      const auto end = untied.rbegin() + std::min(std::ssize(untied), most_searched);
      const auto found = std::find_if(untied.rbegin(), end, [&](const portable::lot* left) {
        return std::tie(left->asset, left->currency, left->store) ==
                   std::tie(given.asset, given.currency, given.store) &&
               left->units <= given.units &&
               std::abs(left->money - proportion(given.money, left->units, given.units)) <= 1;
      });
      if (found == end) continue;
      for (auto& taken : undone ? undone->taken.lots : std::span<portable::lot>{})
        taken.id = taken.id == given.id ? (*found)->id : taken.id;
      given.id = (*found)->id;
      untied.erase(std::next(found).base());
    }
  }
}

/// For each paid asset that lists no lot. The oldest are spent first, so what is left is of the last
/// receipts.
void take_lots_from(std::span<portable::receipt* const> newest_first, portable::goods& balances) {
  auto unexplained = balances.assets;
  for (const auto& each : balances.lots) unexplained.erase(each.asset);
  for (auto* paid : newest_first) {
    const auto undone = paid->refunded.value_or(portable::refunded{});
    for (auto part : paid->goods.lots) {
      auto& wanted = unexplained[part.asset];
      const auto gone = amount_in(undone.taken.assets, part.asset) + amount_in(undone.owed, part.asset);
      const auto units = std::min(wanted, part.units - gone);
      if (units <= 0) continue;
      wanted -= units;
      part.money = proportion(part.money, units, part.units);
      part.units = units;
      balances.lots.push_back(std::move(part));
    }
  }
}

void renumber_lots(std::span<portable::goods* const> all) {
  std::map<std::pair<std::string, lot_slot>, lot_slot> numbers;
  for (const auto* some : all) {
    for (const auto& each : some->lots) numbers[{each.asset, each.id}];
  }
  for (lot_slot last = 0; auto& [old, number] : numbers) number = ++last;
  for (auto* some : all) {
    for (auto& each : some->lots) each.id = numbers.at({each.asset, each.id});
  }
}

/// Each once, in order. Of two alike, the first stays.
void complete_keys(std::vector<portable::key>& keys) {
  std::ranges::stable_sort(keys, {}, identity_of);
  const auto are_alike = [&](const auto& one, const auto& other) {
    return identity_of(one) == identity_of(other);
  };
  keys.erase(std::unique(keys.begin(), keys.end(), are_alike), keys.end());
}

}  // namespace

void complete(portable::account& whole, const catalog& terms) {
  for (const auto& [asset, units] : whole.goods.assets) {
    if (!terms.terms_of(asset).regen_phases.empty()) whole.regen.try_emplace(asset);
  }
  whole.debts = without_zeros(std::move(whole.debts));
  for (const auto& [asset, owed] : whole.debts) {
    if (!terms.terms_of(asset).regen_phases.empty()) whole.regen.try_emplace(asset);
  }
  std::vector holdings{&whole.goods};
  for (auto& each : whole.holds) holdings.push_back(&each.goods);
  lot_numbers ids;
  for (auto* some : holdings) {
    complete_counts(*some, terms);
    ids.fill_in(*some);
  }

  std::vector<portable::receipt*> receipts;
  for (auto& first : whole.receipts)
    for_each_step(first, [&](portable::receipt& each) { receipts.push_back(&each); });
  auto with_lots = holdings;
  for (auto* each : receipts) {
    complete_receipt(*each, ids, terms);
    with_lots.push_back(&each->goods);
    if (each->refunded) with_lots.push_back(&each->refunded->taken);
    if (each->source.empty() || each->reward.empty()) continue;
    add_key({.reward = each->reward, .source = each->source}, whole, terms);
  }
  std::ranges::reverse(receipts);
  tie_lots_to(receipts, whole.goods);
  take_lots_from(receipts, whole.goods);
  for (auto* some : holdings) complete_holding(*some, ids, terms);
  renumber_lots(with_lots);
  for (auto* some : holdings) std::ranges::sort(some->lots, {}, &portable::lot::id);
  complete_keys(whole.counts.keys);
  if (whole.retired) complete_keys(whole.retired->keys);
}

}  // namespace bursar::economy
