#include "economy/rules/posting.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "economy/rules/prices.hpp"

namespace bursar::economy {

amount posting::held(const std::string& asset) const {
  const auto line = std::ranges::find(lines_, asset, &ledger_line::asset);
  return line != lines_.end() ? line->balance_after : account_.held(asset);
}

amount posting::available(const std::string& asset, amount wanted) const {
  const auto has = held(asset);
  if (has < wanted && account_.on_hold(asset) != 0) s_.books.await_time(account_.id());
  return std::min(has, wanted);
}

std::optional<refusal> posting::take(const std::string& asset, amount units) {
  if (const auto has = available(asset, units); has < units) return insufficient(asset, units, has);
  post(asset, -units);
  return std::nullopt;
}

std::optional<refusal> posting::pay(const amounts& price, amount quantity) {
  const auto lacking = draw_price(price, quantity, s_.catalog, [&](const std::string& asset, amount wanted) {
    const auto part = available(asset, wanted);
    post(asset, -part);
    return part;
  });
  if (!lacking) return std::nullopt;
  return insufficient(lacking->name, lacking->needed, lacking->found);
}

void posting::give(const std::string& asset, amount units) {
  if (!s_.catalog.is_unique(asset)) return post(asset, units);
  for (amount made = 0; made < units; ++made) receive({.item = {.asset = asset}, .step = 0});
}

bool posting::make(const new_item& wanted) {
  if (kept_of(wanted.asset, 1) == 0) return false;
  receive({.item = {.asset = wanted.asset, .data = wanted.data, .bound = wanted.bound}, .step = 0});
  return true;
}

void posting::step(item_record last, item_place place, amount change) {
  post(last.item.asset, change);
  last.item.change = change;
  last.place = place;
  ++last.step;
  records_.emplace_back(std::move(last));
}

void posting::receive(item_record last) {
  last.slot = 0;
  step(std::move(last), item_place::held, 1);
}

void posting::post(const std::string& asset, amount change) {
  lines_.reserve(2);
  auto line = std::ranges::lower_bound(lines_, asset, {}, &ledger_line::asset);
  if (line == lines_.end() || line->asset != asset)
    line = lines_.insert(line, {asset, 0, account_.held(asset)});
  line->change += change;
  line->balance_after += change;
}

amount posting::kept_of(const std::string& asset, amount units) const {
  const auto terms = terms_of(asset);
  if (!terms.discards_overflow) return units;
  return std::clamp(terms.max - held(asset) - account_.on_hold(asset), amount{0}, units);
}

amounts posting::give_or_discard(const amounts& goods, amount quantity) {
  amounts discarded;
  for (const auto& [asset, unit] : goods) {
    const auto units = unit * quantity;
    const auto kept = kept_of(asset, units);
    give(asset, kept);
    if (kept < units) discarded[asset] = units - kept;
  }
  return discarded;
}

std::optional<refusal> posting::check_caps() const {
  for (const auto& line : lines_) {
    // An account may be above a cap that was lowered. It can still spend.
    if (line.change <= 0) continue;
    const auto max = terms_of(line.asset).max;
    const auto has = line.balance_after - line.change + account_.on_hold(line.asset);
    if (has + line.change <= max) continue;
    return refusal{
        error_code::cap_exceeded,
        fmt::format("has {} {}, and {} more would pass the cap of {}", has, line.asset, line.change, max),
        {.account = account_.id(), .asset = line.asset, .held = has, .max = max}};
  }
  return std::nullopt;
}

void posting::close(effects& made) {
  std::erase_if(lines_, [](const auto& line) { return line.change == 0; });
  if (account_.id() != s_.request.account) {
    made.others.push_back({account_.id(), std::move(lines_), std::move(records_)});
    return;
  }
  made.lines = std::move(lines_);
  std::ranges::move(records_, std::back_inserter(made.records));
}

outcome posting::finish(effects made) {
  if (auto refused = check_caps()) return *refused;
  close(made);
  return made;
}

asset_terms posting::terms_of(const std::string& asset) const {
  const auto* declared = find(s_.catalog.assets, asset);
  auto terms = declared != nullptr ? *declared : asset_terms{};
  if (terms.max != max_amount && (s_.request.force || s_.catalog.is_uncapped(account_.id())))
    terms.max = max_amount;
  return terms;
}

refusal posting::insufficient(const std::string& asset, amount needed, amount held) const {
  return {error_code::insufficient,
          fmt::format("needs {} {}, has {}", needed, asset, held),
          {.account = account_.id(), .asset = asset, .needed = needed, .held = held}};
}

}  // namespace bursar::economy
