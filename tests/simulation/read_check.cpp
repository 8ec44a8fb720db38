#include "tests/simulation/read_check.hpp"

#include "economy/catalog/catalog.hpp"
#include "economy/request/requests.hpp"
#include "tests/simulation/season_check.hpp"
#include "tests/simulation/time_check.hpp"
#include "tests/support/game.hpp"
#include "tests/support/workload.hpp"

namespace bursar::test {
namespace {

void check_balance(const result& reply, const std::vector<const economy::entry*>& rows) {
  amounts held;
  amounts owned;
  std::set<std::string> rented;
  for (const auto* row : rows) {
    if (row->version > reply.version) break;
    row->for_each<economy::item_record>([&](const economy::item_record& each) {
      rented.erase(each.item.id);
      if (each.item.until && each.place <= economy::item_place::on_hold) rented.insert(each.item.id);
    });
    for (const auto& [asset, after] : to_result(*row).balances) held[asset] = after;
    row->for_each_gain([&](const std::string& asset, amount gain) { owned[asset] += gain; });
  }
  auto shown = reply.balances;
  for (const auto& [asset, units] : reply.debts) {
    EXPECT_FALSE(reply.balances.contains(asset));
    shown[asset] -= units;
    held[asset] -= units;
  }
  check_timed_balances(reply, shown, owned);
  const auto lapsed = std::clamp(owned["blade"] - shown["blade"] - economy::amount_in(reply.on_hold, "blade"),
                                 amount{0}, std::ssize(rented));
  shown["blade"] += lapsed;
  check_bag_in(reply);
  // It may show the goods of a lapsed hold as back.
  for (const auto& [asset, units] : owned) EXPECT_GE(shown[asset], held[asset]);
  for (const auto& [asset, units] : reply.on_hold) shown[asset] += units;
  EXPECT_EQ(economy::without_zeros(shown), economy::without_zeros(owned));
}

/// A page has the items that the account had at some version, in hand or on hold, and all that were in hand
/// for good.
void check_item_page(const result& reply, std::int64_t known_version,
                     const std::vector<const economy::entry*>& rows) {
  using item_set = std::map<std::string, std::int64_t>;
  item_set shown;
  item_set held;
  item_set owned;
  for (const auto& each : reply.items) shown[each.id] = each.revision;
  bool was_so = known_version == 0 && shown.empty();
  for (const auto* row : rows) {
    row->for_each<economy::item_record>([&](const economy::item_record& each) {
      held.erase(each.item.id);
      owned.erase(each.item.id);
      if (each.place == economy::item_place::inventory && !each.item.until)
        held[each.item.id] = each.item.revision;
      if (each.place <= economy::item_place::on_hold) owned[each.item.id] = each.item.revision;
    });
    was_so = was_so || (row->version >= known_version && std::ranges::includes(shown, held) &&
                        std::ranges::includes(owned, shown));
  }
  EXPECT_TRUE(was_so) << to_json(reply);
}

void check_inbox(const result& reply, const std::vector<economy::entry>& entries) {
  for (const auto& each : reply.holds) {
    EXPECT_TRUE(each.account == reply.account || each.to == reply.account);
    EXPECT_EQ(std::ranges::count(entries, each.transaction, &economy::entry::transaction), 1);
  }
}

/// It leads back to the item's birth, through transactions that list it.
void check_trail(const result& reply) {
  if (!reply.item || reply.archived_before) return;
  ASSERT_FALSE(reply.trail.empty());
  EXPECT_EQ(reply.trail.back().result.op, "grant");
  EXPECT_EQ(reply.owner.value_or(reply.trail.front().result.account), reply.trail.front().result.account);
  for (const auto& each : reply.trail)
    EXPECT_EQ(std::ranges::count(each.result.items, reply.item->id, &item::id), 1);
}

void check_page(const history& asked, const result& reply, std::vector<const economy::entry*> rows) {
  std::erase_if(rows, [&](const auto* row) {
    return row->remarks.batch || (row->remarks.refusal && !asked.include_refused);
  });
  if (reply.transactions.empty()) return;
  const auto& newest = reply.transactions.front().result.transaction;
  while (!rows.empty() && rows.back()->transaction != newest) rows.pop_back();
  if (reply.archived_before) {
    ASSERT_LE(reply.transactions.size(), rows.size());
    for (const auto* left_out : std::span{rows}.first(rows.size() - reply.transactions.size()))
      EXPECT_LT(left_out->time, *reply.archived_before);
  } else {
    ASSERT_EQ(std::ssize(reply.transactions), std::min(asked.limit, std::ssize(rows)));
  }
  auto row = rows.rbegin();
  for (const auto& each : reply.transactions) {
    auto stored = to_result(**row++);
    // The page has every later entry of the account, and so each refund.
    for (const auto* later : rows) {
      const auto* of = economy::original_of(*later);
      if (of == nullptr || *of != stored.transaction || !later->is_applied()) continue;
      stored.refunded_by.push_back(later->transaction);
      const auto* notice = std::get_if<chargeback>(&later->request->op);
      if (notice != nullptr && notice->money == 0) stored.refunded_by.clear();
    }
    // After a merge, another account has those that follow.
    const auto closes = [](const auto* later) {
      return later->is_applied() && economy::is_any_of<merge>(*later->request) &&
             later->request->account == later->account;
    };
    if (std::ranges::any_of(rows, closes)) stored.refunded_by = each.result.refunded_by;
    EXPECT_EQ(outcome_of(each.result), outcome_of(stored));
  }
}

}  // namespace

void check_reads(const simulation_record& run, const std::vector<economy::entry>& entries) {
  std::map<std::string, std::vector<const economy::entry*>> rows;
  for (const auto& entry : entries) rows[entry.account].push_back(&entry);
  for (const auto& [asked, known_version, answers] : run.reads) {
    const auto& reply = answers.at(0);
    if (!reply.ok()) continue;
    if (const auto* page = std::get_if<history>(&asked.op)) {
      check_page(*page, reply, rows[asked.account]);
      if (reply.archived_before && reply.transactions.empty()) continue;
      EXPECT_GE(reply.transactions.empty() ? 0 : reply.transactions.front().result.version, known_version);
    } else if (economy::is_any_of<balance>(asked)) {
      check_balance(reply, rows[asked.account]);
      EXPECT_GE(reply.version, known_version);
    } else if (economy::is_any_of<items>(asked)) {
      check_item_page(reply, known_version, rows[asked.account]);
    } else if (economy::is_any_of<holds>(asked)) {
      check_inbox(reply, entries);
    } else if (economy::is_any_of<lookup>(asked)) {
      check_trail(reply);
    } else {
      EXPECT_GE(reply.offers.at("rare").stock_left,
                workload::rare_stock - run.database->tables.stock.at("rare"));
    }
  }
}

}  // namespace bursar::test
