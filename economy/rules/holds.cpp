// An account's marks keep what its open holds add up to, and when the first lapses. So only a request that
// ends a hold, or that comes after that time, asks about any.
#include "economy/rules/holds.hpp"

#include <utility>

#include <fmt/format.h>

#include "economy/rules/archived.hpp"
#include "economy/rules/items.hpp"
#include "economy/rules/moves/homes.hpp"
#include "economy/rules/posting.hpp"
#include "economy/rules/prices.hpp"
#include "economy/rules/time.hpp"

namespace bursar::economy {
namespace {

using due_time = std::optional<timestamp>;

due_time due_in(const account_view& account) {
  return account.first_lapse(marks::first_lapse::of_holds);
}

void set_due(due_time next, const situation& s, effects& made) {
  if (next != due_in(s.owner()))
    made.records.emplace_back(set_first_lapse(marks::first_lapse::of_holds, next, s.now));
}

void add_on_hold(const amounts& assets, amount sign, const situation& s, effects& made) {
  for (const auto& [asset, units] : assets) {
    const auto total = s.owner().on_hold(asset) + sign * units;
    made.records.emplace_back(set_units<marks::on_hold>(asset, total, s.now));
  }
}

using parcels = std::map<std::string, parcel>;

/// A hold, as the entry that opened it tells.
struct opening {
  sequence_number sequence;
  hold_record terms;
  /// Its assets that aren't items.
  amounts counted;
  parcels goods{};
  std::vector<item_record> items{};

  opening(const entry& opened, const catalog& known)
      : sequence(opened.sequence), terms(*opened.opened_hold()), counted(terms.assets) {
    opened.for_each<item_record>([&](const item_record& each) {
      counted.erase(each.item.asset);
      items.push_back(each);
    });
    opened.for_each<lot_record>([&](const lot_record& each) { goods[each.asset].lots = each.taken; });
    opened.for_each<paid_record>([&](const paid_record& each) {
      for (const auto& change : each.changes) {
        if (change.hold != 0) goods[each.asset].paid.push_back(change.part());
      }
    });
    for (const auto& [asset, units] : counted) {
      auto& held = goods[asset];
      held.units = units;
      // It was set aside before the asset was paid.
      if (held.paid.empty() && known.is_paid(asset)) held.paid = {{.units = units}};
    }
  }

  [[nodiscard]] bool lapses_with_an_item() const {
    return terms.until && std::ranges::any_of(items, [this](const item_record& each) {
             return each.item.until == terms.until;
           });
  }

  /// Those of `counted` that haven't lapsed.
  [[nodiscard]] amounts live(const situation& s) const {
    auto left = counted;
    for (auto& [asset, units] : left) {
      auto lots = goods.at(asset).lots;
      units -= count_lapsed(asset, units, lots, s);
    }
    return without_zeros(std::move(left));
  }
};

std::optional<opening> find_hold(const std::string& id, const situation& s) {
  const auto* opened = find_transaction(id, s.request.account, s);
  // So that the load which brings the hold also says whether it has ended.
  if (const auto parsed = parse_transaction_id(id))
    s.books.find_claim(hold_end_claim({s.request.account, parsed->sequences.front()}));
  return opened != nullptr && opened->opened_hold() != nullptr ? std::optional{opening{*opened, s.catalog}}
                                                               : std::nullopt;
}

result no_such_hold(const std::string& id, const situation& s) {
  // An open hold stays.
  if (may_be_archived(id, s.owner())) return in_the_archive(s.owner(), s);
  return reply_to(s.request, error_code::unknown_transaction,
                  fmt::format("account {} made no hold {}; give the account that made it, and the "
                              "transaction of the hold or, in a batch, of its step",
                              in_quotes(s.request.account), in_quotes(id)));
}

std::optional<refusal> check_not_ended(const std::string& id, const opening& held, const situation& s) {
  const auto* end = s.books.find_claim(hold_end_claim({s.request.account, held.sequence}));
  if (end != nullptr && !(end->remarks.by_time && held.terms.until && *held.terms.until <= end->time)) {
    return refusal{
        error_code::hold_closed,
        fmt::format("hold {} was ended by the {} {}", id, op_name(*end->request), end->transaction),
        {.transaction = end->transaction}};
  }
  if (end == nullptr && (!held.terms.until || s.now < *held.terms.until)) return std::nullopt;
  if (end == nullptr) s.books.await_time(s.request.account);
  return refusal{
      error_code::hold_expired,
      fmt::format("hold {} has lapsed{}", id, held.lapses_with_an_item() ? ", with a rented item" : ""),
      {}};
}

due_time due_without(const opening& held, const situation& s) {
  if (const auto due = due_in(s.owner()); held.terms.until != due || !due) return due;
  if (s.owner().all_on_hold() == held.terms.assets) return std::nullopt;
  for (const auto& other : s.books.find_due_holds({s.request.account, 2})) {
    if (other.at.sequence != held.sequence) return other.until;
  }
  return std::nullopt;
}

/// The account's side of a hold's end. No cap applies to what returns, since it has counted all along.
/// Units that have lapsed return too, and the next `expire` takes them.
/// `held` has only the goods that return.
effects end_hold(const opening& held, parcels captured, item_place place, due_time next_due,
                 const situation& s) {
  effects made;
  posting wallet{s};
  const auto flow = place == item_place::destroyed ? lot_flow::spent : lot_flow::moved;
  for (const auto& [asset, units] : held.counted)
    wallet.end_hold(held.sequence, asset, captured[asset], flow, held.goods.at(asset));
  for (const auto& each : held.items) wallet.step(each, place, place == item_place::inventory ? 1 : 0);
  wallet.close(made);
  made.records.emplace_back(hold_end_record{held.sequence, held.terms.assets});
  add_on_hold(held.terms.assets, -1, s, made);
  set_due(next_due, s, made);
  return made;
}

/// What a capture takes of the counted assets that haven't lapsed.
std::variant<amounts, refusal> share_taken(const amounts& wanted, const opening& held, const situation& s) {
  auto left = held.live(s);
  const bool some_have_lapsed = left != held.counted;
  amounts taken;
  const auto lacking =
      draw_price(wanted, 1, s.catalog, [&](const std::string& asset, amount wanted, const auto& /*name*/) {
        const auto part = std::min(left[asset], wanted);
        left[asset] -= part;
        taken[asset] += part;
        return part;
      });
  if (!lacking) return without_zeros(std::move(taken));
  const auto& [name, needed, found] = *lacking;
  return refusal{
      error_code::insufficient,
      fmt::format("needs {} {}, the hold has {}{}", needed, name, found,
                  some_have_lapsed ? "; some of its units have lapsed, so name the assets to take" : ""),
      {.asset = name, .needed = needed, .held = found}};
}

/// Otherwise a hold would keep goods from the debt for them.
std::optional<refusal> check_not_owed(const amounts& taken, const situation& s) {
  for (const auto& [asset, units] : taken) {
    const auto owed = s.owner().owed(asset);
    if (owed == 0) continue;
    // A hold that has lapsed may yet pay it.
    s.books.await_time(s.request.account);
    return refusal{error_code::insufficient,
                   fmt::format("needs {} {}, and the account owes {}; release the hold", units, asset, owed),
                   {.asset = asset, .needed = units, .held = 0}};
  }
  return std::nullopt;
}

/// Takes so many units that haven't lapsed.
parcel take_live(parcel& goods, amount units, timestamp now) {
  const auto lapsed = take_lapsed(goods.lots, now);
  auto taken = take_first(goods, units);
  add_lots(goods.lots, lapsed);
  return taken;
}

std::optional<result> check_can_be_held(const amounts& assets, const situation& s) {
  for (const auto& [name, units] : assets) {
    for (const auto& asset : s.catalog.members_of(name)) {
      if (s.catalog.terms_of(asset).is_personal())
        return bad_request(s, "{} has regen or extends, so it can't be put on hold", in_quotes(asset));
    }
  }
  return check_taken_by_count(assets, s, pools::allowed);
}

open_hold show(const entry& opened, const situation& s) {
  opening held{opened, s.catalog};
  open_hold shown{.transaction = opened.transaction,
                  .account = opened.account,
                  .assets = held.live(s),
                  .until = held.terms.until,
                  .reason = opened.request->reason,
                  .metadata = opened.request->metadata};
  if (!held.terms.to.empty()) shown.to = held.terms.to;
  for (auto& [asset, goods] : held.goods) {
    const auto& terms = s.catalog.terms_of(asset);
    auto lapsed = take_lapsed(goods.lots, std::min(s.now, terms.expires.value_or(s.now)));
    if (const auto rest = goods.units - units_in(lapsed); rest > 0 && terms.has_expired(s.now))
      lapsed.push_back({rest, terms.expires.value()});
    if (!lapsed.empty()) shown.lapsed[asset] = expiries_of(std::move(lapsed));
  }
  for (auto& each : held.items) shown.items.emplace_back(std::move(each.item)).change.reset();
  return shown;
}

}  // namespace

void open_hold_with(hold_record opened, effects& made, const situation& s) {
  for (const auto& each : made.records) {
    const auto* held = std::get_if<item_record>(&each);
    if (held != nullptr && held->item.until)
      opened.until = std::min(opened.until.value_or(never), *held->item.until);
  }
  add_on_hold(opened.assets, 1, s, made);
  if (const auto until = opened.until) set_due(std::min(*until, due_in(s.owner()).value_or(*until)), s, made);
  made.records.emplace_back(std::move(opened));
}

outcome rule(const hold& op, const situation& s) {
  if (auto invalid = check_can_be_held(op.assets, s)) return *invalid;
  const due_time until = op.lasts ? s.now + *op.lasts : op.until;
  if (until && *until <= s.now) return bad_request(s, "until has passed");
  auto named = find_in_inventory(s.request.account, op.items, s);
  if (auto refused = check_not_frozen(s.owner(), s)) return *refused;
  if (auto refused = check_version(s)) return *refused;

  effects made;
  posting wallet{s};
  auto refused = std::move(named.refused);
  keep_first(refused, wallet.send(op.assets));
  wallet.set_aside();
  for (const auto& each : named.items) wallet.step(each, item_place::on_hold, -1);
  keep_first(refused, wallet.check_caps());
  wallet.close(made);
  hold_record opened{{}, op.to, until};
  for (const auto& line : made.lines) opened.assets[line.asset] = -line.change;
  if (!op.to.empty()) {
    // Nobody else could capture it.
    keep_first(refused, check_tradable(s.request.account, op.assets, named.items, s));
    keep_first(refused, check_tradable(s.request.account, opened.assets, {}, s));
  }
  if (refused) return *refused;
  open_hold_with(std::move(opened), made, s);
  return made;
}

outcome rule(const capture& op, const situation& s) {
  auto held = find_hold(op.of, s);
  if (!held) return no_such_hold(op.of, s);
  if (const auto& named = held->terms.to;
      !named.empty() && named != op.to && home_of(named, s).id() != op.to) {
    return bad_request(s, "this hold is for account {}, so to must name it",
                       in_quotes(home_of(named, s).id()));
  }
  const auto named_assets = op.assets.only.value_or(held->counted);
  for (const auto& [id, units] : named_assets) {
    if (!s.catalog.is_unique(id)) continue;
    return bad_request(s, "a capture takes all the hold's items, and none by count: leave {} out of assets",
                       in_quotes(id));
  }
  if (auto invalid = check_declared(named_assets, s, pools::allowed)) return *invalid;
  if (auto refused = check_not_ended(op.of, *held, s)) return *refused;
  for (const auto& id : accounts_of(s.request)) {
    if (auto refused = check_not_frozen(s.books.account(id), s)) return *refused;
  }
  if (auto refused = check_version(s)) return *refused;

  const auto share = share_taken(named_assets, *held, s);
  const auto* taken = std::get_if<amounts>(&share);
  if (!op.to.empty()) {
    if (auto refused =
            check_tradable(s.request.account, taken != nullptr ? *taken : named_assets, held->items, s))
      return *refused;
  }
  if (taken == nullptr) return std::get<refusal>(share);
  if (auto refused = check_not_owed(*taken, s)) return *refused;
  parcels captured;
  for (const auto& [asset, units] : *taken) captured[asset] = take_live(held->goods.at(asset), units, s.now);
  auto made = end_hold(*held, captured, op.to.empty() ? item_place::destroyed : item_place::passed_on,
                       due_without(*held, s), s);
  if (op.to.empty()) return made;

  posting receiver{s.books.account(op.to), s};
  for (const auto& [asset, goods] : captured) receiver.receive(asset, goods);
  for (const auto& each : held->items) receiver.receive(each);
  if (auto refused = receiver.check_caps()) return naming_account(*refused);
  receiver.close(made);
  return made;
}

outcome rule(const release& op, const situation& s) {
  const auto held = find_hold(op.of, s);
  if (!held) return no_such_hold(op.of, s);
  const auto ended = check_not_ended(op.of, *held, s);
  // Its maker didn't choose that time, and wants just what the lapse has done.
  if (ended && (ended->error != error_code::hold_expired || !held->lapses_with_an_item())) return *ended;
  if (auto refused = check_version(s)) return *refused;
  if (ended) return effects{};
  return end_hold(*held, {}, item_place::inventory, due_without(*held, s), s);
}

outcome rule(const holds& op, const situation& s) {
  // One more than the limit shows whether there is a next page.
  const auto listed = s.books.find_holds({s.request.account, op.after.value_or(0), op.limit + 1});
  auto reply = reply_to(s.request);
  page_room room;
  for (std::size_t index = 0; index < listed.size(); ++index) {
    const auto& each = listed[index];
    if (std::cmp_equal(index, op.limit) || room.is_full()) {
      reply.next = listed[index - 1].number;
      break;
    }
    const auto* opened = s.books.find_row(each.at);
    if (opened != nullptr) room.add(*opened);
    // The audit names a listing that is wrong. It mustn't hide the rest of an inbox.
    const bool is_true = opened != nullptr && opened->listing() == each;
    if (is_true && (!each.until || s.now < *each.until)) reply.holds.push_back(show(*opened, s));
  }
  return reply;
}

void release_for_refund(const position& opened, const situation& s) {
  const auto* row = s.books.find_row(opened);
  if (row == nullptr || row->opened_hold() == nullptr ||
      s.books.find_claim(hold_end_claim(opened)) != nullptr)
    return;
  const opening held{*row, s.catalog};
  record_by_time(
      {.account = opened.account, .op = release{row->transaction}, .reason = "its goods were refunded"}, s,
      [&](const situation& ending) {
        return end_hold(held, {}, item_place::inventory, due_without(held, ending), ending);
      });
}

bool has_lapsed_holds(const account_view& account, timestamp now) {
  const auto due = due_in(account);
  return due && *due <= now;
}

void release_lapsed_holds(const std::string& account, std::size_t most, const situation& s) {
  const auto has_lapsed = [&](due_time until) { return until && *until <= s.now; };
  const auto limit = s.books.work_of_time() + most;
  if (most == 0) return s.books.note_behind(account);
  // Usually one has lapsed. The one after the last says when the next is due.
  constexpr std::size_t few = 8;
  auto due = s.books.find_due_holds({account, few});
  if (due.size() == few && has_lapsed(due.back().until)) due = s.books.find_due_holds({account, most + 1});

  // One whose rows are wrong stays due, for the audit and the alert to find.
  due_time skipped;
  std::size_t unread = 0;
  for (std::size_t index = 0; index < due.size() && has_lapsed(due[index].until); ++index) {
    if (s.books.work_of_time() >= limit) return s.books.note_behind(account);
    const auto earlier_guesses = s.books.guesses_made();
    const auto* opened = s.books.find_row(due[index].at);
    if (s.books.guesses_made() != earlier_guesses) {
      // Only a hold's row shows how much of the allowance it takes. So a load reads few more than are known
      // to fit.
      const auto read = index - unread++;
      if (unread >= few * (read + 1)) return s.books.note_behind(account);
      continue;
    }
    if (opened == nullptr || opened->listing() != due[index] ||
        s.books.find_claim(hold_end_claim(due[index].at)) != nullptr) {
      if (!skipped) skipped = due[index].until;
      continue;
    }
    const opening held{*opened, s.catalog};
    const auto next_due = skipped || index + 1 == due.size() ? skipped : due[index + 1].until;
    record_by_time({.account = account, .op = release{opened->transaction}}, s, [&](const situation& lapse) {
      return end_hold(held, {}, item_place::inventory, next_due, lapse);
    });
  }
}

}  // namespace bursar::economy
