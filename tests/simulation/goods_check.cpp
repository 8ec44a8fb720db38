#include "tests/simulation/goods_check.hpp"

#include <set>

#include "tests/simulation/move_check.hpp"
#include "tests/support/game.hpp"

namespace bursar::test {
namespace {

using economy::item_place;

/// An item is born once, and otherwise comes to an account only in a transaction in which it leaves another
/// that has it. So it is in one place at a time.
class whereabouts {
 public:
  void add_merge(const std::string& closed, const std::string& into) {
    merged_[into].insert(closed);
    merged_[into].merge(merged_[closed]);
  }

  void add(const transaction& stored, const item& each) {
    const auto& [reply, asked] = stored;
    SCOPED_TRACE(to_json(reply));
    const auto* captured = std::get_if<capture>(&asked.op);
    const bool moves = economy::parse_transaction_id(reply.transaction).value().sequences.size() > 1;
    auto& place = places_.try_emplace({each.id, reply.account}, item_place::passed_on).first->second;
    // A refund may bring back what was destroyed before a merge.
    for (const auto& closed : merged_[reply.account]) {
      const auto there = places_.find({each.id, closed});
      if (there != places_.end() && there->second == item_place::destroyed) std::swap(place, there->second);
    }
    if (each.change == 1) {
      const auto from = reply.op == "release" ? item_place::on_hold
                        : (reply.op == "refund" || reply.op == "chargeback") && !moves
                            ? item_place::destroyed
                            : item_place::passed_on;
      EXPECT_EQ(std::exchange(place, item_place::inventory), from);
      if (moves) arrivals_.emplace(each.id, reply.transaction);
      EXPECT_TRUE(moves || from != item_place::passed_on || born_.insert(each.id).second);
      return;
    }
    EXPECT_EQ(place, captured != nullptr ? item_place::on_hold : item_place::inventory);
    if (moves) departures_.emplace(each.id, reply.transaction);
    if (reply.op == "edit") return;
    place = moves ? item_place::passed_on : reply.op == "hold" ? item_place::on_hold : item_place::destroyed;
  }

  void check(const persistence::memory_tables& tables) {
    EXPECT_EQ(arrivals_, departures_);
    decltype(places_) stored;
    for (const auto& row : all_rows<persistence::item_row>(tables))
      stored[{row.last.item.id, row.at.account}] = row.last.place;
    std::erase_if(places_, [](const auto& each) { return each.second == item_place::passed_on; });
    EXPECT_EQ(born_.size(), places_.size());
    // An archiver takes those too.
    const bool is_archived = !tables.rows<persistence::archive_row>().owners().empty();
    std::erase_if(places_, [&](const auto& each) {
      return is_archived && each.second == item_place::destroyed && !stored.contains(each.first);
    });
    EXPECT_EQ(places_, stored);
  }

 private:
  /// By item and account.
  std::map<std::pair<std::string, std::string>, item_place> places_;
  std::multiset<std::pair<std::string, std::string>> arrivals_, departures_;
  std::set<std::string> born_;
  std::map<std::string, std::set<std::string>> merged_;
};

void check_holds(const persistence::memory_tables& tables, const std::vector<economy::entry>& entries) {
  std::map<std::string, const economy::entry*> open;
  std::set<std::string> lapsed_with_a_rental;
  for (const auto& entry : entries) {
    if (!entry.is_applied() || entry.account != entry.request->account) continue;
    const auto& op = entry.request->op;
    if (std::holds_alternative<hold>(op)) open[entry.transaction] = &entry;
    const auto* captured = std::get_if<capture>(&op);
    const auto* released = std::get_if<release>(&op);
    if (captured == nullptr && released == nullptr) continue;
    if (released != nullptr && entry.last<economy::hold_end_record>() == nullptr) {
      EXPECT_TRUE(entry.lines.empty() && lapsed_with_a_rental.contains(released->of)) << entry.transaction;
      continue;
    }
    const auto ended = open.extract(captured != nullptr ? captured->of : released->of);
    ASSERT_TRUE(ended) << entry.transaction;
    const auto until = ended.mapped()->opened_hold()->until;
    const bool was_asked_for = !entry.request->key.empty() || !entry.batch.empty() ||
                               entry.request->reason == "its goods were refunded";
    EXPECT_NE(was_asked_for, until && entry.time >= *until) << entry.transaction;
    ended.mapped()->for_each<economy::item_record>([&](const economy::item_record& each) {
      if (!was_asked_for && each.item.until == until) lapsed_with_a_rental.insert(ended.key());
    });
  }
  EXPECT_EQ(open.size(), all_rows<persistence::hold_row>(tables).size());
  for (const auto& [id, entry] : open)
    EXPECT_TRUE(
        tables.rows<persistence::hold_row>().of(entry->account).contains({{entry->account, entry->sequence}}))
        << id;
}

}  // namespace

void check_items_and_holds(const persistence::memory_tables& tables,
                           const std::vector<economy::entry>& entries) {
  whereabouts seen;
  for (const auto& entry : closed_accounts_first(entries)) {
    if (!entry.is_applied()) continue;
    const auto stored = to_transaction(entry);
    for (const auto& each : stored.result.items) seen.add(stored, each);
    if (const auto* op = std::get_if<merge>(&entry.request->op); op != nullptr && op->into == entry.account)
      seen.add_merge(entry.request->account, op->into);
  }
  seen.check(tables);
  check_holds(tables, entries);
}

}  // namespace bursar::test
