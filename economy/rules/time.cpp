#include "economy/rules/time.hpp"

#include "economy/rules/conversions.hpp"
#include "economy/rules/holds.hpp"
#include "economy/rules/initial.hpp"
#include "economy/rules/moves/homes.hpp"
#include "economy/rules/posting.hpp"
#include "economy/rules/regen.hpp"
#include "economy/rules/rentals.hpp"

namespace bursar::economy {
namespace {

/// About one commit's worth.
constexpr std::size_t allowance = 1000;

std::map<std::string, const marks::expiries*> lot_marks(const account_view& account, const situation& s) {
  if (!s.catalog.index.has_lots) return {};
  return account.all_marks<marks::expiries>();
}

timestamp first_lapse_of(const std::string& asset, const account_view& account, const catalog& terms) {
  const auto* kept = account.find_mark<marks::expiries>(asset);
  const auto end = account.balance(asset) != 0 ? terms.terms_of(asset).expires.value_or(never) : never;
  return kept != nullptr && !kept->lots.empty() ? std::min(kept->lots.front().at, end) : end;
}

/// Records an `expire`, if any of the account's units have lapsed.
void expire_lapsed(const std::string& account, const situation& s) {
  const auto& owner = s.books.account(account);
  if (!may_have_lapsed(owner, s)) return;
  std::set<std::string> due;
  for (auto& asset : owner.had_among(s.catalog.index.expiring)) {
    if (s.catalog.terms_of(asset).has_expired(s.now)) due.insert(std::move(asset));
  }
  for (const auto& [asset, kept] : lot_marks(owner, s)) {
    if (!kept->lots.empty() && kept->lots.front().at <= s.now) due.insert(asset);
  }
  if (due.empty()) return;
  record_by_time({.account = account, .op = expire{}}, s, [&](const situation& passing) {
    effects made;
    posting wallet{passing};
    amounts lapsed;
    for (const auto& asset : due) {
      wallet.drop_lapsed(asset);
      lapsed[asset] = owner.balance(asset) - wallet.balance(asset);
    }
    wallet.close(made);
    note_lapse_of_initial(lapsed, made, passing);
    return made;
  });
}

std::size_t allowance_left(const situation& s) {
  return allowance - std::min(s.books.work_of_time(), allowance);
}

/// Before time changes the balance of a `plus`, since the new `up_to` mustn't count backwards.
void regenerate_as_it_stands(const std::string& account, const situation& s) {
  if (!s.catalog.index.raised_by.empty() && s.books.account(account).version() != 0) regenerate(account, s);
}

}  // namespace

bool may_have_lapsed(const account_view& account, const situation& s) {
  const auto& state = account.committed();
  if (state.balances.size() <= account_state::few_assets) return true;
  const account_view committed{account.id(), &state};
  auto& known = state.lapses ? *state.lapses : state.lapses.emplace();
  const auto add = [&](const std::string& asset) {
    known.first = std::min(known.first, first_lapse_of(asset, committed, s.catalog));
  };
  std::ranges::for_each(std::exchange(known.changed, {}), add);
  // What was first may have gone since.
  if (known.catalog != s.catalog.index.id || known.first <= s.now) {
    known = {s.catalog.index.id, never};
    for (const auto& [asset, units] : state.balances) add(asset);
  }
  const auto has_lapsed = [&](const std::string& asset) {
    return first_lapse_of(asset, account, s.catalog) <= s.now;
  };
  return known.first <= s.now || std::ranges::any_of(account.changes().balances, [&](const auto& each) {
           return has_lapsed(each.first);
         });
}

void let_time_pass(const std::string& account, const situation& s) {
  regenerate_as_it_stands(account, s);
  give_initial(account, s);
  if (has_lapsed_holds(s.books.account(account), s.now) && !s.books.is_behind(account))
    release_lapsed_holds(account, allowance_left(s), s);
  if (!expire_rentals(account, allowance_left(s), s)) s.books.await_time(account);
  if (s.catalog.index.has_conversions) {
    // What an asset becomes may regenerate, and mustn't take the place of that.
    if (!s.catalog.index.regenerating.empty()) regenerate(account, s);
    convert_expired(account, s);
  }
  if (s.catalog.index.has_lots || !s.catalog.index.expiring.empty()) expire_lapsed(account, s);
  if (!s.catalog.index.regenerating.empty()) regenerate(account, s);
}

void catch_up(const std::string& account, const situation& s) {
  regenerate_as_it_stands(account, s);
  if (!s.books.is_behind(account)) release_lapsed_holds(account, allowance, s);
  expire_rentals(account, allowance, s);
}

void confirm_lapse(const refusal& refused, const situation& s) {
  const auto& account = refused.details.account;
  if (refused.error != error_code::hold_expired && refused.error != error_code::item_not_held) return;
  const auto& owner = s.books.account(account);
  if (refused.error == error_code::item_not_held && owner.all_marks<marks::rented>().empty()) return;
  if (has_lapsed_holds(owner, s.now) || has_lapsed_rentals(owner, s.now)) catch_up(account, s);
}

void record_by_time(request cause, const situation& s, const std::function<effects(const situation&)>& rule) {
  if (!is_open(s.books.account(cause.account))) return;
  const auto kept = std::make_shared<const request>(std::move(cause));
  const situation passing{*kept, s.books, s.catalog, s.now, s.began};
  auto made = rule(passing);
  const auto version = passing.owner().version();
  const auto* last = passing.owner().find_mark<marks::idle_span>();
  const auto from = last != nullptr && last->to_version == version ? last->from_version : version;
  made.records.emplace_back(put_mark("", marks::idle_span{from, version + 1, s.now}));
  made.remarks.by_time = true;
  s.books.record(kept, std::move(made), s.now, s.catalog.version);
}

bool only_time_wrote(const account_view& account, std::int64_t from, std::int64_t to) {
  const auto* run = account.find_mark<marks::idle_span>();
  return run != nullptr && run->from_version <= from && from <= to && to <= run->to_version;
}

std::map<std::string, std::vector<expiry>> expiries_in(const account_view& account, const situation& s) {
  std::map<std::string, lot_list> lots;
  for (const auto& [asset, kept] : lot_marks(account, s)) lots[asset] = kept->lots;
  for (const auto& asset : account.had_among(s.catalog.index.expiring)) {
    const auto end = s.catalog.terms_of(asset).expires.value();
    auto earlier = take_lapsed(lots[asset], end);
    if (const auto rest = account.balance(asset) - units_in(earlier); rest > 0)
      earlier.push_back({rest, end});
    lots[asset] = std::move(earlier);
  }
  std::map<std::string, std::vector<expiry>> listed;
  for (auto& [asset, list] : lots) listed[asset] = expiries_of(std::move(list));
  return listed;
}

amount count_lapsed(const std::string& asset, amount units, lot_list& lots, const situation& s) {
  if (!s.catalog.terms_of(asset).has_expired(s.now))
    return std::min(units_in(take_lapsed(lots, s.now)), units);
  lots.clear();
  return units;
}

}  // namespace bursar::economy
