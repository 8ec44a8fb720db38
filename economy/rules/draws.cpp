#include "economy/rules/draws.hpp"

#include <fmt/format.h>

#include "economy/draws/chances.hpp"
#include "economy/draws/dice.hpp"
#include "economy/draws/roll.hpp"
#include "economy/rules/items.hpp"

namespace bursar::economy {
namespace {

std::string drew_earlier(const std::string& account) {
  return fmt::format(
      "an earlier step draws for account {}, and a refusal here would show the roll: draw last",
      in_quotes(account));
}

}  // namespace

std::pair<const deal_terms*, amount> deal_of(const request& asked, const catalog& terms) {
  if (const auto* op = std::get_if<purchase>(&asked.op)) return {find(terms.offers, op->offer), op->quantity};
  if (const auto* op = std::get_if<reward>(&asked.op)) return {find(terms.rewards, op->reward), op->quantity};
  return {};
}

amount count_draws(const deal_terms& deal, amount quantity) {
  amount count = 0;
  for (const auto& [table, times] : deal.draws) count += times;
  return capped_product(count, quantity);
}

amount most_items(const deal_terms& deal, amount quantity, const catalog& terms) {
  auto most = terms.count_items(deal.grants);
  for (const auto& [table, times] : deal.draws) most += times * terms.tables.at(table).most_items;
  return capped_product(most, quantity);
}

amount items_not_drawn(const entry& made, const catalog& terms) {
  if (made.remarks.draws.empty()) return 0;
  const auto [deal, quantity] = deal_of(*made.request, terms);
  return most_items(*deal, quantity, terms) - made.items_made();
}

std::optional<result> check_room_for_deal(const deal_terms& deal, amount quantity, const situation& s) {
  if (!multiplies(deal.grants, quantity)) return too_many(quantity, s);
  if (quantity > 1 && !deal.refills.empty()) return bad_request(s, "it refills a box, so its quantity is 1");
  if (auto invalid = check_room_for_items(most_items(deal, quantity, s.catalog), s)) return invalid;
  if (deal.draws.empty()) return std::nullopt;
  auto wanted = count_draws(deal, quantity);
  for (const auto& earlier : s.books.entries_since(s.began)) wanted += std::ssize(earlier.remarks.draws);
  if (wanted > max_draws) return bad_request(s, "one request makes at most 1000 draws");
  if (!s.catalog.secret.bytes.empty()) return std::nullopt;
  return reply_to(s.request, error_code::database, s.catalog.secret.lack);
}

std::optional<refusal> check_boxes(const draw_plan& plan, const situation& s) {
  for (const auto& [id, wanted] : plan.draws) {
    const auto& table = s.catalog.tables.at(id);
    const auto* contents = find(plan.left, id);
    const auto left = contents != nullptr ? count_left(*contents) : table.total_weight;
    if (!table.is_box || wanted <= left) continue;
    return refusal{
        error_code::box_empty,
        fmt::format("wants {} from box {}, which has {} left of {}", wanted, id, left, table.total_weight),
        {.needed = wanted, .max = table.total_weight, .left = left, .table = id}};
  }
  return std::nullopt;
}

bool changes_a_table(const entry& stored) {
  return stored.count_if<mark_record>(
             [](const mark_record& set) { return set.id.kind == marks::draws::kind; }) != 0;
}

void make_draws(const deal_terms& deal, amount quantity, posting& wallet, effects& made, const situation& s) {
  if (deal.draws.empty() && deal.refills.empty()) return;
  draw_counts counts{wallet.account(), s.catalog};
  refill(deal, counts);
  if (s.request.dry_run) {
    // Blanks, since later steps and the bounds go by their number.
    made.remarks.draws.resize(static_cast<std::size_t>(count_draws(deal, quantity)));
  } else if (!deal.draws.empty()) {
    made.remarks.draws =
        roll(deal.draws, quantity, s.catalog, s.catalog.secret.bytes, s.request.account, counts);
    made.remarks.dice = dice_version;
    made.remarks.draw_key = s.catalog.secret.key;
  }
  for (const auto& each : made.remarks.draws) wallet.give_all(each.grants, 1, past_cap::discarded);
  std::ranges::move(counts.changes(s.now), std::back_inserter(made.records));
}

std::optional<result> check_draws_come_last(const batch& op, const situation& s) {
  std::set<std::string> drawn;
  for (std::size_t number = 0; number < op.steps.size() && !s.catalog.tables.empty(); ++number) {
    const auto& step = op.steps[number];
    const auto& own = step.account.empty() ? s.request.account : step.account;
    auto accounts = other_parties(step);
    accounts.push_back(own);
    for (const auto& account : accounts) {
      if (drawn.contains(account))
        return reply_to(s.request, error_code::bad_request, in_step(number, drew_earlier(account)));
    }
    if (const auto* deal = deal_of(step, s.catalog).first; deal != nullptr && !deal->draws.empty())
      drawn.insert(own);
  }
  return std::nullopt;
}

std::optional<result> check_has_not_drawn(const std::string& account, const situation& s) {
  for (const auto& earlier : s.books.entries_since(s.began)) {
    if (earlier.account == account && !earlier.remarks.draws.empty())
      return reply_to(s.request, error_code::bad_request, drew_earlier(earlier.account));
  }
  return std::nullopt;
}

outcome rule(const odds& op, const situation& s) {
  const auto* table = find(s.catalog.tables, op.table);
  if (table == nullptr) return not_in_catalog(error_code::unknown_table, "table", op.table, s);
  auto reply = reply_to(s.request);
  reply.catalog_version = s.catalog.version;
  if (table->is_box) {
    const auto left = contents_of(op.table, drawn_from(op.table, s.owner(), s.catalog), s.catalog);
    const auto all = static_cast<double>(std::max<amount>(count_left(left), 1));
    for (auto count = left.begin(); const auto& [name, entry] : table->entries)
      reply.odds[name] = static_cast<double>(reply.left[name] = *count++) / all;
    return reply;
  }
  const draw_counts kept{s.owner(), s.catalog};
  by_rule counts{};
  for (std::size_t each = 0; each < table->pity.size(); ++each) {
    const auto& counter = table->pity[each].counter;
    reply.pity[counter] = counts.at(each) = kept.pity(counter);
  }
  reply.odds = next_chances(*table, counts);
  return reply;
}

}  // namespace bursar::economy
