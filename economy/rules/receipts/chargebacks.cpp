#include "economy/rules/receipts/chargebacks.hpp"

#include "economy/rules/batches.hpp"
#include "economy/rules/moves/homes.hpp"
#include "economy/rules/receipts/settle.hpp"

namespace bursar::economy {
namespace {

result changes_nothing(const situation& s) {
  auto reply = reply_to(s.request);
  reply.version = s.owner().version();
  reply.time = s.now;
  reply.catalog_version = s.catalog.version;
  return reply;
}

result answer_old_notice(const chargeback& op, const source_state& source, const situation& s) {
  const auto first = std::find_if(source.links.rbegin(), source.links.rend(), [&](const entry* link) {
    const auto* stored = std::get_if<chargeback>(&link->request->op);
    return stored != nullptr && *stored == op && link->account == s.request.account;
  });
  return first != source.links.rend() ? replay(**first, s) : changes_nothing(s);
}

/// One transaction, or a batch if it changes several parts, none, or one of another account.
outcome settle(const chargeback& op, fraction share, const receipt_parts& bought, claim_record link,
               const situation& s) {
  const auto changes = changes_to_reach(share, bought, s.catalog);
  effects made{.records = {std::move(link)}};
  if (changes.size() == 1 && changes.front().part->home == s.request.account)
    return settle_part(changes.front(), std::move(made), s);
  step_runner steps{s};
  for (std::size_t number = 0; number < changes.size(); ++number) {
    steps.run(number, as_step_of(s.request, {.account = changes[number].part->home, .op = op}),
              [&](const situation& step) {
                auto ruled = settle_part(changes[number], {}, step);
                conclude(ruled, step);
                return ruled;
              });
  }
  return std::move(steps).finish(std::move(made));
}

/// What a notice says of a receipt.
struct reading {
  receipt_parts bought;
  fraction share;
};

/// `invalid` unless the notice fits the receipt. `remedy` ends the message.
std::variant<reading, result> read_notice(const chargeback& notice, const source_state& source,
                                          std::string_view remedy, const situation& s) {
  auto found = find_parts(source, notice.at.value(), s);
  if (auto* failure = std::get_if<result>(&found)) return std::move(*failure);
  auto& bought = std::get<receipt_parts>(found);
  const auto share = fraction_of(notice, bought.quantity, bought.price);
  if (!share)
    return bad_request(
        s, "the store's notice is of some money, and the receipt has no payment in one currency: {}", remedy);
  if (share->part <= share->whole) return reading{std::move(bought), *share};
  return bad_request(s, "the store's notice is of {} {}, and the receipt has only {}: {}", share->part,
                     notice.money ? "in the currency's smallest unit" : "units", share->whole, remedy);
}

std::optional<outcome> honour_notice(const std::string& name, const situation& s) {
  const auto source = find_source(name, s);
  const auto& notice = source.last_notice.value();
  const auto read =
      read_notice(notice, source, "correct the claim, or send a later notice with the right total", s);
  if (const auto* failure = std::get_if<result>(&read)) return *failure;
  const auto& [bought, share] = std::get<reading>(read);
  if (share.is_all()) return charged_back(name);

  const auto late =
      std::make_shared<const request>(request{.account = source.last_claim->account, .op = notice});
  const situation sequel{*late, s.books, s.catalog, s.now, s.began};
  auto ruled = settle(notice, share, bought, source.next_link(), sequel);
  conclude(ruled, sequel);
  if (const auto* failure = std::get_if<result>(&ruled))
    return reply_to(s.request, failure->error, failure->message);
  if (std::holds_alternative<refusal>(ruled)) return ruled;
  s.books.record(late, std::get<effects>(std::move(ruled)), s.now, s.catalog.version);
  return std::nullopt;
}

void deduct(const result& taken, result& claimed) {
  for (const auto& step : taken.steps) deduct(step, claimed);
  if (taken.account != claimed.account || !taken.steps.empty()) return;
  claimed.version = taken.version;
  for (const auto& [asset, change] : taken.changes) {
    claimed.balances[asset] = taken.balances.at(asset);
    if ((claimed.changes[asset] += change) != 0) continue;
    claimed.changes.erase(asset);
    claimed.balances.erase(asset);
  }
  // What the claim repaid of an older debt is owed again.
  for (const auto& [asset, units] : taken.owed) {
    const auto undone = std::min(claimed.repaid[asset], units);
    claimed.repaid[asset] -= undone;
    claimed.owed[asset] += units - undone;
  }
  claimed.repaid = without_zeros(std::move(claimed.repaid));
  claimed.owed = without_zeros(std::move(claimed.owed));
}

void deduct_for(const entry* claim, result& reply, const situation& s) {
  if (claim == nullptr || !claim->remarks.follows_a_notice) return;
  const auto links = find_source(std::get<reward>(claim->request->op).source, s).links;
  const auto own = std::ranges::find(links, claim->transaction, &entry::transaction);
  if (links.end() - own < 2) return;
  const auto taken = result_with_steps(*own[1], s);
  if (has_failed(taken)) {
    reply = taken;
    return;
  }
  deduct(taken, reply);
  if (claim->batch.empty() && own[1]->is_applied()) reply.refunded_by = {taken.transaction};
}

}  // namespace

std::shared_ptr<const request> follow_source(const situation& s) {
  const auto* claim = find_source(std::string{deal_names_of(s.request).source}, s).paid_claim();
  auto placed = s.request;
  placed.account = claim != nullptr ? std::string_view{home_of(claim->account, s).id()} : notices_account;
  if (claim == nullptr) {
    // No player's erasure would reach them there.
    placed.reason.clear();
    placed.metadata.clear();
  }
  return std::make_shared<const request>(std::move(placed));
}

refusal charged_back(const std::string& source) {
  return {error_code::charged_back, fmt::format("the store has refunded all of {}", in_quotes(source)), {}};
}

outcome rule(const chargeback& op, const situation& s) {
  // No real notice would be later, so none would count.
  if (op.at > s.now + max_duration)
    return bad_request(s, "at is over ten years ahead: give the store's time of this notice");
  const auto source = find_source(op.source, s);
  const auto& last = source.last_notice;
  if (last && op.at <= last->at) return answer_old_notice(op, source, s);
  if (auto refused = check_version(s)) return *refused;
  const bool repeats = last && op.money == last->money && op.quantity == last->quantity;
  if (repeats && !source.has_spare_links()) return changes_nothing(s);
  if (source.links.size() >= max_chain_length)
    return bad_request(s,
                       "a source has at most 1000 claims and notices: correct this one with refund or grant");
  if (repeats || source.paid_claim() == nullptr)
    return step_runner{s}.finish({.records = {source.next_link()}});

  const auto read = read_notice(op, source, "correct the total, or leave it out for all", s);
  if (const auto* failure = std::get_if<result>(&read)) return *failure;
  const auto& [bought, share] = std::get<reading>(read);
  return settle(op, share, bought, source.next_link(), s);
}

std::optional<outcome> honour_early_notices(const situation& s) {
  std::vector<std::string> sources;
  for (const auto& each : s.books.entries_since(s.began)) {
    if (each.remarks.follows_a_notice) sources.emplace_back(deal_names_of(*each.request).source);
  }
  for (const auto& name : sources) {
    if (auto barred = honour_notice(name, s)) return barred;
  }
  return std::nullopt;
}

void deduct_early_notices(const entry& own, result& reply, const situation& s) {
  deduct_for(&own, reply, s);
  if (!own.remarks.batch) return;
  for (const auto& place : own.remarks.batch->steps) {
    if (place.sequence != 0 && reply.ok()) deduct_for(s.books.find_row(place), reply, s);
  }
}

}  // namespace bursar::economy
