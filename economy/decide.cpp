// What holds for every request, whatever its rule does:
//
// - A write's key is looked up first, so a resend gets the first result whatever has changed since.
// - A request leaves all its entries or none. One that is refused leaves only its refusal, and any other
//   that isn't `ok` leaves nothing. What time has done is written with an `ok` write, with a refusal that
//   reports it, or by itself. A dry run is decided like any write, and then leaves nothing.
// - Each ledger line follows from the balance before it, no balance is negative or past `max_amount`, no key
//   or claim is used twice, and a transaction between accounts nets to zero, in units and in money.
// - Nothing is committed or answered on a guess, unless the commit tests that guess: by inserting the key or
//   the claim, by looking among the archived keys, or by counting the stock under its lock.
// - The draft lists every account that a request has read. The commit compares and locks the row of each, so
//   no other process can change one between the decision and the commit.
//
// The first and the last two hold by the shape of `decide`. It and `draft::record` assert the others.
#include "economy/decide.hpp"

#include <absl/numeric/int128.h>
#include <fmt/format.h>

#include "economy/ensure.hpp"
#include "economy/rules/archived.hpp"
#include "economy/rules/dry_runs.hpp"
#include "economy/rules/receipts/chargebacks.hpp"
#include "economy/rules/refunds/earlier.hpp"
#include "economy/rules/time.hpp"

namespace bursar::economy {
namespace {

decision answer(condition needs, result&& reply) {
  return {needs, std::make_unique<result>(std::move(reply))};
}

bool claims_a_receipt(const situation& s) {
  const auto* claim = std::get_if<reward>(&s.request.op);
  return claim != nullptr && is_receipt(*claim, s.catalog);
}

decision answer_repeat(const entry& first, const situation& s) {
  if (claims_a_receipt(s)) {
    auto reply = replay(first, s);
    reply.refunded_by = refunds_of(first, s);
    return answer(condition::fresh_read, std::move(reply));
  }
  if (repeats(*first.request, s.request)) return answer(condition::none, replay(first, s));
  return answer(condition::fresh_read,
                reply_to(s.request, error_code::key_reused,
                         fmt::format("this key was used for a different request: the {} {}",
                                     op_name(*first.request), first.transaction)));
}

decision answer_repeat(const archived_key& first, const situation& s) {
  return answer(
      condition::fresh_read,
      s.books.repeats(first, s.request)
          ? archived_replay(first.error, s)
          : reply_to(s.request, error_code::key_reused,
                     "this key was used for a different request, which has been archived or moved"));
}

result unstored(refusal refused, const situation& s) {
  auto reply = reply_to(s.request, refused.error, std::move(refused.message));
  reply.details = std::move(refused.details);
  reply.version = s.owner().version();
  reply.time = s.now;
  reply.catalog_version = s.catalog.version;
  return reply;
}

bool allows_stale(const request& r) {
  const auto* read = std::get_if<balance>(&r.op);
  return read != nullptr && read->cached;
}

bool moves_net_to_zero(std::span<const entry> written) {
  std::map<std::pair<std::string_view, std::string>, amount> net;
  absl::int128 money = 0;
  for (const auto& each : written) {
    each.for_each<paid_record>([&](const paid_record& lots) {
      for (const auto& change : lots.changes) money += change.flow == lot_flow::moved ? change.money : 0;
    });
    if (changes_supply(each)) continue;
    each.for_each_move([&](const std::string& asset, amount gain) {
      net[{each.transaction, asset}] += gain;
    });
  }
  return money == 0 && std::ranges::all_of(net, [](const auto& sum) { return sum.second == 0; });
}

/// Its result has a `next` if there is more to write.
decision decide_sweep(const situation& s) {
  catch_up(s.request.account, s);
  auto reply = reply_to(s.request);
  if (s.books.is_behind(s.request.account)) reply.next = 1;
  return answer(s.books.entries_since(s.began).empty() ? condition::fresh_read : condition::commit,
                std::move(reply));
}

/// Before a commit that has none of the request's own entries. What time has done goes too, unless there is
/// so much that each request would do it again and get no further.
void drop_entries(const situation& s) {
  s.books.roll_back(s.began);
  if (const auto behind = s.books.fell_behind(); !behind.empty()) catch_up(behind, s);
}

/// Whether its result needs more than its own entry.
bool is_compound(const entry& own) {
  return own.remarks.batch || shows_its_sides(own) || own.remarks.follows_a_notice;
}

decision decide_by_what_is_known(const std::shared_ptr<const request>& asked, const situation& s) {
  if (is_any_of<sweep>(*asked)) return decide_sweep(s);
  if (auto key = is_write(*asked) ? unique_key(*asked) : std::string{}; !key.empty()) {
    const owned_key own{asked->account, std::move(key)};
    if (const auto* first = s.books.find_key(own)) return answer_repeat(*first, s);
    if (const auto* first = s.books.find_archived_key(own)) return answer_repeat(*first, s);
  }

  auto ruled = apply_rule(s);
  const auto own_entry = s.books.entries().size();
  if (auto* made = std::get_if<effects>(&ruled); made != nullptr && !s.books.is_postponed()) {
    s.books.record(asked, std::move(*made), s.now, s.catalog.version);
    if (auto barred = honour_early_notices(s)) {
      s.books.roll_back(s.began);
      ruled = std::move(*barred);
    }
  }
  if (s.books.is_postponed()) {
    drop_entries(s);
    return {condition::another_draft};
  }
  if (std::holds_alternative<effects>(ruled)) {
    ensure(moves_net_to_zero(s.books.entries_since(s.began)), "a transfer doesn't net to zero");
    const auto& own = s.books.entries()[own_entry];
    return is_compound(own) ? answer(condition::commit, first_result(own, s))
                            : decision{condition::commit, nullptr, own_entry};
  }

  ensure(std::ranges::all_of(s.books.entries_since(s.began),
                             [](const entry& each) { return each.remarks.by_time; }),
         "a request that isn't ok has left entries");
  s.books.roll_back(s.began);
  if (auto* refused = std::get_if<refusal>(&ruled)) {
    if (refused->details.account.empty()) refused->details.account = asked->account;
    // A refusal is final for its key, so it is stored. A reward has no key to change, so its refusal isn't,
    // but for that of a receipt and that at a ceiling, which staff must be able to find.
    const bool is_sought = claims_a_receipt(s) || refused->error == error_code::ceiling_reached;
    if (asked->dry_run || (asked->key.empty() && !is_sought))
      return answer(condition::fresh_read, unstored(std::move(*refused), s));
    drop_entries(s);
    confirm_lapse(*refused, s);
    effects stored{.records = links_to_refusal(s), .remarks = {std::move(*refused)}};
    return answer(condition::commit,
                  to_result(s.books.record(asked, std::move(stored), s.now, s.catalog.version)));
  }
  return answer(allows_stale(*asked) ? condition::none : condition::fresh_read,
                std::get<result>(std::move(ruled)));
}

decision decide_where_it_runs(const std::shared_ptr<const request>& sent, const situation& s) {
  if (!summary_of(*sent).follows_its_source) return decide_by_what_is_known(sent, s);
  const auto asked = follow_source(s);
  return decide_by_what_is_known(asked, {*asked, s.books, s.catalog, s.now, s.began});
}

decision without_its_entries(decision made, const situation& s) {
  if (made.needs == condition::another_draft) return made;
  auto reply = made.take_result(s.books.entries());
  show_as_dry_run(reply, s);
  s.books.roll_back(s.began);
  return answer(made.needs == condition::commit ? condition::fresh_read : made.needs, std::move(reply));
}

/// The latest date among them that another engine's clock could have given. One that is further ahead stays
/// in its account, and neither lapses its goods nor spreads to all that trade with it.
timestamp latest_plausible(std::span<const entry> written, timestamp clock) {
  auto latest = clock;
  for (const auto& each : written) {
    if (each.time <= clock + 2 * max_clock_error) latest = std::max(latest, each.time);
  }
  return latest;
}

}  // namespace

result decision::take_result(std::span<const entry> written) {
  return reply ? std::move(*reply) : to_result(written[own_entry]);
}

decision decide(const std::shared_ptr<const request>& asked, draft& books, const catalog& terms,
                timestamp clock) {
  for (auto now = clock;;) {
    const auto began = books.begin_request();
    if (books.is_full()) return {condition::another_draft};
    const situation s{*asked, books, terms, now, began};
    auto made = decide_where_it_runs(asked, s);
    const auto dated = latest_plausible(books.entries_since(began), clock);
    if (asked->dry_run) made = without_its_entries(std::move(made), s);
    if (books.has_untested_guess()) made.needs = condition::more_facts;
    if (dated <= now) return made;
    // A faster clock has written to one of the accounts. All sides take its time, and so do the rules.
    books.roll_back(began);
    now = dated;
  }
}

}  // namespace bursar::economy
