// A merge moves state, and no history. The closed account keeps its counts, which nothing reads again.
#include "economy/draws/roll.hpp"
#include "economy/rules/counts.hpp"
#include "economy/rules/deals.hpp"
#include "economy/rules/initial.hpp"
#include "economy/rules/moves/departure.hpp"
#include "economy/rules/moves/homes.hpp"
#include "economy/rules/posting.hpp"

namespace bursar::economy {
namespace {

class merged_goods {
 public:
  merged_goods(const account_view& into, const situation& s) : s_(s), giver_(s), taker_(into, s) {}

  void move_debts() {
    taker_.take_over_repayments(s_.owner());
    for (const auto& [asset, owed] : s_.owner().debts()) {
      giver_.move_debt(asset, -owed);
      taker_.move_debt(asset, owed);
    }
  }

  void move_assets() {
    const auto initial = initial_given_to(s_.owner());
    for (auto [asset, units] : s_.owner().balances()) {
      if (s_.catalog.is_unique(asset)) continue;
      // Of an asset that regenerates, only the higher balance stays in any case.
      const auto behind = s_.catalog.terms_of(asset).regen ? 0 : std::min(units, amount_in(initial, asset));
      if (behind != 0) units -= discarded_[asset] = behind;
      const auto kept = admit(asset, units);
      std::ignore = giver_.send({{asset, behind + kept}});
      // The initial units are the first to lapse, whereas `take` would begin with a pass's last period.
      giver_.hand_over(asset, behind);
      taker_.receive(asset, giver_.hand_over(asset, kept));
      std::ignore = giver_.take(asset, units - kept);
    }
  }

  void move_items() {
    for (const auto& each : first_items(s_)) {
      const bool is_kept = admit(each.item.asset, 1, each.item.until.has_value()) == 1;
      giver_.step(each, is_kept ? item_place::passed_on : item_place::destroyed, -1);
      if (is_kept) taker_.receive(each);
    }
  }

  outcome finish() && {
    overflow_record lost;
    overflow_record gained;
    for (const auto& [asset, units] : discarded_) lost.changes[asset] = -units;
    for (const auto& [asset, units] : converted_) {
      lost.changes[asset] -= units;
      for (const auto& [becomes, rate] : s_.catalog.terms_of(asset).overflow_into) {
        if (!s_.catalog.terms_of(becomes).has_expired(s_.now))
          add_capped(gained.changes[becomes], capped_product(rate, units));
      }
    }
    for (const auto& [asset, units] : gained.changes) taker_.give(asset, units);
    if (auto refused = taker_.check_bounds()) return naming_account(*refused);

    effects made;
    giver_.close(made);
    taker_.close(made);
    if (!lost.changes.empty()) made.records.emplace_back(std::move(lost));
    if (!gained.changes.empty()) made.others.back().records.emplace_back(std::move(gained));
    made.remarks.discarded = std::move(discarded_);
    made.remarks.converted = std::move(converted_);
    return made;
  }

 private:
  /// How many of them go on. It notes the rest.
  amount admit(const std::string& asset, amount units, bool is_rental = false) {
    const auto& terms = s_.catalog.terms_of(asset);
    const auto room = terms.regen                   ? left_of(units, taker_.balance(asset))
                      : terms.overflow_into.empty() ? units
                                                    : taker_.room_for(asset, is_rental);
    if (room >= units) return units;
    (terms.regen ? discarded_ : converted_)[asset] += units - room;
    return room;
  }

  const situation& s_;
  posting giver_;
  posting taker_;
  amounts discarded_;
  amounts converted_;
};

void add_merged_counts(const account_view& into, std::vector<record>& records, const situation& s) {
  const auto& from = s.owner();
  for (const auto kind : {marks::limit::kind, marks::limit::shared_kind}) {
    for (const auto& [name, theirs] : from.all_marks<marks::limit>(kind)) {
      const mark_id id{std::string{kind}, name};
      const marks::limit none{.at = s.now, .first = into.next_sequence()};
      const auto* own = std::get_if<marks::limit>(into.mark_at(id));
      records.emplace_back(mark_record{
          id, with_purchases_of(own != nullptr ? *own : none, *theirs, s.catalog.calendar, s.now)});
    }
  }
  for (const auto& [id, theirs] : from.all_marks<marks::periodic_claim>()) {
    if (const auto* own = into.find_mark<marks::periodic_claim>(id); own == nullptr || own->at < theirs->at)
      records.emplace_back(put_mark(id, *theirs));
  }
  draw_counts counts{into, s.catalog};
  const draw_counts their_counts{from, s.catalog};
  for (const auto& [table, theirs] : from.all_marks<marks::draws>()) {
    for (const auto& [prize, count] : theirs->drawn) add_capped(counts.drawn_from(table)[prize], count);
    for (const auto& [stored, count] : theirs->pity) {
      for (const auto& counter : s.catalog.index.pity_heirs.of(stored)) {
        auto& kept = counts.pity(table, counter);
        kept = std::max(kept, their_counts.pity(counter));
      }
    }
  }
  std::ranges::move(counts.changes(s.now), std::back_inserter(records));
  // Only `force` gets here with one.
  if (freeze_of(from) > freeze_of(into))
    records.emplace_back(put_mark("", marks::freeze{freeze_of(from), s.now}));
}

}  // namespace

outcome rule(const merge& op, const situation& s) {
  const auto& into = s.books.account(op.into);
  auto merged = family_of(s.owner());
  if (merged.size() + merged_into(into).size() > max_merged_accounts)
    return bad_request(s, "an account takes in at most 256 others, with those that were merged into them");
  if (const auto count = s.catalog.count_items(s.owner().balances()); count > max_items_made) {
    return bad_request(s,
                       "a merge moves at most 1000 items, and this account has {}: merge the other way, or "
                       "first transfer some with force",
                       count);
  }
  for (const auto* account : {&s.owner(), &into}) {
    if (auto refused = check_not_frozen(*account, s)) return *refused;
  }
  if (auto refused = check_version(s)) return *refused;
  if (auto refused = check_no_holds(s)) return *refused;

  merged_goods goods{into, s};
  goods.move_debts();
  goods.move_assets();
  goods.move_items();
  auto ruled = std::move(goods).finish();
  auto* made = std::get_if<effects>(&ruled);
  if (made == nullptr) return ruled;
  made->records.emplace_back(put_mark("", marks::closed{.into = op.into,
                                                        .into_sequence = into.next_sequence(),
                                                        .into_version = into.version() + 1,
                                                        .at = s.now}));
  auto& theirs = made->others.back().records;
  for (auto& name : merged) theirs.emplace_back(put_mark(std::move(name), marks::merged{s.now}));
  add_merged_counts(into, theirs, s);
  return ruled;
}

}  // namespace bursar::economy
