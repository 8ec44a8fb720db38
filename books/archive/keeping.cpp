#include "books/archive/keeping.hpp"

#include "economy/log/places.hpp"
#include "economy/moves/forms.hpp"
#include "economy/rules/receipts/parts.hpp"

namespace bursar::books {
namespace {

using economy::is_any_of;

bool is_a_gift(const economy::entry& each) {
  return each.is_applied() && is_any_of<grant, reward>(*each.request);
}

bool takes_in_a_merge(const economy::entry& each) {
  return is_any_of<merge>(*each.request) && each.account != each.request->account;
}

bool is_carried(const economy::entry& each) {
  return each.last<economy::carried_record>() != nullptr;
}

}  // namespace

bool receipt_finder::names_a_receipt(store& db, const economy::entry& whole) {
  if (whole.request->key.starts_with(economy::regrant_key_prefix)) return true;
  const auto is_receipt = [&](const request& asked) {
    const auto* claim = std::get_if<reward>(&asked.op);
    if (claim == nullptr || claim->source.empty()) return false;
    if (claim->payment) return true;
    const auto* exclusive = catalogs_.find(db, whole.catalog_version, [](const economy::catalog& terms) {
      std::set<std::string> ids;
      for (const auto& [id, each] : terms.rewards) {
        if (each.exclusive) ids.insert(id);
      }
      return std::pair{ids, ids.size()};
    });
    return exclusive == nullptr || exclusive->contains(claim->reward);
  };
  return is_receipt(*whole.request) || std::ranges::any_of(economy::steps_in(*whole.request), is_receipt);
}

void receipt_finder::look_up_batches(store& db, std::span<const economy::entry* const> entries) {
  std::set<codec::position> places;
  for (const auto* each : entries) {
    if (auto place = is_a_gift(*each) ? economy::batch_place(*each) : std::nullopt) places.insert(*place);
  }
  carts_.clear();
  // One that is gone was no cart.
  for_each_row(db, std::vector(places.begin(), places.end()), [&](const codec::row& row) {
    if (const auto whole = readable_entry(row); !whole || names_a_receipt(db, *whole))
      carts_.insert(row.transaction);
  });
}

bool receipt_finder::is_of_a_receipt(store& db, const economy::entry& each) {
  const auto is_lasting = [&](const economy::claim_record& claim) {
    return !claim.name.starts_with("refund") || !is_any_of<refund>(*each.request);
  };
  if (is_any_of<chargeback>(*each.request) || is_carried(each) ||
      each.count_if<economy::claim_record>(is_lasting) != 0)
    return true;
  if (!is_a_gift(each) && !each.remarks.batch) return false;
  return carts_.contains(each.batch) || names_a_receipt(db, each);
}

void for_each_kept_row(store& db, const std::string& account, economy::sequence_number last_archived,
                       const row_visitor& visit) {
  row_pager pager;
  for (codec::position after{account}; after.sequence < last_archived;) {
    auto [rows, is_last] = pager.next_after(db, after, account + '\0');
    for (auto& row : rows) {
      after.sequence = row.sequence;
      if (row.sequence > last_archived) return;
      visit(std::move(row));
    }
    if (is_last) return;
  }
}

void note_kept(economy::sequence_number row, const std::optional<economy::entry>& kept,
               economy::checkpoint& account) {
  ++account.kept_rows;
  account.kept_sum += row;
  // A chargeback's reversal gives the goods anew.
  if (!kept || !(is_a_gift(*kept) || is_carried(*kept) || takes_in_a_merge(*kept) ||
                 is_any_of<chargeback>(*kept->request)))
    return;
  for (const auto& [asset, moved] : economy::turnover_of(economy::as_first_given(*kept))) {
    auto& latest = account.receipt_expiries.try_emplace(asset, timestamp::min()).first->second;
    for (const auto& each : moved.given.lots) latest = std::max(latest, each.at);
  }
}

bool follows_a_merge(const economy::entry& each) {
  return takes_in_a_merge(each) || each.last<economy::adopted_record>() != nullptr;
}

bool shows_a_receipts_lapse(const economy::entry& each, const economy::checkpoint& account) {
  bool shows = false;
  const auto look_at = [&](const std::string& asset, const economy::lot_list& lots, amount unlisted) {
    const auto* latest = economy::find(account.receipt_expiries, asset);
    const auto may_be_theirs = [&](const economy::lot& part) {
      return part.step.count() == 0 && part.at - part.delay <= *latest;
    };
    shows = shows || (latest != nullptr && (unlisted > 0 || std::ranges::any_of(lots, may_be_theirs)));
  };
  each.for_each<economy::write_off_record>([&](const auto& off) { look_at(off.asset, off.lots, 0); });
  if (!is_any_of<expire>(*each.request)) return shows;
  for (const auto& [asset, moved] : economy::turnover_of(each))
    look_at(asset, moved.taken.lots, moved.taken.units - economy::units_in(moved.taken.lots));
  return shows;
}

economy::sequence_number earlier_row_of(const economy::entry& each) {
  if (const auto* end = each.last<economy::hold_end_record>()) return end->opened;
  const auto* undone = each.remarks.refusal ? nullptr : std::get_if<refund>(&each.request->op);
  const auto id = undone != nullptr ? economy::parse_transaction_id(undone->of) : std::nullopt;
  // No trade is kept.
  return id && id->sequences.size() == 1 ? id->sequences.front() : 0;
}

}  // namespace bursar::books
