#include "economy/rules/refunds/undo.hpp"

namespace bursar::economy {
namespace {

std::vector<item_record> items_left_at(item_place place, const entry& original) {
  std::vector<item_record> found;
  original.for_each<item_record>([&](const item_record& each) {
    if (each.place == place) found.push_back(each);
  });
  return found;
}

}  // namespace

found_items recovery::find_items(std::span<const item_record> given, bool had_a_price) {
  std::vector<item_ref> named;
  for (const auto& each : given) {
    named.push_back({each.item.id, takes_all_or_none() ? std::optional{each.item.revision} : std::nullopt});
    ++shortfall_[each.item.asset];
  }
  auto found = find_in_inventory(wallet_.account().id(), named, s_);
  for (const auto& each : found.items) --shortfall_[each.item.asset];
  shortfall_ = without_zeros(std::move(shortfall_));
  if (found.refused && op_.debt && had_a_price) {
    found.refused->message += no_price_without_the_item;
  } else if (!takes_all_or_none()) {
    found.refused.reset();
  }
  if (auto& refused = found.refused; refused && refused->error == error_code::item_changed)
    refused->message =
        "item " + refused->details.item + " has been edited since; partial takes it all the same";
  return found;
}

void recovery::write_off_lapsed(const entry& original, const std::string& asset, parcel& given) {
  if (!lapsed_units::may_have(given, s_.catalog.terms_of(asset), s_.now)) return;
  wallet_.write_off(asset, lapsed_.try_emplace(asset, original, asset, s_).first->second.write_off(given));
}

std::variant<deficit, refusal> recovery::settle(const std::string& asset, amount wanted, amount missing,
                                                amount lapsed) {
  if (missing == 0) return deficit{};
  auto& repaid = repaid_[asset];
  const auto owed_again = std::min(missing, repaid);
  const auto owed = std::min(op_.debt ? missing : owed_again, missing - lapsed);
  if (takes_all_or_none() && owed < missing)
    return wallet_.insufficient(asset, wanted - owed, wanted - missing);
  repaid -= owed_again;
  shortfall_[asset] += missing;
  if (auto refused = wallet_.owe(asset, owed)) return *refused;
  return deficit{owed, missing - owed};
}

outcome undo(const refund& op, const entry& original, unit_span units, std::map<std::string, turnover> share,
             recovery account, effects made, const situation& s) {
  auto& wallet = account.wallet();
  const bool has_price =
      std::ranges::any_of(share, [](const auto& each) { return each.second.taken.units != 0; });
  std::erase_if(share, [&](const auto& each) { return s.catalog.is_unique(each.first); });
  const auto paid_with = items_left_at(item_place::destroyed, original);
  auto gained =
      account.find_items(items_left_at(item_place::inventory, original), has_price || !paid_with.empty());
  if (gained.refused) return *gained.refused;
  for (auto& each : gained.items) wallet.step(std::move(each), item_place::destroyed, -1);
  bool is_made_good = account.shortfall().empty();
  for (auto& [asset, moved] : share) {
    account.write_off_lapsed(original, asset, moved.given);
    const auto wanted = moved.given.units;
    const auto found = wallet.available(asset, wanted);
    // What was spent is owed, unless no gain could repay it.
    const auto lapsed = s.catalog.terms_of(asset).has_expired(s.now) ? wanted - found : 0;
    const auto settled = account.settle(asset, wanted, wanted - found, lapsed);
    if (const auto* refused = std::get_if<refusal>(&settled)) return *refused;
    is_made_good = is_made_good && std::get<deficit>(settled).forgiven == 0;
    wallet.take_back(asset, found, moved.given, lot_flow::refunded);
  }
  made.remarks.shortfall = account.shortfall();
  if (!is_made_good && !op.debt) return wallet.finish(std::move(made));

  for (auto& [asset, moved] : share) wallet.give_back(asset, std::move(moved.taken));
  amounts totals;
  for (const auto& each : paid_with) ++totals[each.item.asset];
  amounts seen;
  for (const auto& each : paid_with) {
    const auto unit = seen[each.item.asset]++ * units.whole / totals[each.item.asset];
    if (unit >= units.left() && unit < units.left() + units.count) wallet.give_back(each);
  }
  return wallet.finish(std::move(made));
}

}  // namespace bursar::economy
