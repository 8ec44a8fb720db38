#include "economy/rules/posting.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "economy/rules/expiry.hpp"
#include "economy/rules/prices.hpp"
#include "economy/rules/regen.hpp"

namespace bursar::economy {

amount posting::held(const std::string& asset) const {
  const auto line = std::ranges::lower_bound(lines_, asset, {}, &ledger_line::asset);
  return line != lines_.end() && line->asset == asset ? line->balance_after : account_.held(asset);
}

amount posting::available(const std::string& asset, amount wanted) const {
  const auto has = held(asset);
  if (has < wanted && account_.on_hold(asset) != 0) s_.books.await_time(account_.id());
  return std::min(has, wanted);
}

std::optional<refusal> posting::take(const std::string& asset, amount units) {
  if (const auto has = available(asset, units); has < units) return insufficient(asset, units, has);
  remove(asset, units);
  return std::nullopt;
}

std::optional<refusal> posting::pay(const amounts& price, amount quantity) {
  const auto lacking = draw_price(price, quantity, s_.catalog, [&](const std::string& asset, amount wanted) {
    const auto part = available(asset, wanted);
    remove(asset, part);
    return part;
  });
  if (!lacking) return std::nullopt;
  return insufficient(lacking->name, lacking->needed, lacking->found);
}

std::optional<refusal> posting::take_back(const std::string& asset, amount units, const turnover& original) {
  if (const auto has = available(asset, units); has < units) return insufficient(asset, units, has);
  if (auto* lots = lots_of(asset)) lots->take_back(units, original, held(asset));
  post(asset, -units);
  return std::nullopt;
}

void posting::drop_lapsed(const std::string& asset) {
  auto* lots = lots_of(asset);
  post(asset, lots != nullptr ? -lots->drop_lapsed(held(asset)) : -held(asset));
}

lot_list posting::hand_over(const std::string& asset, amount units) {
  auto* lots = lots_of(asset);
  return lots != nullptr ? lots->hand_over(units) : lot_list{};
}

void posting::give(const std::string& asset, amount units) {
  const auto& terms = s_.catalog.terms_of(asset);
  if (terms.has_expired(s_.now)) return add_capped(discarded_[asset], units);
  if (terms.unique) {
    for (amount made = 0; made < units; ++made) receive({.item = {.asset = asset}, .step = 0});
    return;
  }
  if (auto* lots = lots_of(asset)) lots->gain(units);
  post(asset, units);
}

void posting::receive(const std::string& asset, amount units, const lot_list& theirs) {
  if (auto* lots = lots_of(asset)) lots->receive(theirs);
  post(asset, units);
}

void posting::give_back(const std::string& asset, const turnover& original) {
  auto lots = original.taken;
  const auto lapsed = count_lapsed(asset, original.lost, lots, s_);
  if (lapsed != 0) discarded_[asset] = lapsed;
  receive(asset, original.lost - lapsed, lots);
}

void posting::make(const new_item& wanted) {
  if (admit(wanted.asset, 1, past_cap::refused) == 0) return;
  receive({.item = {.asset = wanted.asset, .data = wanted.data, .bound = wanted.bound}, .step = 0});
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

void posting::remove(const std::string& asset, amount units) {
  if (auto* lots = lots_of(asset)) lots->take(units);
  post(asset, -units);
}

lot_posting* posting::lots_of(const std::string& asset) {
  if (!s_.catalog.index.has_lots || !s_.catalog.terms_of(asset).has_lots) return nullptr;
  return &lots_.try_emplace(asset, account_, asset, s_).first->second;
}

amount posting::admit(const std::string& asset, amount units, past_cap otherwise) {
  const auto& terms = s_.catalog.terms_of(asset);
  if ((!terms.discards_overflow && otherwise == past_cap::refused) || terms.has_expired(s_.now)) return units;
  const auto kept = std::clamp(cap_of(terms) - held(asset) - account_.on_hold(asset), amount{0}, units);
  if (kept == units) return kept;
  add_capped((terms.overflow_into.empty() ? discarded_ : converted_)[asset], units - kept);
  for (const auto& [becomes, rate] : terms.overflow_into)
    add_capped(proceeds_[becomes], capped_product(rate, units - kept));
  return kept;
}

void posting::give_all(const amounts& goods, amount quantity, past_cap otherwise) {
  for (const auto& [asset, unit] : goods) give(asset, admit(asset, unit * quantity, otherwise));
  for (const auto& [asset, units] : std::exchange(proceeds_, {})) give(asset, admit(asset, units, otherwise));
}

void posting::give_or_overflow(const amounts& goods, amount quantity) {
  give_all(goods, quantity, past_cap::refused);
}

void posting::give_what_fits(const amounts& goods) {
  give_all(goods, 1, past_cap::discarded);
}

std::optional<refusal> posting::check_caps() const {
  for (const auto& line : lines_) {
    // An account may be above a cap that was lowered. It can still spend.
    if (line.change <= 0) continue;
    const auto max = cap_of(s_.catalog.terms_of(line.asset));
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
  for (auto& [asset, lots] : lots_) std::move(lots).close(held(asset) - account_.held(asset), records_);
  if (!s_.catalog.index.regenerating.empty()) {
    for (const auto& line : lines_) {
      if (auto due = regen_mark_due(account_, line.asset, s_)) records_.emplace_back(std::move(*due));
    }
  }
  std::erase_if(lines_, [](const auto& line) { return line.change == 0; });
  if (account_.id() != s_.request.account) {
    made.others.push_back({account_.id(), std::move(lines_), std::move(records_)});
    return;
  }
  made.lines = std::move(lines_);
  made.remarks.discarded = std::move(discarded_);
  made.remarks.converted = std::move(converted_);
  std::ranges::move(records_, std::back_inserter(made.records));
}

outcome posting::finish(effects made) {
  if (auto refused = check_caps()) return *refused;
  close(made);
  return made;
}

amount posting::cap_of(const asset_terms& terms) const {
  const bool is_lifted =
      terms.max != max_amount && (s_.request.force || s_.catalog.is_uncapped(account_.id()));
  return std::min(is_lifted ? max_amount : terms.max, terms.extends ? most_periods(terms) : max_amount);
}

refusal posting::insufficient(const std::string& asset, amount needed, amount held) const {
  return {error_code::insufficient,
          fmt::format("needs {} {}, has {}", needed, asset, held),
          {.account = account_.id(), .asset = asset, .needed = needed, .held = held}};
}

}  // namespace bursar::economy
