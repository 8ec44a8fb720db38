#include "economy/moves/exported.hpp"

#include "economy/draws/boxes.hpp"
#include "economy/draws/roll.hpp"
#include "economy/moves/faults.hpp"
#include "economy/moves/forms.hpp"
#include "economy/rules/counts.hpp"
#include "economy/rules/initial.hpp"
#include "economy/rules/moves/homes.hpp"
#include "economy/rules/receipts/parts.hpp"

namespace bursar::economy {
namespace {

portable::counts& retired_counts(portable::account& whole) {
  return whole.retired ? *whole.retired : whole.retired.emplace();
}

portable::counts& counts_for(const fault& unknown_name, portable::account& whole) {
  return unknown_name ? retired_counts(whole) : whole.counts;
}

/// By `name_of_limit`.
std::map<std::string, marks::limit> limits_of(const account_view& account, const catalog& terms) {
  std::map<std::string, marks::limit> sums;
  const auto add = [&](const std::string& stored) {
    for (const auto& name : terms.index.limit_heirs.of(stored)) {
      if (sums.contains(name)) continue;
      for (const auto* part : parts_of_limit(account, name, terms)) {
        const auto [sum, is_first] = sums.try_emplace(name, *part);
        if (!is_first)
          sum->second =
              with_purchases_of(sum->second, *part, terms.calendar, std::max(sum->second.at, part->at));
      }
    }
  };
  for (const auto& [offer, each] : account.all_marks<marks::limit>()) add(offer);
  for (const auto& [counter, each] : account.all_marks<marks::limit>(marks::limit::shared_kind))
    add(name_of_limit("", counter));
  return sums;
}

void add_portable_box(const std::string& first_id, amounts drawn, portable::account& whole,
                      const catalog& terms) {
  const auto* renamed = find(terms.index.renamed_tables, first_id);
  const auto& id = renamed != nullptr ? *renamed : first_id;
  if (const auto* box = find(terms.tables, id)) {
    for (const auto& [name, entry] : box->entries) {
      if (auto count = drawn.extract(entry_names(id, terms).of(name)))
        whole.counts.boxes[id][name] = count.mapped();
    }
  }
  if (!drawn.empty()) retired_counts(whole).boxes[id] = std::move(drawn);
}

std::optional<amounts> portable_initial(const account_view& account, const catalog& terms) {
  auto given = initial_given_to(account);
  for (const auto& asset : terms.index.with_initial) {
    if (!awaits_initial(account, asset)) given.try_emplace(asset);
  }
  return given.empty() && terms.index.with_initial.empty() ? std::nullopt : std::optional{std::move(given)};
}

/// Under the names that they have now.
void add_portable_counts(const account_view& account, portable::account& whole, const catalog& terms) {
  for (const auto& [name, each] : limits_of(account, terms)) {
    const portable::limit shown{each.bought, each.at, each.since, each.until, each.counts};
    if (const auto id = mark_of_limit(name); id.kind == marks::limit::kind) {
      counts_for(limit_fault(id.name, terms), whole).limits[id.name] = shown;
    } else {
      counts_for(counter_fault(id.name, terms), whole).counters[id.name] = shown;
    }
  }
  for (const auto& [old_id, each] : account.all_marks<marks::periodic_claim>()) {
    const auto id = terms.current_id_of_reward(old_id);
    counts_for(claim_fault(id, terms), whole).claims[id] = {find_last_claim(account, id, terms).mark->at};
  }
  const draw_counts drawn{account, terms};
  for (const auto& [table, each] : account.all_marks<marks::draws>()) {
    if (!each->drawn.empty()) add_portable_box(table, each->drawn, whole, terms);
    for (const auto& [stored, kept] : each->pity) {
      for (const auto& counter : terms.index.pity_heirs.of(stored)) {
        if (const auto count = drawn.pity(counter); count != 0)
          counts_for(pity_fault(counter, terms), whole).pity[counter] = count;
      }
    }
  }
  for (const auto& [asset, each] : account.all_marks<marks::made>())
    whole.ceilings[asset] = {each->units, each->since};
}

/// With the paid lots that `is_taken` picks.
void add_taken(const entry& stored, portable::goods& into, const auto& is_taken) {
  stored.for_each<lot_record>([&](const lot_record& each) { add_expiries(into, each.asset, each.taken); });
  stored.for_each<paid_record>([&](const paid_record& lots) {
    for (const auto& each : lots.changes) {
      if (is_taken(each)) into.lots.push_back(to_portable(lots.asset, each.part()));
    }
  });
  stored.for_each<item_record>([&](const item_record& each) { into.items.push_back({each.item}); });
}

/// With the times that a reversal has given its units. Those that stand undone come last, as they did.
parcel as_renewed(parcel given, const goods_undone* undone) {
  if (undone == nullptr || undone->renewed.empty() || undone->renewed.back().step.count() != 0) return given;
  const auto standing = std::max<amount>(given.units - undone->units(), 0);
  auto lots = undone->next_of(given, standing).lots;
  if (!lots.empty()) lots.back().units += given.units - standing;
  given.lots = std::move(lots);
  return given;
}

portable::receipt portable_part(const receipt_part& part, const std::optional<chargeback>& notice,
                                const situation& s) {
  const auto& asked = *part.original.request;
  const auto names = part.is_regrant ? deal_names{} : deal_names_of(asked);
  portable::receipt shown;
  shown.source = names.source;
  shown.reward = s.catalog.current_id_of_reward(std::string{names.reward});
  shown.quantity = quantity_of(asked).value_or(1);
  shown.is_regrant = part.is_regrant;
  if (const auto* paid = payment_of(asked)) shown.payment = *paid;
  for (const auto& [asset, moved] : part.moved)
    add_parcel(shown.goods, asset, as_renewed(moved.given, find(part.undone.goods, asset)));
  part.original.for_each<item_record>([&](const item_record& each) {
    shown.goods.items.push_back({{each.item.id, each.item.asset, each.item.revision}});
    if (const auto length = rental_length(part.original, each.item)) {
      auto& longest = shown.rental_seconds[each.item.asset];
      longest = std::max<amount>(longest, std::chrono::ceil<std::chrono::seconds>(*length).count());
    }
  });
  if (notice) shown.notice = {*notice};
  const auto& earlier = part.earlier;
  auto undone = to_portable(part.undone);
  if (undone != portable::refunded{} || !earlier.transactions.empty() || !earlier.plan.empty() ||
      (notice && !is_reversal(*notice))) {
    undone.units_left = earlier.transactions.empty() ? shown.quantity : earlier.units_left;
    undone.by_plan = !earlier.plan.empty();
    shown.refunded = std::move(undone);
  }
  if (home_of(part.original.account, s).id() == s.request.account) return shown;
  // They are another account's.
  shown.goods.lots.clear();
  if (shown.refunded) shown.refunded->taken.lots.clear();
  return shown;
}

class receipt_lister {
 public:
  explicit receipt_lister(const situation& s) : s_(s), accounts_(family_of(s.owner())) {}

  void add(const std::string& name) {
    if (!listed_.insert(name).second) return;
    const auto source = find_source(name, s_);
    if (source.is_taken) {
      if (is_its_own(*source.last_claim)) add_cart(*source.last_claim);
      return;
    }
    const auto last = std::find_if(source.links.rbegin(), source.links.rend(), [](const entry* link) {
      return is_any_of<chargeback, move_in>(*link->request);
    });
    if (source.last_notice && is_its_own(**last)) found_.notices.push_back(*source.last_notice);
  }

  std::variant<portable_receipts, result> finish() && {
    if (failure_) return *failure_;
    return std::move(found_);
  }

 private:
  [[nodiscard]] bool is_its_own(const entry& stored) const {
    return std::ranges::count(accounts_, stored.account) != 0;
  }

  /// It leaves out each receipt of the cart that the account doesn't have, with the gifts that go with it.
  void add_cart(const entry& claim) {
    const auto cart = find_cart(claim, s_);
    if (const auto* failure = std::get_if<result>(&cart)) {
      failure_ = *failure;
      return;
    }
    std::vector<portable::receipt> steps;
    bool is_first = true;
    bool is_kept = true;
    for (const auto& part : std::get<std::vector<receipt_part>>(cart)) {
      std::optional<chargeback> notice;
      const bool takes = !part.is_regrant &&
                         (takes_a_source(&part.original) || part.original.transaction == claim.transaction);
      if (takes) {
        const auto source = find_source(std::string{deal_names_of(*part.original.request).source}, s_);
        is_kept = source.is_taken && source.last_claim->transaction == part.original.transaction &&
                  is_its_own(part.original);
        if (std::exchange(is_first, false) && !is_kept) steps.clear();
        if (is_kept) listed_.insert(source.name);
        notice = source.last_notice;
      }
      if (!is_kept) continue;
      auto& added = steps.emplace_back(portable_part(part, notice, s_));
      if (!takes) added.source = added.reward = "";
    }
    if (steps.empty()) return;
    auto& first = found_.paid.emplace_back(std::move(steps.front()));
    first.cart.assign(std::make_move_iterator(steps.begin() + 1), std::make_move_iterator(steps.end()));
  }

  const situation& s_;
  std::vector<std::string> accounts_;
  std::set<std::string> listed_;
  portable_receipts found_;
  std::optional<result> failure_;
};

}  // namespace

portable::account portable_state(const account_view& account, const catalog& terms) {
  portable::account whole{account.id()};
  whole.is_frozen = freeze_of(account) != freeze_reach::none;
  whole.is_frozen_for_all = freeze_of(account) == freeze_reach::all;
  whole.goods.assets = account.balances();
  for (const auto& [asset, each] : account.all_marks<marks::expiries>())
    add_expiries(whole.goods, asset, each->lots);
  whole.debts = account.debts();
  for (const auto& [asset, each] : account.all_marks<marks::converted>())
    whole.converted[asset] = each->units;
  for (const auto& [asset, each] : account.all_marks<marks::repayments>()) {
    for (const auto& part : each->parts) whole.repaid.push_back(to_portable(asset, part));
  }
  for (const auto& asset : terms.index.regenerating) {
    // Without a mark, it has counted since the asset began to regenerate.
    const auto* last = account.find_mark<marks::regen>(asset);
    if (last != nullptr || account.has_ever_had(asset) || account.owed(asset) != 0)
      whole.regen[asset] = {last != nullptr ? last->counted_to
                                            : terms.terms_of(asset).regen_phases.front().since};
  }
  whole.initial = portable_initial(account, terms);
  add_portable_counts(account, whole, terms);
  return whole;
}

void add_departed(const entry& stored, portable::account& whole) {
  if (stored.count_if<mark_record>(
          [](const mark_record& each) { return each.id == id_of<marks::closed>(); }) != 0)
    whole.move_out = stored.transaction;
  for (const auto& line : stored.lines) whole.goods.assets[line.asset] -= line.change;
  add_taken(stored, whole.goods, [](const lot_change& /*each*/) { return true; });
  stored.for_each<debt_record>([&](const debt_record& each) { whole.debts[each.asset] -= each.moved; });
}

portable::hold portable_hold(const entry& opened) {
  const auto& terms = *opened.opened_hold();
  portable::hold shown{opened.transaction, {terms.assets},         terms.to,
                       terms.until,        opened.request->reason, opened.request->metadata};
  add_taken(opened, shown.goods, [](const lot_change& each) { return each.hold != 0; });
  return shown;
}

void add_key(portable::key used, portable::account& whole, const catalog& terms) {
  used.reward = terms.current_id_of_reward(used.reward);
  counts_for(key_fault(used, terms), whole).keys.push_back(std::move(used));
}

bool bears_on_a_receipt(const entry& stored, const catalog& terms) {
  if (stored.remarks.refusal || deal_names_of(*stored.request).source.empty()) return false;
  const auto* claim = std::get_if<reward>(&stored.request->op);
  return claim == nullptr || is_receipt(*claim, terms) || stored.last<claim_record>() != nullptr;
}

std::variant<portable_receipts, result> find_portable_receipts(std::span<const std::string> sources,
                                                               const situation& s) {
  receipt_lister receipts{s};
  for (const auto& name : sources) receipts.add(name);
  return std::move(receipts).finish();
}

}  // namespace bursar::economy
