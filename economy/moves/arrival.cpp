#include "economy/moves/arrival.hpp"

#include <fmt/format.h>

#include "economy/draws/boxes.hpp"
#include "economy/moves/complete.hpp"
#include "economy/moves/forms.hpp"
#include "economy/request/requests.hpp"
#include "economy/rules/counts.hpp"

namespace bursar::economy {
namespace {

// Each keeps a row to a few megabytes.
constexpr std::size_t items_in_a_part = 500;
constexpr std::size_t lots_in_a_part = 4096;
constexpr std::size_t keys_in_a_part = 2048;

/// No table has this name. A draw takes a count from whichever mark has it.
constexpr const char* table_of_imported_pity = "#imported";

timestamp or_import(std::optional<timestamp> time) {
  return time.value_or(timestamp::min());
}

void add_count_marks(const portable::counts& counts, const lineage& past, amounts& pity,
                     std::vector<mark_record>& set) {
  const auto add_limit = [&](const std::string& name, const portable::limit& each) {
    set.push_back({mark_of_limit(past.limits.stored(name)),
                   marks::limit{each.bought, or_import(each.at), 0, each.until, each.counts, each.since}});
  };
  for (const auto& [offer, each] : counts.limits) add_limit(offer, each);
  for (const auto& [counter, each] : counts.counters) add_limit(name_of_limit("", counter), each);
  for (const auto& [id, each] : counts.claims)
    set.push_back(put_mark(id, marks::periodic_claim{or_import(each.at)}));
  for (const auto& [counter, count] : counts.pity) pity.emplace(past.pity.stored(counter), count);
}

void add_box_marks(const portable::account& whole, const catalog& terms, std::vector<mark_record>& set) {
  std::map<std::string, amounts> by_first_id;
  const auto add = [&](const portable::counts& counts) {
    for (const auto& [box, drawn] : counts.boxes) {
      for (const auto& [entry, count] : without_zeros(drawn))
        add_capped(by_first_id[terms.lineage.tables.of(box)][entry_names(box, terms).of(entry)], count);
    }
  };
  add(whole.counts);
  if (whole.retired) add(*whole.retired);
  for (auto& [box, drawn] : by_first_id)
    set.push_back(put_mark(box, marks::draws{.at = or_import({}), .drawn = std::move(drawn)}));
}

amounts initial_to_import(const portable::account& whole, const catalog& terms) {
  if (whole.initial) return *whole.initial;
  amounts none;
  for (const auto& asset : terms.index.with_initial) none[asset] = 0;
  return none;
}

std::vector<mark_record> marks_to_import(const portable::account& whole, const catalog& terms) {
  std::vector<mark_record> set;
  amounts pity;
  add_count_marks(whole.counts, terms.lineage, pity, set);
  if (whole.retired) add_count_marks(*whole.retired, terms.lineage, pity, set);
  if (!pity.empty())
    set.push_back(put_mark(table_of_imported_pity, marks::draws{.at = or_import({}), .pity = pity}));
  add_box_marks(whole, terms, set);
  if (auto given = initial_to_import(whole, terms); !given.empty())
    set.push_back(put_mark("", marks::initial{std::move(given), or_import({})}));
  for (const auto& [asset, each] : whole.regen)
    set.push_back(put_mark(asset, marks::regen{or_import(each.at)}));
  for (const auto& [asset, units] : whole.converted)
    set.push_back(put_mark(asset, marks::converted{units, or_import({})}));
  for (const auto& [asset, each] : whole.ceilings)
    set.push_back(put_mark(asset, marks::made{each.units, or_import(each.since)}));
  for (auto& [asset, some] : parcels_of({.lots = whole.repaid}))
    set.push_back(put_mark(asset, marks::repayments{std::move(some.paid), or_import({})}));
  if (whole.is_frozen || whole.is_frozen_for_all) {
    const auto reach = whole.is_frozen_for_all ? freeze_reach::all : freeze_reach::outgoings;
    set.push_back(put_mark("", marks::freeze{reach, or_import({})}));
  }
  if (!whole.into.empty())
    set.push_back(put_mark("", marks::closed{.into = whole.into, .at = or_import({})}));
  return set;
}

/// A file may give a pass as just its end. A refund takes one period, so it becomes as many as it has left.
void split_passes(portable::goods& some, timestamp now, const catalog& terms) {
  for (auto& [asset, expiries] : some.expiring) {
    const auto& kind = terms.terms_of(asset);
    if (!kind.extends || expiries.size() != 1) continue;
    auto& [units, at, every] = expiries.front();
    const auto length = kind.lasts.value();
    if (!at || every || *at <= now + length || *at > now + max_duration) continue;
    const amount periods = 1 + (*at - now - timestamp::duration{1}) / length;
    if (units != 1 && units != periods) continue;
    some.assets[asset] += periods - std::exchange(units, periods);
    *at -= (periods - 1) * length;
    every = length;
  }
}

/// Gives each item an id that follows from the import's. Returns the new ids of those that the account has.
std::map<std::string, std::string> rename_items(portable::account& whole, std::int64_t import_id) {
  std::map<std::string, std::string> renamed;
  std::size_t count = 0;
  const auto rename = [&](portable::goods& some) {
    for (auto& [each] : some.items) {
      const auto* known = find(renamed, each.id);
      auto id = known != nullptr
                    ? *known
                    : fmt::format("{:016x}-1.{}", static_cast<std::uint64_t>(import_id), ++count);
      if (!each.id.empty()) renamed.emplace(each.id, id);
      each.id = std::move(id);
    }
  };
  rename(whole.goods);
  for (auto& each : whole.holds) rename(each.goods);
  auto owned = renamed;
  for (auto& first : whole.receipts) {
    for_each_step(first, [&](portable::receipt& each) {
      rename(each.goods);
      if (each.refunded) rename(each.refunded->taken);
    });
  }
  return owned;
}

/// Deals the elements out to the parts from the first, and adds parts as they fill.
template <class T>
void deal_out(std::vector<T> all, std::size_t in_a_part, std::vector<arrival>& parts, const auto& add) {
  parts.resize(std::max(parts.size(), (all.size() + in_a_part - 1) / in_a_part));
  for (std::size_t index = 0; index < all.size(); ++index)
    add(parts[index / in_a_part], std::move(all[index]));
}

std::vector<arrival> parts_of_state(portable::account& whole, const catalog& terms) {
  std::vector<arrival> parts(1);
  auto& first = parts.front();
  first.move_out = whole.move_out;
  first.marks = marks_to_import(whole, terms);
  first.goods = {std::move(whole.goods.assets), std::move(whole.goods.expiring)};
  std::erase_if(first.goods.assets,
                [&](const auto& each) { return terms.is_unique(each.first) || terms.is_paid(each.first); });
  deal_out(std::move(whole.goods.items), items_in_a_part, parts,
           [](arrival& part, portable::item each) { part.goods.items.push_back(std::move(each)); });
  deal_out(std::move(whole.goods.lots), lots_in_a_part, parts, [](arrival& part, portable::lot each) {
    part.goods.assets[each.asset] += each.units;
    part.goods.lots.push_back(std::move(each));
  });
  auto& keys = whole.counts.keys;
  if (whole.retired) std::ranges::move(whole.retired->keys, std::back_inserter(keys));
  // So that the parts don't depend on which were retired.
  std::ranges::sort(keys, {}, identity_of);
  deal_out(std::move(keys), keys_in_a_part, parts,
           [](arrival& part, portable::key each) { part.keys.push_back(std::move(each)); });
  parts.back().debts = std::move(whole.debts);
  return parts;
}

void add_cart(portable::receipt first, std::vector<arrival>& parts) {
  auto steps = std::exchange(first.cart, {});
  steps.insert(steps.begin(), std::move(first));
  for (std::int64_t before = 0; auto& each : steps) {
    if (!each.source.empty()) parts.front().sources.push_back(each.source);
    parts.push_back({.receipt = carried_record{std::move(each), before, std::ssize(steps) - before - 1}});
    ++before;
  }
}

request to_request(const std::string& account, arrival part) {
  request asked{.account = account};
  move_in op;
  if (part.receipt) {
    const auto& paid = *part.receipt->receipt;
    op = {paid.reward, paid.source, paid.quantity, paid.payment};
  }
  if (part.hold) {
    op.to = part.hold->to;
    asked.reason = part.hold->reason;
    asked.metadata = part.hold->metadata;
  }
  op.brought = std::make_shared<const arrival>(std::move(part));
  asked.op = std::move(op);
  return asked;
}

}  // namespace

std::size_t op_traits<move_in>::weight(const move_in& x, read_sizes /*sizes*/) {
  constexpr std::size_t small_rows_in_a_unit = 4;
  if (!x.brought) return 1;
  const auto& part = *x.brought;
  return 1 + part.goods.items.size() +
         (part.keys.size() + part.goods.lots.size() + part.marks.size() + part.sources.size()) /
             small_rows_in_a_unit;
}

std::map<std::string, std::vector<std::string>> families_of(
    const std::map<std::string, std::string>& merges) {
  std::map<std::string, std::vector<std::string>> families;
  for (const auto& [id, into] : merges) {
    const auto* next = &into;
    for (std::size_t steps = 0; next != nullptr && steps < max_merged_accounts; ++steps) {
      families[*next].push_back(id);
      next = find(merges, *next);
    }
  }
  return families;
}

opening_plan plan_opening(portable::account whole, const import_terms& given, const catalog& terms) {
  split_passes(whole.goods, given.now, terms);
  complete(whole, terms);
  opening_plan plan{.items = rename_items(whole, given.id)};
  auto parts = parts_of_state(whole, terms);
  for (const auto& id : given.merged)
    parts.front().marks.push_back(put_mark(id, marks::merged{or_import({})}));
  for (auto& each : whole.receipts) add_cart(std::move(each), parts);
  for (auto& each : whole.holds) parts.push_back({.goods = std::exchange(each.goods, {}), .hold = each});
  const bool has_keys = !parts.front().keys.empty();
  for (auto& part : parts) {
    part.id = given.id;
    part.number = std::ssize(plan.parts);
    part.parts = std::ssize(parts);
    part.account_has_keys = has_keys;
    part.shares_receipts = given.shares_receipts;
    plan.parts.push_back(to_request(whole.id, std::move(part)));
  }
  return plan;
}

}  // namespace bursar::economy
