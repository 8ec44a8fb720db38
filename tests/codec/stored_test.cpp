#include "codec/stored.hpp"

#include <absl/strings/escaping.h>

#include "codec/catalog_file.hpp"
#include "codec/json.hpp"
#include "codec/recent_balances.hpp"
#include "codec/totals.hpp"
#include "codec/wire.hpp"
#include "tests/support/game.hpp"
#include "tests/support/workload.hpp"

namespace bursar::test {
namespace {

using namespace std::literals;

economy::entry entry_for(request asked) {
  auto account = asked.account;
  return {std::move(account),
          2,
          "00000000000000ff-2",
          1,
          at("2026-12-25T09:00:00Z"),
          1,
          std::make_shared<request>(std::move(asked)),
          {{"gold", -700, 300}, {"sword", 1, 1}},
          {}};
}

// These bytes are in users' databases, or pass between releases. They never change.

TEST(GoldenBytes, APurchase) {
  const auto row =
      codec::encode(entry_for({.account = "mira", .key = "k1", .op = purchase{"sword", 2}, .reason = "why"}));
  EXPECT_EQ(row.request, "\x83\xa2op\xa8purchase\xa5offer\xa5sword\xa8quantity\x02");
  EXPECT_EQ(row.lines, R"([["gold",-700,300],["sword",1,1]])");
  EXPECT_EQ(row.notes, R"({"reason":"why"})");
  EXPECT_EQ(row.key, "k1");
}

TEST(GoldenBytes, ARefusal) {
  auto refused = entry_for({.account = "mira", .key = "k1", .op = spend{{{"gold", 5}}}});
  refused.remarks.refusal = economy::refusal{error_code::insufficient, "no", {.needed = 5}};
  const auto row = codec::encode(refused);
  EXPECT_EQ(row.remarks,
            "\x81\xa7refusal\x83\xa5"
            "error\xacinsufficient\xa7message\xa2no\xa7"
            "details\x81\xa6needed\x05");
  EXPECT_EQ(row.lines, "");
}

TEST(GoldenBytes, ARewardsKey) {
  // printf '\x01win\x01m1' | sha256sum
  EXPECT_EQ(
      absl::BytesToHexString(codec::encode(entry_for({.account = "mira", .op = reward{"win", "m1"}})).key),
      "014dbb7ce7767f46a7c3b33f5bac87ff2d990d730ce6a2b85902c4133c83b59e55");
}

TEST(GoldenBytes, AMarkAndAnOutboxRow) {
  EXPECT_EQ(codec::encode(economy::marks::debt{3, timestamp{std::chrono::milliseconds{5}}, 7}),
            "\x83\xa5"
            "count\x03\xa2"
            "at\x05\xa8sequence\x07");
  const auto row = codec::encode(entry_for({.account = "mira", .key = "k", .op = freeze{}}));
  EXPECT_EQ(codec::encode(std::array{&row}), "\x92\xa4mira\x02");
}

TEST(GoldenBytes, TotalsInTheOutboxAndCountsInAnAccountsRow) {
  const auto ms = [](int count) { return timestamp{std::chrono::milliseconds{count}}; };
  economy::total sum{{2, (economy::wide_amount{3} << 62) + 4, 5, -6}};
  sum.largest.add("m", 7);
  const economy::total_key key{"paid", economy::time_span::hour, 9, "g", ms(10), ms(11), "c", "JPY", "s"};
  const auto bytes =
      absl::HexStringToBytes("dc0010a470616964a167a163a34a5059a173090a0b020304000500faa40a6d0937");
  EXPECT_EQ(codec::encode_hours({{key, sum}}, 1), std::vector{bytes});
  EXPECT_EQ(codec::decode_hours(bytes).at(key).sums, sum.sums);

  std::string list;
  codec::set_recent(list, "gold", economy::marks::made{3, ms(5), 7});
  EXPECT_EQ(list, "\ngold\t3,5,7");
  EXPECT_EQ(codec::decode_recent_made(list).at("gold"), (economy::marks::made{3, ms(5), 7}));
}

TEST(GoldenBytes, EachTypeOfMark) {
  namespace marks = economy::marks;
  const auto ms = [](int count) { return timestamp{std::chrono::milliseconds{count}}; };
  const auto start = [](char fields, char count) {
    return static_cast<char>('\x83' + fields) +
           "\xa5"
           "count"s +
           count +
           "\xa2"
           "at\x05\xa8sequence\x07";
  };
  const marks::limit limit{3, ms(5), 7, ms(8), {{1, 2, 3, 4}}, ms(4), 6};
  const auto limit_bytes = start(4, 3) +
                           "\xa5until\x08\xa6"
                           "counts\x84\xa3"
                           "day\x01\xa4week\x02\xa5month\x03\xa4"
                           "ever\x04\xa5since\x04\xa5"
                           "first\x06";
  const std::vector<std::tuple<std::string, economy::mark, std::string>> cases{
      {"frozen", marks::freeze{economy::freeze_reach::all, ms(5), 7}, start(0, 2)},
      {"limit", limit, limit_bytes},
      {"counter", limit, limit_bytes},
      {"reward", marks::periodic_claim{ms(5), 7, ms(8)}, start(1, 1) + "\xa5until\x08"},
      {"draws", marks::draws{3, ms(5), 7, {{"p", 2}}}, start(1, 3) + "\xa4pity\x81\xa1p\x02"},
      {"draws", marks::draws{3, ms(5), 7, {}, {{"p", 2}}},
       start(1, 3) + "\xa5"
                     "drawn\x81\xa1p\x02"},
      {"initial", marks::initial{{{"g", 2}}, ms(5), 7}, start(1, 0) + "\xa5given\x81\xa1g\x02"},
      {"on_hold", marks::on_hold{3, ms(5), 7}, start(0, 3)},
      {"debt", marks::debt{3, ms(5), 7}, start(0, 3)},
      {"regen", marks::regen{ms(5), 7}, start(0, 0)},
      {"lots", marks::expiries{{{3, ms(8)}}, ms(5), 7}, start(1, 0) + "\xa4lots\x91\x93\x03\x08" + '\0'},
      {"paid", marks::paid{3, ms(5), 7, {{1, 3, 9, "JPY", "s"}}},
       start(1, 3) + "\xa6oldest\x91\x95\x01\x03\x09\xa3JPY\xa1s"},
      {"refunds", marks::refunds{3, ms(5), 7}, start(0, 3)},
      {"plan", marks::plan{3, ms(5), 7}, start(0, 3)},
      {"due", marks::first_lapse{ms(8), ms(5), 7}, start(1, 0) + "\xa5until\x08"},
      {"time", marks::idle_span{3, 4, ms(5), 7}, start(1, 3) + "\xa7version\x04"},
      {"staff", marks::staff_writes{3, ms(5), 7, {2, 1}},
       start(1, 3) + "\xa7"
                     "earlier\x92\x02\x01"},
      {"repaid", marks::repayments{{{1, 3, 9, "JPY", "s"}}, ms(5), 7},
       start(1, 0) + "\xa5parts\x91\x95\x01\x03\x09\xa3JPY\xa1s"},
      {"made", marks::made{3, ms(5), 7}, start(0, 3)},
      {"closed", marks::closed{"b", 3, 2, true, ms(5), 7},
       start(3, 3) + "\xa4into\xa1"
                     "b\xa7version\x02\xa8with_all\xc3"},
      {"merged", marks::merged{ms(5), 7}, start(0, 0)},
      {"imported", marks::imported{3, 1, 9, true, ms(5), 7},
       start(3, 3) + "\xa5"
                     "first\x01\xa4last\x09\xa4keys\xc3"},
      {"converted", marks::converted{3, ms(5), 7}, start(0, 3)},
      {"rented", marks::rented{3, ms(5), 7}, start(0, 3)},
      {"made up", marks::unknown{3, ms(5), 7}, start(0, 3)}};
  std::set<std::size_t> types;
  for (const auto& [kind, value, bytes] : cases) {
    EXPECT_EQ(codec::encode(value), bytes) << kind;
    EXPECT_TRUE(codec::decode_mark(kind, bytes) == value) << kind;
    types.insert(value.index());
  }
  EXPECT_EQ(types.size(), std::variant_size_v<economy::mark>);
}

TEST(GoldenBytes, EachTypeOfRecord) {
  auto entry = entry_for({.account = "mira", .key = "k", .op = unfreeze{}});
  EXPECT_EQ(codec::encode(entry).records, "");
  EXPECT_FALSE(codec::decode(codec::encode(entry)).records);
  entry.records.emplace();
  EXPECT_EQ(codec::encode(entry).records, "\x90\x9e\x1c\x39\x62");
  entry.records = {economy::mark_record{{"k", "n"}}, economy::claim_record{"x"},
                   economy::sale_record{"o", 2}};
  EXPECT_EQ(codec::encode(entry).records,
            "\x93\x81\xa4mark\x82\xa4kind\xa1k\xa4name\xa1n\x81\xa5"
            "claim\x81\xa4name\xa1x\x81\xa4sale\x82\xa5offer\xa1o\xa5units\x02\x2f\x6c\x5f\x4f");
  entry.records->emplace_back(economy::mark_record{{"k", "m"}, economy::marks::unknown{3}});
  EXPECT_EQ(codec::decode(codec::encode(entry)).records, entry.records);
}

TEST(GoldenBytes, ARentedItem) {
  auto entry = entry_for({.account = "m", .key = "k", .op = unfreeze{}});
  entry.records = {
      economy::item_record{{.id = "i", .asset = "a", .until = timestamp{std::chrono::milliseconds{5}}}}};
  const auto row = codec::encode(entry);
  EXPECT_NE(row.records.find("bound\xc2\xa5until\x05\xa5place"), std::string::npos);
  EXPECT_EQ(codec::decode(row).records, entry.records);
}

TEST(GoldenBytes, ItemsAndHolds) {
  auto entry = entry_for({.account = "m", .key = "k", .op = hold{{}, {{"i"}}, std::chrono::hours{48}}});
  entry.records = {economy::item_record{{"i", "a", 2, "d", true, -1}, economy::item_place::on_hold, 3, 4},
                   economy::hold_record{{{"a", 1}}, "t", timestamp{std::chrono::milliseconds{5}}},
                   economy::hold_end_record{6, {{"a", 1}}}};
  const auto row = codec::encode(entry);
  EXPECT_EQ(row.request,
            "\x84\xa2op\xa4hold\xa6"
            "assets\x80\xa5items\x91\x81\xa2id\xa1i\xa5lasts\xa2"
            "2d");
  EXPECT_EQ(row.records.substr(0, row.records.size() - 4),
            "\x93\x81\xa4item\x89\xa2id\xa1i\xa5"
            "asset\xa1"
            "a\xa8revision\x02\xa4"
            "data\xa1"
            "d\xa5"
            "bound\xc3\xa6"
            "change\xff\xa5place\xa7on_hold\xa4step\x03\xa4slot\x04"
            "\x81\xa4hold\x83\xa6"
            "assets\x81\xa1"
            "a\x01\xa2to\xa1t\xa5until\x05"
            "\x81\xa8hold_end\x82\xa6opened\x06\xa6"
            "assets\x81\xa1"
            "a\x01");
  EXPECT_EQ(codec::decode(row).records, entry.records);
  EXPECT_EQ(economy::step_claim("i", 3) + " " + economy::hold_end_claim({"m", 6}), "item:i:3 hold:6:m");
}

TEST(GoldenBytes, PaymentsLotsAndDebts) {
  auto entry = entry_for({.account = "m", .op = reward{"r", "s", 1, payment{"J", 9, "t"}}});
  entry.records = {economy::paid_record{"x", {{economy::lot_flow::spent, -1, -2, {3, 4, 5, "J", "t"}, 6, 7}}},
                   economy::debt_record{"x", 1, 2}, economy::pool_record{{{"x", 3}}}};
  const auto row = codec::encode(entry);
  EXPECT_TRUE(
      row.request.ends_with("\xa7payment\x83\xa8"
                            "currency\xa1J\xa6"
                            "amount\x09\xa5store\xa1t"));
  EXPECT_EQ(row.records.substr(0, row.records.size() - 4),
            "\x93\x81\xa4paid\x82\xa5"
            "asset\xa1x\xa7"
            "changes\x91\x96\xa5spent\xff\xfe\x95\x03\x04\x05\xa1J\xa1t\x06\x07"
            "\x81\xa4"
            "debt\x83\xa5"
            "asset\xa1x\xa4owed\x01\xa6repaid\x02"
            "\x81\xa4pool\x81\xa5parts\x91\x82\xa5"
            "asset\xa1x\xa5units\x03");
  EXPECT_EQ(codec::decode(row).records, entry.records);
  EXPECT_EQ(economy::source_claim("s", 3) + " " + economy::refund_claim("t", "m", 2),
            "source3:s refund2:t:m");
}

TEST(GoldenBytes, WriteOffsDelayedLotsAndPlans) {
  auto entry = entry_for(
      {.account = "m", .op = adjust{{{"x", -1}}, plan_basis{7, {{"m", {{"t", 0}}}}, {{"6", 2}}, 3}}});
  entry.records = {economy::write_off_record{"x", {{1, timestamp{2ms}, {}, 3ms}}}};
  const auto row = codec::encode(entry);
  EXPECT_TRUE(
      row.request.ends_with("\xa4plan\x84\xa2id\x07\xa7origins\x81\xa1m\x81\xa1t\x00\xa8replaces\x81\xa1"
                            "6\x02\xa7seen_to\x03"s));
  EXPECT_EQ(row.records.substr(0, row.records.size() - 4),
            "\x91\x81\xa9write_off\x82\xa5"
            "asset\xa1x\xa4lots\x91\x94\x01\x02\x00\x03"s);
  EXPECT_EQ(*codec::decode(row).request, *entry.request);
  EXPECT_EQ(codec::decode(row).records, entry.records);
}

TEST(GoldenBytes, WhatAChargebackDid) {
  auto entry = entry_for({.account = "m", .op = chargeback{"s", timestamp{}}});
  entry.records = {economy::receipt_record{"t", -1, {{"x", 2}}, {{"y", 3}}}};
  entry.remarks.follows_a_notice = true;
  const auto row = codec::encode(entry);
  EXPECT_EQ(row.records.substr(0, row.records.size() - 4),
            "\x91\x81\xa7receipt\x84\xa2of\xa1t\xa5money\xff\xa8returned\x81\xa1x\x02\xa7"
            "expired\x81\xa1y\x03");
  EXPECT_EQ(row.remarks,
            "\x81\xb0"
            "follows_a_notice\xc3");
  EXPECT_EQ(codec::decode(row).records, entry.records);
}

TEST(GoldenBytes, WhatMergesAndImportsRecord) {
  auto entry = entry_for({.account = "m", .key = "k", .op = merge{"n"}});
  entry.records = {
      economy::overflow_record{{{"x", -1}}}, economy::adopted_record{"g"}, economy::debt_record{"x", 0, 0, 2},
      economy::keys_record{{{"k"}}},
      economy::carried_record{economy::portable::receipt{.source = "s", .goods = {{{"x", 3}}}}, 1, 2}};
  const auto row = codec::encode(entry);
  EXPECT_EQ(codec::without_checksum(row.records),
            "\x95\x81\xa8overflow\x81\xa7"
            "changes\x81\xa1x\xff\x81\xa7"
            "adopted\x81\xa7"
            "account\xa1g"
            "\x81\xa4"
            "debt\x82\xa5"
            "asset\xa1x\xa5moved\x02\x81\xa4keys\x81\xa4keys\x91\x81\xa3key\xa1k"
            "\x81\xa7"
            "carried\x83\xa7receipt\x82\xa6source\xa1s\xa5goods\x81\xa1x\x03\xa6"
            "before\x01\xa5"
            "after\x02");
  EXPECT_EQ(codec::decode(row).records, entry.records);
}

TEST(Checksum, ShowsAnEditOfAllButTheFreeText) {
  auto entry = entry_for({.account = "mira", .key = "k", .op = grant{{{"gold", 1}}}, .reason = "why"});
  EXPECT_TRUE(codec::is_intact(codec::encode(entry)));
  entry.records.emplace();
  auto row = codec::encode(entry);
  row.notes.clear();
  EXPECT_TRUE(codec::is_intact(row));
  for (const auto part :
       {&codec::row::request, &codec::row::lines, &codec::row::remarks, &codec::row::records}) {
    auto edited = row;
    (edited.*part).insert(0, " ");
    EXPECT_FALSE(codec::is_intact(edited));
  }
}

TEST(GoldenBytes, ARequestOnTheWire) {
  EXPECT_EQ(codec::to_wire(request{.account = "m", .op = shop{}}),
            "\x82\xa6"
            "format\x01\xa7request\x82\xa7"
            "account\xa1m\xa2op\xa4shop");
}

TEST(Decoding, AHugeClaimedSizeTrailingBytesAndMissingFieldsAreErrors) {
  EXPECT_THROW(codec::decode_mark("debt", "\xdf\x7f\xff\xff\xff"), codec::decode_error);
  EXPECT_THROW(codec::decode_positions("\xdd\x7f\xff\xff\xff"), codec::decode_error);
  EXPECT_THROW(codec::decode_mark("debt", codec::encode(economy::mark{}) + "\x00"s), codec::decode_error);
  EXPECT_THROW(codec::decode_mark("debt", "\x80"), codec::decode_error);
  EXPECT_THROW(codec::decode_mark("debt", std::string(100'000, '\x91')), codec::decode_error);
}

TEST(Decoding, EveryRequestSurvivesTheRowAndTheWire) {
  workload players{1, 5};
  players.with_a_season();
  for (int count = 0; count < 2000; ++count) {
    const auto asked = players.next();
    const auto original = entry_for(asked);
    players.observe(asked, to_result(original));
    const auto decoded = codec::decode(codec::unpack_row(codec::pack(codec::encode(original))));
    ASSERT_EQ(*decoded.request, asked);
    ASSERT_EQ(decoded.lines, original.lines);
    ASSERT_EQ(codec::request_from_wire(codec::to_wire(asked)), asked);
    ASSERT_EQ(to_json(codec::reply_from_wire(codec::to_wire(to_result(original))).result),
              to_json(to_result(original)));
  }
}

TEST(Decoding, TheCatalogSurvives) {
  for (const auto& toml : {sample_catalog(), workload::catalog_with_a_season()}) {
    const auto catalog = codec::parse_catalog(toml, "sample");
    EXPECT_TRUE(codec::decode_catalog(codec::encode(catalog)) == catalog);
  }
}

/// Truncated bytes must be rejected. Corrupted ones may also mean something else, but nothing worse may
/// happen.
void expect_safe_on_damage(const std::string& whole, const std::function<void(const std::string&)>& decode) {
  for (std::size_t size = 1; size < whole.size(); ++size)
    EXPECT_THROW(decode(whole.substr(0, size)), codec::decode_error);
  std::mt19937_64 random{whole.size()};
  int rejected = 0;
  for (int trial = 0; trial < 300; ++trial) {
    auto damaged = whole;
    for (auto bytes = 1 + random() % 3; bytes != 0; --bytes)
      damaged[random() % damaged.size()] = static_cast<char>(random());
    try {
      decode(damaged);
    } catch (const codec::decode_error&) {
      ++rejected;
    }
  }
  EXPECT_GT(rejected, 0);
}

TEST(Decoding, DamagedBytesAreErrorsAndNothingWorse) {
  workload players{2, 5};
  for (int count = 0; count < 12; ++count) {
    const auto entry = entry_for(players.next());
    const auto row = codec::encode(entry);
    for (const auto column : {&codec::row::request, &codec::row::lines}) {
      expect_safe_on_damage(row.*column, [&](const std::string& bytes) {
        auto damaged = row;
        damaged.*column = bytes;
        codec::decode(damaged);
      });
    }
    expect_safe_on_damage(codec::to_wire(*entry.request), codec::request_from_wire);
    expect_safe_on_damage(codec::to_wire(to_result(entry)), codec::reply_from_wire);
  }
  expect_safe_on_damage(codec::encode(codec::parse_catalog(sample_catalog(), "sample")),
                        codec::decode_catalog);
  expect_safe_on_damage(R"({"op":"grant","account":1,"key":"k","assets":{"gold":5}})",
                        [](const std::string& text) {
                          if (std::holds_alternative<result>(codec::parse_request(text)))
                            throw codec::decode_error{"invalid"};
                        });
}

}  // namespace
}  // namespace bursar::test
