#include "economy/rules/initial.hpp"

#include "economy/rules/posting.hpp"
#include "economy/rules/time.hpp"

namespace bursar::economy {

bool is_new_to(const account_view& account, const std::string& asset) {
  return !account.has_ever_had(asset) && account.on_hold(asset) == 0 && account.owed(asset) == 0;
}

bool awaits_initial(const account_view& account, const std::string& asset) {
  if (!is_new_to(account, asset) || account.find_mark<marks::regen>(asset) != nullptr) return false;
  const auto* had = account.find_mark<marks::initial>();
  return had == nullptr || !had->given.contains(asset);
}

amounts initial_given_to(const account_view& account) {
  const auto* had = account.find_mark<marks::initial>();
  return had != nullptr ? had->given : amounts{};
}

void give_initial(const std::string& account, const situation& s) {
  amounts due;
  for (const auto& asset : s.catalog.index.with_initial) {
    if (awaits_initial(s.books.account(account), asset) && !s.catalog.terms_of(asset).has_expired(s.now))
      due[asset] = s.catalog.terms_of(asset).initial.value();
  }
  if (due.empty()) return;
  record_by_time({.account = account, .op = initial{}}, s, [&](const situation& passing) {
    effects made;
    posting wallet{passing};
    for (const auto& [asset, units] : due) wallet.give(asset, units);
    wallet.close(made);
    due.merge(initial_given_to(passing.owner()));
    made.records.emplace_back(put_mark("", marks::initial{std::move(due), s.now}));
    return made;
  });
}

void note_lapse_of_initial(const amounts& lapsed, effects& made, const situation& s) {
  const auto before = initial_given_to(s.owner());
  auto given = before;
  for (const auto& [asset, units] : lapsed) {
    const auto gone = std::min(units, amount_in(before, asset));
    if (gone == 0) continue;
    given[asset] -= gone;
    for (const auto& [becomes, rate] : s.catalog.terms_of(asset).becomes)
      add_capped(given[becomes], capped_product(rate, gone));
  }
  if (given != before) made.records.emplace_back(put_mark("", marks::initial{std::move(given), s.now}));
}

}  // namespace bursar::economy
