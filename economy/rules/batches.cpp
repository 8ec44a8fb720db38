#include "economy/rules/batches.hpp"

#include <fmt/format.h>

#include "economy/rules/draws.hpp"
#include "economy/rules/items.hpp"

namespace bursar::economy {
namespace {

refusal claimed_by(const std::string& transaction) {
  return {error_code::already_claimed,
          fmt::format("this reward was claimed by {}",
                      transaction.empty() ? "a transaction that has been archived" : transaction),
          {.transaction = transaction}};
}

void add_up(amounts& sum, const amounts& more) {
  for (const auto& [asset, units] : more) add_capped(sum[asset], units);
}

bool has_changed_too_many_items(const situation& s) {
  amount changes = 0;
  for (const auto& each : s.books.entries_since(s.began)) {
    if (each.remarks.by_time) continue;
    changes += items_not_drawn(each, s.catalog);
    each.for_each<item_record>(
        [&](const item_record& record) { changes += record.place != item_place::passed_on ? 1 : 0; });
  }
  return changes > max_item_changes;
}

/// Each item as the last step left it, with the sum of its changes.
std::vector<item> net_of(const std::vector<const item*>& changes) {
  std::vector<item> net;
  std::map<std::string_view, std::size_t> places;
  for (const auto* each : changes) {
    const auto [place, is_first] = places.emplace(each->id, net.size());
    auto& kept = is_first ? net.emplace_back() : net[place->second];
    const auto sum = kept.change.value_or(0) + each->change.value_or(0);
    kept = *each;
    kept.change = sum;
  }
  return net;
}

}  // namespace

outcome rule_as_step(const situation& s) {
  if (auto key = unique_key(s.request); !key.empty()) {
    const owned_key own{s.request.account, std::move(key)};
    if (const auto* first = s.books.find_key(own)) return claimed_by(first->transaction);
    if (s.books.find_archived_key(own) != nullptr) return claimed_by("");
  }
  auto ruled = apply_rule(s);
  if (const auto* first = std::get_if<result>(&ruled); first != nullptr && first->replayed)
    return claimed_by(first->transaction);
  return ruled;
}

void step_runner::run(std::size_t number, request step,
                      const std::function<outcome(const situation&)>& rule) {
  if (has_changed_too_many_items(whole_)) return;
  const auto asked = std::make_shared<const request>(std::move(step));
  auto ruled = rule({*asked, whole_.books, whole_.catalog, whole_.now, whole_.began, &whole_.request});
  if (auto* refused = std::get_if<refusal>(&ruled)) return note_refusal(number, std::move(*refused), *asked);
  if (const auto* answer = std::get_if<result>(&ruled)) {
    if (!unstored_) unstored_ = reply_to(whole_.request, answer->error, in_step(number, answer->message));
    return;
  }
  auto& place = places_.emplace_back(position{asked->account});
  if (summary_of(*asked).kind == op_kind::condition) return;
  place.sequence =
      whole_.books.record(asked, std::get<effects>(std::move(ruled)), whole_.now, whole_.catalog.version)
          .sequence;
}

void step_runner::note_refusal(std::size_t number, refusal refused, const request& step) {
  if (refused_) return;
  auto& details = refused.details;
  if (std::ranges::count(whole_.books.entries_since(whole_.began), details.transaction,
                         &entry::transaction) != 0) {
    // That transaction will never exist.
    details.transaction.clear();
    refused.message = "an earlier step has done the same";
  }
  if (details.account.empty()) details.account = step.account;
  details.step = number;
  refused.message = in_step(number, refused.message);
  if (whole_.request.force && !step.force && refused.is_passed_by_force)
    refused.message += "; the batch has force, but this step hasn't";
  refused_ = std::move(refused);
}

outcome step_runner::finish(effects made) && {
  if (!unstored_ && has_changed_too_many_items(whole_))
    unstored_ = bad_request(whole_, "one request changes items at most 1500 times");
  if (unstored_ || refused_) whole_.books.roll_back(began_);
  if (unstored_) return std::move(*unstored_);
  if (refused_) return std::move(*refused_);
  made.remarks = summary();
  made.steps_began = began_;
  return made;
}

remarks step_runner::summary() {
  remarks summed;
  amounts net;
  amounts repaid;
  std::vector<const item*> item_changes;
  for (const auto& step : whole_.books.entries_since(began_)) {
    if (step.account != whole_.request.account || !step.is_applied() || step.remarks.by_time) continue;
    for (const auto& line : step.lines) net[line.asset] += line.change;
    step.for_each<item_record>([&](const item_record& each) { item_changes.push_back(&each.item); });
    add_up(summed.discarded, step.remarks.discarded);
    add_up(summed.converted, step.remarks.converted);
    add_up(summed.shortfall, step.remarks.shortfall);
    add_up(repaid, step.repaid());
  }
  auto& kept =
      summed.batch.emplace(batch_summary{std::move(places_), {}, net_of(item_changes), std::move(repaid)});
  for (const auto& [asset, change] : without_zeros(std::move(net)))
    kept.net.push_back({asset, change, whole_.owner().balance(asset)});
  return summed;
}

outcome rule(const batch& op, const situation& s) {
  if (auto invalid = check_draws_come_last(op, s)) return *invalid;
  step_runner steps{s};
  for (std::size_t number = 0; number < op.steps.size(); ++number)
    steps.run(number, as_step_of(s.request, op.steps[number]));
  auto ruled = std::move(steps).finish();
  // Last, since a step may be `invalid`, or have a refusal that comes first.
  auto outdated = check_version(s);
  if (!outdated || std::holds_alternative<result>(ruled)) return ruled;
  if (const auto* refused = std::get_if<refusal>(&ruled);
      refused != nullptr && refused->error < outdated->error)
    return ruled;
  s.books.roll_back(s.began);
  return *outdated;
}

outcome rule(const check& op, const situation& s) {
  if (auto invalid = check_taken_by_count(op.assets, s, pools::allowed)) return *invalid;
  const auto named = find_in_inventory(s.request.account, op.items, s);
  if (auto refused = check_version(s)) return *refused;
  if (named.refused) return *named.refused;
  if (auto refused = posting{s}.pay(op.assets)) return *refused;
  return effects{};
}

}  // namespace bursar::economy
