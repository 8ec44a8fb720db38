// An import passes caps, ceilings and freezes, since it makes nothing: the player had it all.
#include "economy/moves/arrival.hpp"
#include "economy/moves/forms.hpp"
#include "economy/rules/archived.hpp"
#include "economy/rules/holds.hpp"
#include "economy/rules/moves/homes.hpp"
#include "economy/rules/posting.hpp"
#include "economy/rules/receipts/sources.hpp"
#include "economy/rules/rentals.hpp"

namespace bursar::economy {
namespace {

/// An account that was exported leaves its receipts to wherever it goes, which may be here.
std::optional<refusal> check_source_is_free(const source_state& source, const situation& s) {
  if (!source.is_taken) return std::nullopt;
  const auto& owner = home_of(source.last_claim->account, s);
  if (is_closed(owner)) return std::nullopt;
  return refusal{
      error_code::source_taken,
      fmt::format(
          "account {} has the receipt {} too; if that is another player, --shared-receipts leaves it there",
          in_quotes(owner.id()), in_quotes(source.name)),
      {.owner = owner.id()}};
}

std::string move_out_claim(const arrival& first) {
  return "move_out:" + first.move_out;
}

timestamp& time_in(mark_record& set) {
  return std::visit(
      [](auto& value) -> timestamp& {
        if constexpr (requires { value.at; }) {
          return value.at;
        } else if constexpr (requires { value.since; }) {
          return value.since;
        } else {
          return value.counted_to;
        }
      },
      set.value.value());
}

std::optional<outcome> check_can_open(const arrival& first, const situation& s) {
  if (const auto* earlier = first.move_out.empty() ? nullptr : s.books.find_claim(move_out_claim(first)))
    return bad_request(s, "it has been imported here already, as {}", in_quotes(earlier->account));
  if (s.owner().find_mark<marks::imported>() != nullptr && !is_closed(s.owner()))
    return bad_request(
        s, "another line has been imported here under this id; if that was another player, use --prefix");
  for (auto each : first.marks) {
    // It would bar the player until then.
    if (time_in(each) > s.now + std::chrono::days{1})
      return bad_request(s, "the time of {} is in the future",
                         each.id.name.starts_with('#') ? "a count" : in_quotes(each.id.name));
  }
  if (s.owner().version() != 0) {
    return bad_request(s, "it is {}; import it with --prefix, and then merge the two if they are one player",
                       is_closed(s.owner()) ? "closed here" : "in use here");
  }
  std::optional<refusal> taken;
  for (const auto& name : first.sources) keep_first(taken, check_source_is_free(find_source(name, s), s));
  if (!taken || first.shares_receipts) return std::nullopt;
  return *taken;
}

std::optional<refusal> carry_receipt(carried_record carried, const arrival& part, effects& made,
                                     const situation& s) {
  if (const auto& paid = *carried.receipt; !paid.source.empty()) {
    const auto source = find_source(paid.source, s);
    auto taken = check_source_is_free(source, s);
    if (taken && !part.shares_receipts) return taken;
    if (!taken) made.records.emplace_back(source.next_link());
    if (!taken && source.last_notice && (!paid.notice || paid.notice->said.at < source.last_notice->at))
      carried.early_notice = *source.last_notice;
  }
  made.records.emplace_back(std::move(carried));
  return std::nullopt;
}

void bring_hold(const portable::hold& terms, const portable::goods& held, effects& made, const situation& s) {
  for (auto& [asset, some] : parcels_of(held)) {
    if (!some.lots.empty()) made.records.emplace_back(lot_record{asset, {}, std::move(some.lots)});
    paid_record lots{asset};
    for (const auto& each : some.paid)
      lots.changes.push_back({lot_flow::migrated, each.units, each.money, each, s.owner().next_sequence()});
    if (!lots.changes.empty()) made.records.emplace_back(std::move(lots));
  }
  amounts rented;
  for (auto [each] : held.items) {
    each.change = 0;
    if (each.until) ++rented[each.asset];
    made.records.emplace_back(item_record{std::move(each), item_place::on_hold});
  }
  add_rentals(rented, s.owner(), made.records, s);
  // The views and the reports find an asset through its balance, which only a line makes.
  for (const auto& [asset, units] : held.assets) {
    if (!s.owner().has_ever_had(asset)) made.lines.push_back({asset, 0, 0});
  }
  open_hold_with({held.assets, terms.to, terms.until}, made, s);
}

void bring_goods(const arrival& part, effects& made, const situation& s) {
  posting wallet{s};
  for (const auto& [asset, some] : parcels_of(part.goods)) wallet.migrate_in(asset, some);
  for (const auto& each : part.goods.items) wallet.receive({.item = each.is, .step = 0});
  for (const auto& [asset, owed] : part.debts) wallet.move_debt(asset, owed);
  wallet.close(made);
}

mark_record dated(mark_record set, const situation& s) {
  if (auto& time = time_in(set); time == timestamp::min()) time = s.now;
  return set;
}

}  // namespace

outcome rule(const move_in& op, const situation& s) {
  const auto& part = *op.brought;
  const auto* earlier = s.owner().find_mark<marks::imported>();
  const bool goes_on = earlier != nullptr && earlier->id == part.id;
  const auto first = goes_on ? earlier->first : s.owner().next_sequence();
  if (goes_on && first + part.parts - 1 != earlier->last) {
    if (earlier->is_finished()) return archived_replay(error_code::none, s);
    return bad_request(s, "its import began with another line: finish it with that file");
  }
  if (goes_on && first + part.number <= earlier->sequence) {
    const auto* row = s.books.find_row({s.request.account, first + part.number});
    return row != nullptr ? replay(*row, s) : archived_replay(error_code::none, s);
  }
  if (first + part.number != s.owner().next_sequence())
    return bad_request(s, "an earlier part wasn't imported");
  if (auto barred = goes_on ? std::nullopt : check_can_open(part, s)) return std::move(*barred);

  effects made;
  if (part.hold) {
    bring_hold(*part.hold, part.goods, made, s);
  } else if (!part.receipt) {
    bring_goods(part, made, s);
  } else if (auto refused = carry_receipt(*part.receipt, part, made, s)) {
    return *refused;
  }
  if (!part.move_out.empty()) made.records.emplace_back(claim_record{move_out_claim(part)});
  if (!part.keys.empty()) made.records.emplace_back(keys_record{part.keys});
  for (const auto& each : part.marks) made.records.emplace_back(dated(each, s));
  made.records.emplace_back(
      put_mark("", marks::imported{part.id, first, first + part.parts - 1, part.account_has_keys, s.now}));
  return made;
}

}  // namespace bursar::economy
