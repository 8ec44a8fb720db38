#include "books/audit/claims.hpp"

#include <fmt/format.h>

#include "books/audit/findings.hpp"
#include "books/audit/schema_1.hpp"
#include "persistence/old_receipts.hpp"

namespace bursar::books {
namespace {

using economy::in_quotes;

std::size_t bucket_of(const claim_row& claim) {
  return std::size_t{static_cast<unsigned char>(claim.name.at(0))} << 8U |
         static_cast<unsigned char>(claim.name.at(1));
}

/// By name, whether the row that each claim points to made it. It leaves out a claim whose row is missing,
/// edited or unreadable.
std::map<std::string, bool> which_were_made(store& db, const std::vector<claim_row>& claims) {
  std::map<codec::position, std::vector<const std::string*>> by_row;
  std::vector<codec::position> places;
  for (const auto& claim : claims) {
    if (!by_row.contains(claim.made_by)) places.push_back(claim.made_by);
    by_row[claim.made_by].push_back(&claim.name);
  }
  std::map<std::string, bool> verdicts;
  for_each_row(db, places, [&](const codec::row& row) {
    const auto entry = intact_entry(row);
    if (!entry) return;
    std::set<std::string> made;
    if (const auto old = entry->is_of_schema_1() ? possible_claim(*entry) : old_receipt_claim(*entry))
      made.insert(codec::digest(*old));
    entry->for_each_claim([&](const std::string& name) { made.insert(codec::digest(name)); });
    for (const auto* name : by_row.at({row.account, row.sequence})) verdicts[*name] = made.contains(*name);
  });
  return verdicts;
}

std::vector<wrong_claim> strays_among(store& db, const std::vector<claim_row>& claims,
                                      const suspects& doubted) {
  const auto were_made = which_were_made(db, claims);
  std::vector<wrong_claim> strays;
  std::vector<const claim_row*> rowless;
  std::vector<const std::string*> accounts;
  const auto add_stray = [&](const claim_row& claim) {
    strays.push_back({claim.name, std::nullopt, claim.made_by,
                      of_account(claim.made_by.account, fmt::format("has a claim that row {} didn't make",
                                                                    claim.made_by.sequence))});
  };
  for (const auto& claim : claims) {
    const auto* made = economy::find(were_made, claim.name);
    if (made != nullptr && !*made) add_stray(claim);
    if (made != nullptr) continue;
    rowless.push_back(&claim);
    accounts.push_back(&claim.made_by.account);
  }
  // A row that is lost from among others is named as such, and its claim must stand.
  account_rows stored{db, accounts};
  for (const auto* claim : rowless) {
    const auto& [account, sequence] = claim->made_by;
    const auto& row = stored.of(account);
    // An archived row's claims go with it.
    const bool is_left_over = sequence <= row.archived.sequence && doubted.trusts(claim->made_by);
    if (sequence < 1 || sequence > row.head.sequence || is_left_over) add_stray(*claim);
  }
  return strays;
}

}  // namespace

void claim_check::add(const economy::entry& entry) {
  entry.for_each_claim([&](const std::string& claim) {
    added_.push_back({claim, {codec::digest(claim), {entry.account, entry.sequence}}});
  });
  if (const auto claim = old_receipt_claim(entry))
    added_.push_back({*claim, {codec::digest(*claim), {entry.account, entry.sequence}}, true});
}

std::vector<wrong_claim> claim_check::check_added(store& db, std::vector<row_fault>& damage) {
  auto added = std::exchange(added_, {});
  std::set<std::string> names;
  for (const auto& claim : added) names.insert(claim.row.name);
  const auto stored = stored_claims(db, names);

  std::vector<claim_row> rivals;
  std::erase_if(added, [&](const made_claim& claim) {
    const auto* found = economy::find(stored, claim.row.name);
    const bool is_right = found != nullptr && *found == claim.row.made_by;
    if (is_right) ++confirmed_[bucket_of(claim.row)];
    if (!is_right && found != nullptr) rivals.push_back({claim.row.name, *found});
    return is_right;
  });
  auto were_made = which_were_made(db, rivals);
  std::map<std::string, codec::position> first_made;
  for (const auto& rival : rivals) {
    if (were_made[rival.name]) first_made[rival.name] = rival.made_by;
  }

  std::vector<wrong_claim> wrong;
  // A row that made a claim comes before those that may hold it.
  std::ranges::stable_sort(added, {}, &made_claim::may_be_anothers);
  for (const auto& [text, row, may_be_anothers] : added) {
    if (may_be_anothers && first_made.contains(row.name)) continue;
    const auto said = fmt::format("row {} made the claim {}", row.made_by.sequence, in_quotes(text));
    if (const auto [first, is_first] = first_made.emplace(row.name, row.made_by); !is_first) {
      damage.push_back({row.made_by, fmt::format("{}, and so did row {} of account {}", said,
                                                 first->second.sequence, in_quotes(first->second.account))});
    } else if (const auto* found = economy::find(stored, row.name)) {
      wrong.push_back({row.name, row.made_by, *found,
                       of_account(row.made_by.account, said + ", which is stored for another row")});
    } else {
      wrong.push_back({row.name, row.made_by, std::nullopt,
                       of_account(row.made_by.account, said + ", which isn't stored")});
    }
  }
  return wrong;
}

std::optional<std::vector<wrong_claim>> claim_check::check_next_stored(store& db, std::size_t page_rows,
                                                                       const suspects& doubted) {
  auto page = db.read(query::scan<claim_row>{{scanned_to_}, page_rows});
  if (page.empty()) return std::nullopt;
  scanned_to_ = page.back().name;
  std::map<std::size_t, std::uint32_t> counts;
  for (const auto& claim : page) ++counts[bucket_of(claim)];
  // The buckets at its ends may go on in other pages.
  const auto first = counts.begin()->first;
  const auto last = counts.rbegin()->first;
  std::erase_if(page, [&](const claim_row& claim) {
    const auto bucket = bucket_of(claim);
    return bucket != first && bucket != last && counts[bucket] == confirmed_[bucket];
  });
  return strays_among(db, page, doubted);
}

}  // namespace bursar::books
