// Schedules, by the clock of a test, and publishers that race.
#include "persistence/publishing.hpp"

#include "codec/catalog_file.hpp"
#include "economy/catalog/succession.hpp"
#include "tests/economy/moves_fixture.hpp"

namespace bursar::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Publishing : public Moves {
 protected:
  Publishing() {
    open(priced(700));
    give("mira", {{"gold", 10'000}});
  }

  static std::string priced(amount price, const std::string& more = "") {
    return "assets.gold = {}\nassets.sword = {}\noffers.sword = { grants.sword = 1, price.gold = " +
           std::to_string(price) + " }\n" + more;
  }

  std::unique_ptr<persistence::store> connect() {
    return actors::engine_access::environment_of(*economy).connect();
  }

  std::int64_t publish(const std::string& toml, const persistence::publishing_terms& terms = {}) {
    return persistence::publish_catalog(*connect(), {"c", toml, codec::parse_catalog(toml, "c")}, clock,
                                        terms);
  }

  std::int64_t schedule(const std::string& toml) { return publish(toml, {{.at = five}}); }
  void cancel() { persistence::cancel_catalog(*connect(), {}, clock); }
  amount price() { return -succeed("mira", purchase{"sword"}).changes.at("gold"); }

  const timestamp five = at("2026-12-31T05:00:00Z");
  persistence::calendar_clock clock = [this] { return now.load(); };
};

TEST_F(Publishing, AWarmAccountPaysTheNewPriceFromThatMillisecond) {
  EXPECT_EQ(schedule(priced(500)), 2);
  now = five - 1ms;
  EXPECT_EQ(price(), 700);
  EXPECT_EQ(send("mira", shop{}).catalog_version, 1);
  now = five;
  EXPECT_EQ(price(), 500);
}

TEST_F(Publishing, AReadAndARefusalGoByItToo) {
  schedule(priced(500, "offers.next = { price = {}, grants.sword = 1 }"));
  EXPECT_EQ(buy("mira", "next").error, error_code::unknown_offer);
  now = five;
  EXPECT_TRUE(buy("mira", "next").ok());
  EXPECT_EQ(send("mira", shop{}).offers.at("sword").price.at("gold"), 500);
}

TEST_F(Publishing, NothingComesBetweenButWhatChangesNothing) {
  schedule(priced(500));
  EXPECT_THAT([&] { publish(priced(600)); }, ThrowsMessage<error>(HasSubstr("bursar catalog cancel")));
  EXPECT_THROW(schedule(priced(600)), error);
  EXPECT_EQ(schedule(priced(500)), 2);
  EXPECT_EQ(economy->publish_catalog(priced(700)), 1);
  now = five;
  EXPECT_EQ(publish(priced(600)), 3);
}

TEST_F(Publishing, ACancelledVersionNeverSellsAndBindsNoLaterOne) {
  schedule(priced(500, "assets.typo = {}"));
  EXPECT_EQ(price(), 700);
  cancel();
  EXPECT_THROW(cancel(), error);
  now = five;
  EXPECT_EQ(price(), 700);
  EXPECT_EQ(publish(priced(600), {.expected_version = 1}), 3);
  EXPECT_EQ(price(), 600);
}

TEST_F(Publishing, ACancelThatLandsLateIsTakenBack) {
  schedule(priced(500));
  const auto is_cancelled = [&] {
    const auto db = connect();
    const persistence::unit_of_work work{*db, persistence::isolation::latest};
    return persistence::read_publication(*db, 2).value().cancelled.has_value();
  };
  bool was_cancelled = false;
  clock = [&] {
    if (is_cancelled()) std::tie(was_cancelled, now) = std::pair{true, five};
    return now.load();
  };
  EXPECT_THAT([&] { cancel(); }, ThrowsMessage<error>(HasSubstr("too late")));
  EXPECT_TRUE(was_cancelled);
  EXPECT_EQ(price(), 500);
}

TEST_F(Publishing, ItIsJudgedAndCountsFromItsOwnTime) {
  const auto with_token = [](const std::string& terms) {
    return priced(700, "assets.token = { " + terms + " }");
  };
  publish(with_token(""));
  give("mira", {{"token", 1}});
  EXPECT_THROW(schedule(with_token("expires = 2026-12-30T00:00:00Z")), error);
  EXPECT_THROW(publish(priced(1), {{.at = now.load()}}), error);
  schedule(with_token(R"(regen = { every = "1h", amount = 1, up_to = 100 })"));
  now = five + 2h;
  EXPECT_EQ(has("mira", "token"), 3);
}

TEST_F(Publishing, OneWhoseTimePassesWhileItIsPreparedIsRefused) {
  EXPECT_THAT(
      [&] {
        publish(priced(500), {.release = {.at = five}, .approve = [&](const auto& /*made*/) { now = five; }});
      },
      ThrowsMessage<error>(HasSubstr("has passed")));
  EXPECT_EQ(price(), 700);
}

TEST(Revert, KeepsTheExpiryOfWhatALaterAssetBecomes) {
  const auto first = codec::parse_catalog("assets.coin.expires = 2027-06-01T00:00:00Z", "c");
  const auto later = codec::parse_catalog(R"(assets.coin.expires = 2027-12-01T00:00:00Z
    assets.token = { expires = 2027-07-01T00:00:00Z, becomes.coin = 1 })",
                                          "c");
  EXPECT_TRUE(economy::reverted(later, first, {}) == later);
}

TEST(Revert, StopsTheInitialAmountOfALaterAsset) {
  const auto later = codec::parse_catalog("assets = { gold = {}, token.initial = 7000 }", "c");
  EXPECT_TRUE(economy::reverted(later, codec::parse_catalog("assets.gold = {}", "c"), {}) ==
              codec::parse_catalog("assets = { gold = {}, token = {} }", "c"));
}

TEST_F(Publishing, OfTwoFromOneVersionTheSecondIsRefusedEvenIfItBeganFirst) {
  const auto rival = [&](const auto& /*made*/) {
    EXPECT_EQ(publish(priced(600), {.expected_version = 1}), 2);
  };
  EXPECT_THAT([&] { publish(priced(500), {.expected_version = 1, .approve = rival}); },
              ThrowsMessage<error>(HasSubstr("the current one is version 2")));
  EXPECT_EQ(price(), 600);
}

TEST(Revert, KeepsLaterAssetsAndWhatCannotBeUndone) {
  const auto first = codec::parse_catalog("assets = { gems = {}, token = {}, gold.max = 5 }", "c");
  const auto later = codec::parse_catalog(
      "assets = { gems.paid = true, token.expires = 2027-01-01T00:00:00Z, gold.max = 9, hat.max = 1 }", "c");
  const auto now = at("2027-02-01T00:00:00Z");
  auto expected = later;
  expected.assets["gold"].max = 5;
  EXPECT_TRUE(economy::reverted(later, first, now) == expected);
  EXPECT_THAT(economy::succession_faults(later, expected, now), testing::IsEmpty());
}

}  // namespace
}  // namespace bursar::test
