// What the protocol needs of a store.
#include "persistence/mysql/session.hpp"
#include "persistence/outbox/rows.hpp"
#include "persistence/totals/stored.hpp"
#include "tests/persistence/store_fixture.hpp"

namespace bursar::persistence {
namespace {

using namespace std::chrono_literals;

TEST_F(Store, APlaceAndAKeyAreEachTakenOnce) {
  insert(row_of("a", 1, "k"));
  for (const auto& rival : {row_of("a", 1, "other"), row_of("a", 2, "k")}) {
    EXPECT_EQ(failure_of([&] { db->write({.rows = {rival}}); }), failure::duplicate);
  }
  insert(row_of("a", 2, ""));
  insert(row_of("a", 3, ""));
  insert(row_of("A", 1, "k"));
  EXPECT_EQ(head_of("a").sequence, 3);
}

TEST_F(Store, AFailedUnitLeavesNothing) {
  const auto row = row_of("a", 1, "k");
  change_set negative;
  negative.put(balance_row{"a", "gold", -1});
  EXPECT_EQ(failure_of([&] {
              db->write(write_of(row));
              db->apply(change::insert_outbox{{{0, 1, "x"}}});
              db->write(negative);
            }),
            failure::other);
  EXPECT_EQ(head_of("a"), economy::head{});
  write([&] { EXPECT_EQ(db->read(query::backlog{"", 10}).events, 0); });
}

TEST_F(Store, ListsOfAnyLengthAreWrittenAndReadWhole) {
  std::vector<std::string> names(3000);
  std::vector<const std::string*> accounts;
  accounts.reserve(names.size());
  for (auto& name : names) accounts.push_back(&(name = "\"\\'" + std::to_string(accounts.size())));
  std::vector<economy::head> heads(names.size());
  for (const economy::sequence_number sequence : {1, 2}) {
    change_set all;
    std::vector<account_key> keys;
    std::vector<codec::position> places;
    for (std::size_t index = 0; index < names.size(); ++index) {
      const auto one = write_of(
          row_of(names[index], sequence, std::string(127, 'k') + std::to_string(sequence)), heads[index]);
      heads[index] = all.accounts.emplace_back(one.accounts[0]).row.head;
      keys.push_back({names[index], all.rows.emplace_back(one.rows[0]).key});
      places.push_back({names[index], sequence});
    }
    write([&] { db->write(all); });
    const unit_of_work transaction{*db, isolation::snapshot};
    EXPECT_EQ(db->read(query::keys{keys}).size(), names.size());
    EXPECT_EQ(db->read(query::rows{places}).size(), names.size());
    account_rows stored{*db, accounts};
    for (const auto& each : all.accounts) ASSERT_TRUE(stored.of(each.row.account) == each.row);
  }
}

TEST_F(Store, AnyOneAccountThatIsNotAsExpectedFailsTheWrite) {
  change_set current;
  for (const auto* account : {"a", "b", "c"}) {
    insert(row_of(account, 1, "k"));
    current.accounts.push_back({head_of(account), {account, {2, economy::nonce{~0ULL}}}});
  }
  // It has a row that says nothing, and so is updated where the database's gone one would be inserted.
  write([&] { db->apply(change::lock_accounts{{"unused"}}); });
  current.accounts.push_back({{}, {"unused"}});
  const std::map<std::string, std::function<void(account_write&)>> differences{
      {"behind", [](account_write& x) { x.basis = {}; }},
      {"on another commit", [](account_write& x) { x.basis.nonce = economy::nonce{7}; }},
      {"ahead of a database that has lost it", [](account_write& x) { x.row.account = "gone"; }}};
  for (const auto& [name, differ] : differences) {
    auto wrong = current;
    differ(wrong.accounts[1]);
    EXPECT_EQ(failure_of([&] { db->write(wrong); }), failure::stale) << name;
    EXPECT_EQ(head_of("a").sequence, 1);
  }
  EXPECT_EQ(failure_of([&] { db->write(current); }), std::nullopt);
  EXPECT_EQ(head_of("b"), current.accounts[1].row.head);
}

TEST_F(Store, AFailureThatNobodyAskedAboutStopsTheCommit) {
  insert(row_of("a", 1, "k"));
  const auto before = row_of("b", 1, "k");
  const auto rival = row_of("a", 1, "j");
  const auto after = row_of("c", 1, "k");
  EXPECT_EQ(failure_of([&] {
              for (const auto* row : {&before, &rival, &after}) db->write(write_of(*row));
            }),
            failure::stale);
  EXPECT_EQ(head_of("b"), economy::head{});
  EXPECT_EQ(head_of("c"), economy::head{});
}

TEST_F(Store, AScanGoesInByteOrderFromWhereItLeftOff) {
  for (const auto* account : {"é", "a", "B"}) {
    insert(row_of(account, 1, "1"));
    insert(row_of(account, 2, "2"));
  }
  const unit_of_work transaction{*db, isolation::snapshot};
  std::string seen;
  for (const auto& row : db->read(query::scan_rows{{"B", 1}, 4})) seen += row.account + row.key;
  EXPECT_EQ(seen, "B2a1a2é1");
}

/// Rows of one table in key order, of which the first two have one owner if the key allows it.
template <class Row>
void check_table(store& db, const std::vector<Row>& rows, const Row& first_changed) {
  SCOPED_TRACE(table<Row>::name);
  const auto commit = [&](const change_set& changes) {
    const unit_of_work transaction{db, isolation::latest};
    db.write(changes);
    db.make_durable();
  };
  const auto read = [&](const auto& asked) {
    const unit_of_work transaction{db, isolation::latest};
    return db.read(asked);
  };
  change_set all;
  for (auto row = rows.rbegin(); row != rows.rend(); ++row) all.put(*row);
  commit(all);
  EXPECT_TRUE(read(query::scan<Row>{{}, 9}) == rows);
  EXPECT_TRUE(read(query::scan<Row>{rows[0], 1}) == std::vector{rows[1]});
  EXPECT_TRUE(read(query::scan<Row>{rows[0], 9, owner_of(rows[2])}) == std::vector{rows[1]});
  EXPECT_TRUE(read(query::by_owner<Row>{std::array{&owner_of(rows[2])}}) == std::vector{rows[2]});

  change_set again;
  again.put(first_changed);
  if (table<Row>::replaces_rows) {
    commit(again);
  } else {
    EXPECT_THROW(commit(again), store_error);
  }
  change_set fewer;
  fewer.erase(rows[1]);
  commit(fewer);
  EXPECT_TRUE(read(query::scan<Row>{{}, 9}) ==
              (std::vector{table<Row>::replaces_rows ? first_changed : rows[0], rows[2]}));
}

TEST_F(Store, TotalsAreReadInOrderAcrossPagesWithThoseOfTheOutbox) {
  using namespace economy;
  total_map sorted;
  total_map unsorted;
  for (int number = 0; number < 18'000; ++number) {
    const total_key key{"supply", time_span::hour,       number % 7, number % 50 == 0 ? "gem" : "gold", {},
                        {},       std::to_string(number)};
    if (number % 100 != 1) sorted[key].sums = {1, number};
    if (number % 100 < 2) unsorted[key].sums = {1, 1};
  }
  write([&] {
    add_to_totals(*db, sorted);
    db->apply(change::insert_outbox{to_outbox({}, unsorted)});
  });
  for (const auto& [key, more] : unsorted) sorted[key] += more;
  const unit_of_work snapshot{*db, isolation::snapshot};
  const totals_reader totals{*db};
  for (const auto& range :
       {total_range{"supply", time_span::hour}, total_range{"supply", time_span::hour, 1, 5, "gold"}}) {
    std::vector<total_row> due;
    for (const auto& [key, sum] : sorted) {
      if (range.contains(key)) due.push_back({key, sum.sums});
    }
    std::vector<total_row> found;
    totals.visit(range, [&](const total_key& key, const total& sum) { found.push_back({key, sum.sums}); });
    EXPECT_TRUE(found == due);
  }
}

TEST_F(Store, EachKeyedTableKeepsEveryFieldAndItsOrder) {
  using economy::item_place;
  static_assert(std::tuple_size_v<keyed_tables<row_changes>> == 10);
  const economy::total_key hour{
      "paid", economy::time_span::hour, -3, "gem", timestamp{1ms}, timestamp{2ms}, "'", "JPY", "é"};
  const auto huge = economy::wide_amount{1} << 100;
  check_table<total_row>(
      *db, {{hour, {1, huge, 3, -huge}, "\na\t4"}, {{"paid", economy::time_span::day}}, {{"supply"}}},
      {hour, {5, 6, 7, 8}});
  check_table<account_row>(
      *db,
      {{"B", {1, economy::nonce{~0ULL}}, 2, timestamp{3ms}, "\ngem\t4", "", {1, 2, timestamp{5ms}}},
       {"a"},
       {"é", {5}}},
      {"B", {6, economy::nonce{7}}, 8});
  const auto digest = [](char first) { return first + std::string(31, '\0'); };
  check_table<claim_row>(*db,
                         {{digest('\0'), {"a", 1}}, {digest('\''), {"b", 2}}, {digest('\xff'), {"c", 3}}},
                         {digest('\0'), {"z", 9}});
  check_table<balance_row>(*db, {{"B", "gem", 0}, {"B", "gold", max_amount}, {"é", "gem", 3}},
                           {"B", "gem", 7});
  check_table<mark_row>(*db,
                        {{"B", {"debt", "z"}, "x"}, {"B", {"due", ""}, "\xff"}, {"a", {"debt", "z"}, "y"}},
                        {"B", {"debt", "z"}, "new"});
  check_table<item_row>(*db,
                        {{{"a", 1}, {{"1.1", "blade", 2, "'\\", true}, item_place::inventory, 3, 4}},
                         {{"a", 2}, {{"1.2", "blade", 1, ""}, item_place::on_hold, 1, 5}},
                         {{"b", 3}, {{"2.1", "bow", 1, "é"}, item_place::destroyed, 2, 6}}},
                        {{"c", 9}, {{"1.1", "blade", 3, "new"}, item_place::inventory, 4, 7}});
  check_table<lot_row>(*db,
                       {{{"a", "gem", 0, 9}, {9, 5, 50, "JPY", "apple"}},
                        {{"a", "gem", 2, 1}, {1, 6, 0}},
                        {{"b", "gem", 0, 1}, {1, 7, 70, "USD", "s"}}},
                       {{"a", "gem", 0, 9}, {9, 4, 40, "JPY", "apple"}});
  check_table<hold_row>(*db, {{{"a", 1}, "b", timestamp{}}, {{"a", 2}}, {{"b", 1}, "", timestamp{5ms}}},
                        {{"a", 1}, "c"});
  const auto key = [](char first) { return first + std::string(15, '\0'); };
  check_table<archived_key_row>(
      *db, {{key('\0'), {{"12345678", "\xff"}, error_code::frozen}}, {key('a')}, {key('\xff'), {{"x"}}}},
      {key('\0'), {{"y"}}});
  check_table<archive_row>(*db, {{"a:B", 0, "\xff"}, {"a:B", 1, "'"}, {"a:é", 0, "x"}}, {"a:B", 0, "new"});
}

TEST(ReadOnly, IsReadFromNumbersAndFromWords) {
  for (const auto* flags : {"0 0", "OFF 0", "OFF OFF"}) EXPECT_FALSE(mysql::says_on(flags)) << flags;
  for (const auto* flags : {"1 0", "0 1", "ON 0", "NO_LOCK_NO_ADMIN 0"})
    EXPECT_TRUE(mysql::says_on(flags)) << flags;
}

}  // namespace
}  // namespace bursar::persistence
