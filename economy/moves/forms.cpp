#include "economy/moves/forms.hpp"

#include <absl/strings/escaping.h>

#include "economy/request/requests.hpp"

namespace bursar::economy {

std::string unique_key(const portable::key& used) {
  return used.text.empty() ? claim_key(used.reward, used.source) : used.text;
}

archived_key to_archived(const portable::key& used) {
  const auto bytes = absl::HexStringToBytes(used.digest);
  const auto cut = std::min(bytes.size(), fingerprint::order_bytes);
  return {{bytes.substr(0, cut), bytes.substr(cut)}, used.error};
}

portable::key to_portable(const request& asked, const archived_key& first) {
  if (const auto* claim = std::get_if<reward>(&asked.op))
    return {.reward = claim->reward, .source = claim->source};
  return {.text = asked.key,
          .digest = absl::BytesToHexString(first.request.order + first.request.operators),
          .error = first.error};
}

portable::lot to_portable(const std::string& asset, const paid_lot& each) {
  return {std::max(each.slot, loose_slot), asset, each.units, each.money, each.currency, each.store};
}

void add_expiries(portable::goods& into, const std::string& asset, const lot_list& lots) {
  for (const auto& each : lots) {
    into.expiring[asset].push_back(
        {each.units, each.at, each.step.count() != 0 ? std::optional{each.step} : std::nullopt});
  }
}

amounts amounts_of(const portable::goods& some) {
  auto all = some.assets;
  for (const auto& [each] : some.items) {
    if (!some.assets.contains(each.asset)) ++all[each.asset];
  }
  return all;
}

std::optional<chargeback> notice_of(const portable::receipt& imported) {
  if (!imported.notice) return std::nullopt;
  auto said = imported.notice->said;
  said.source = imported.source;
  return said;
}

std::map<std::string, parcel> parcels_of(const portable::goods& listed) {
  std::map<std::string, parcel> found;
  for (const auto& [asset, units] : listed.assets) found[asset].units = units;
  for (const auto& [asset, expiries] : listed.expiring) {
    for (const auto& each : expiries) {
      if (each.at)
        add_lots(found[asset].lots, {{each.units, *each.at, each.every.value_or(std::chrono::seconds{})}});
    }
  }
  for (const auto& each : listed.lots)
    found[each.asset].paid.push_back({each.id, each.units, each.money, each.currency, each.store});
  return found;
}

void add_parcel(portable::goods& into, const std::string& asset, const parcel& some) {
  if (some.units != 0) into.assets[asset] += some.units;
  add_expiries(into, asset, some.lots);
  for (const auto& each : some.paid) into.lots.push_back(to_portable(asset, each));
}

std::optional<timestamp::duration> rental_length(const entry& given, const item& rented) {
  const auto* carried = given.last<carried_record>();
  if (carried == nullptr) return rented.until ? std::optional{*rented.until - given.time} : std::nullopt;
  const auto* seconds = find(carried->receipt->rental_seconds, rented.asset);
  return seconds != nullptr ? std::optional{std::chrono::seconds{*seconds}} : std::nullopt;
}

entry as_first_given(entry stored) {
  const auto* carried = stored.last<carried_record>();
  if (carried == nullptr) return stored;
  const auto given = carried->receipt->goods;
  auto& records = stored.records.value();
  for (auto& [asset, some] : parcels_of(given)) {
    stored.lines.push_back({asset, some.units, some.units});
    if (!some.lots.empty()) records.emplace_back(lot_record{asset, std::move(some.lots)});
    paid_record bought{asset};
    for (const auto& each : some.paid)
      bought.changes.push_back({lot_flow::bought, each.units, each.money, each});
    if (!bought.changes.empty()) records.emplace_back(std::move(bought));
  }
  for (const auto& each : given.items) records.emplace_back(item_record{each.is});
  return stored;
}

}  // namespace bursar::economy
