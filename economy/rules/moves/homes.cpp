#include "economy/rules/moves/homes.hpp"

#include "economy/moves/forms.hpp"
#include "economy/rules/conversions.hpp"

namespace bursar::economy {
namespace {

std::optional<outcome> check_account_open(const std::string& id, const situation& s) {
  const auto& account = s.books.account(id);
  if (is_arriving(account)) {
    return reply_to(
        s.request, error_code::database,
        fmt::format("the import of account {} isn't finished: wait for it, or run it again", in_quotes(id)));
  }
  if (!is_write(s.request) || !is_closed(account)) return std::nullopt;
  return account_closed(id, s);
}

/// Slots, each with its asset.
using slot_refs = std::vector<std::pair<std::string_view, lot_slot*>>;

void follow_merges(const slot_refs& slots, std::string account, const std::string& home, const situation& s) {
  for (std::size_t merges = 0; account != home && !slots.empty() && merges <= max_merged_accounts; ++merges) {
    const auto* closed = s.books.account(account).find_mark<marks::closed>();
    const bool is_merged = closed != nullptr && closed->into_sequence != 0;
    const auto* arrival = is_merged ? s.books.find_row({closed->into, closed->into_sequence}) : nullptr;
    std::map<std::pair<std::string_view, lot_slot>, lot_slot> moved;
    if (arrival != nullptr) {
      arrival->for_each<paid_record>([&](const paid_record& lots) {
        for (const auto& each : lots.changes) {
          if (each.flow == lot_flow::moved) moved[{lots.asset, each.came_from}] = each.left.slot;
        }
      });
    }
    for (const auto& [asset, slot] : slots) {
      const auto* found = find(moved, std::pair{asset, *slot});
      if (*slot != loose_slot) *slot = found != nullptr ? *found : new_slot;
    }
    account = is_merged ? closed->into : home;
  }
}

}  // namespace

bool is_closed(const account_view& account) {
  return account.find_mark<marks::closed>() != nullptr;
}

bool is_arriving(const account_view& account) {
  const auto* opened = account.find_mark<marks::imported>();
  return opened != nullptr && !opened->is_finished();
}

bool is_open(const account_view& account) {
  return !is_closed(account) && !is_arriving(account);
}

const account_view& home_of(const std::string& account, const situation& s) {
  const auto* last = &s.books.account(account);
  // Only an imported file could make a longer chain, or a circle.
  for (std::size_t merges = 0; merges < max_merged_accounts; ++merges) {
    const auto* closed = last->find_mark<marks::closed>();
    if (closed == nullptr || closed->into.empty()) break;
    last = &s.books.account(closed->into);
  }
  return *last;
}

std::vector<std::string> merged_into(const account_view& account) {
  std::vector<std::string> names;
  for (const auto& [name, mark] : account.all_marks<marks::merged>()) names.push_back(name);
  return names;
}

std::vector<std::string> family_of(const account_view& account) {
  auto names = merged_into(account);
  names.push_back(account.id());
  return names;
}

refusal account_closed(const std::string& id, const situation& s) {
  const auto& home = home_of(id, s).id();
  if (home == id)
    return refusal{
        error_code::account_closed, fmt::format("account {} has been exported", id), {.account = id}};
  return refusal{error_code::account_closed,
                 fmt::format("account {} has been merged into {}", id, home),
                 {.account = id, .into = home}};
}

std::optional<outcome> check_open(const situation& s) {
  if (is_any_of<move_in, history, lookup>(s.request)) return std::nullopt;
  if (is_any_of<move_out>(s.request) && !is_arriving(s.owner())) return std::nullopt;
  auto barred = check_account_open(s.request.account, s);
  // Each step answers for its own.
  if (barred || is_any_of<batch>(s.request)) return barred;
  for (const auto& party : other_parties(s.request)) {
    if (!barred) barred = check_account_open(party, s);
  }
  return barred;
}

entry as_it_stands(const entry& stored, const std::string& home, const situation& s) {
  auto given = in_todays_assets(as_first_given(stored), s);
  if (given.account == home || !given.records) return given;
  slot_refs slots;
  for (auto& each : *given.records) {
    auto* lots = std::get_if<paid_record>(&each);
    if (lots == nullptr) continue;
    for (auto& change : lots->changes) slots.emplace_back(lots->asset, &change.left.slot);
  }
  follow_merges(slots, given.account, home, s);
  return given;
}

void move_slots(paid_lots& lots, const std::string& asset, const std::string& account,
                const std::string& home, const situation& s) {
  slot_refs slots;
  for (auto& each : lots) slots.emplace_back(asset, &each.slot);
  follow_merges(slots, account, home, s);
}

}  // namespace bursar::economy
