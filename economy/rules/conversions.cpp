#include "economy/rules/conversions.hpp"

#include "economy/rules/deals.hpp"
#include "economy/rules/initial.hpp"
#include "economy/rules/moves/homes.hpp"
#include "economy/rules/posting.hpp"
#include "economy/rules/time.hpp"

namespace bursar::economy {
namespace {

amount converted_on_hold(const account_view& account, const std::string& asset) {
  const auto* noted = account.find_mark<marks::converted>(asset);
  return noted != nullptr ? noted->units : 0;
}

/// The first to expire, since what it becomes may be due too. Empty for none.
std::string next_to_convert(const account_view& account, const situation& s) {
  std::pair<timestamp, std::string> first{never, ""};
  const auto consider = [&](const std::string& asset) {
    if (const auto& terms = s.catalog.terms_of(asset); terms.has_converted(s.now))
      first = std::min(first, {terms.expires.value(), asset});
  };
  if (may_have_lapsed(account, s))
    std::ranges::for_each(account.had_among(s.catalog.index.expiring), consider);
  for (const auto& [asset, units] : account.all_on_hold()) {
    if (units > converted_on_hold(account, asset)) consider(asset);
  }
  for (const auto& [asset, owed] : account.debts()) consider(asset);
  return first.second;
}

/// No cap applies, since time can't be refused. Only what is past the bound of any balance is lost.
void give_proceeds(const std::string& asset, amount units, posting& wallet, const situation& s) {
  for (const auto& [becomes, rate] : s.catalog.terms_of(asset).becomes) {
    const auto room = left_of(max_amount, wallet.balance(becomes) + wallet.account().on_hold(becomes));
    wallet.receive(becomes, {std::min(capped_product(rate, units), room)});
  }
}

void convert_debt(const std::string& asset, posting& wallet, const situation& s) {
  const auto owed = s.owner().owed(asset);
  wallet.move_debt(asset, -owed);
  for (const auto& [becomes, rate] : s.catalog.terms_of(asset).becomes)
    wallet.move_debt(becomes, std::min(capped_product(rate, owed), max_amount - s.owner().owed(becomes)));
}

/// The units in hand, or else those on hold, or else the debt. A trace can then tell which gave what.
effects convert_some(const std::string& asset, const situation& s) {
  const auto in_hand = s.owner().balance(asset);
  const auto on_hold = s.owner().on_hold(asset);
  const auto noted = converted_on_hold(s.owner(), asset);
  // Those in hand that a hold has returned are converted already.
  const auto units = in_hand != 0 ? left_of(in_hand, left_of(noted, on_hold)) : left_of(on_hold, noted);
  effects made;
  posting wallet{s};
  if (in_hand != 0) wallet.drop_lapsed(asset);
  if (units != 0) give_proceeds(asset, units, wallet, s);
  if (in_hand == 0 && units == 0) convert_debt(asset, wallet, s);
  wallet.close(made);
  if (units != 0) made.remarks.converted[asset] = units;
  note_lapse_of_initial(made.remarks.converted, made, s);
  if (const auto still = in_hand != 0 ? std::min(noted, on_hold) : on_hold; still != noted)
    made.records.emplace_back(set_units<marks::converted>(asset, still, s.now));
  return made;
}

}  // namespace

void convert_expired(const std::string& account, const situation& s) {
  const auto& owner = s.books.account(account);
  for (std::string asset; is_open(owner) && !(asset = next_to_convert(owner, s)).empty();) {
    record_by_time({.account = account, .op = expire{}}, s,
                   [&](const situation& passing) { return convert_some(asset, passing); });
  }
}

entry in_todays_assets(entry stored, const situation& s) {
  if (!s.catalog.index.has_conversions) return stored;
  amounts changes;
  for (const auto& line : stored.lines) changes[line.asset] = line.change;
  stored.lines.clear();
  for (const auto& [asset, change] : s.catalog.as_converted(std::move(changes), s.now))
    stored.lines.push_back({asset, change});
  if (!stored.records) return stored;

  const auto convert = [&](amounts& goods) { goods = s.catalog.as_converted(std::move(goods), s.now); };
  amounts owed;
  amounts repaid;
  std::vector<record> kept;
  for (auto& each : *stored.records) {
    if (const auto* debt = std::get_if<debt_record>(&each)) {
      owed[debt->asset] = debt->owed;
      repaid[debt->asset] = debt->repaid;
      continue;
    }
    if (auto* end = std::get_if<hold_end_record>(&each)) convert(end->assets);
    if (auto* done = std::get_if<receipt_record>(&each)) {
      convert(done->returned);
      convert(done->expired);
    }
    kept.push_back(std::move(each));
  }
  convert(owed);
  convert(repaid);
  for (const auto& [asset, units] : owed) kept.emplace_back(debt_record{asset, units, repaid[asset]});
  stored.records = std::move(kept);
  return stored;
}

}  // namespace bursar::economy
