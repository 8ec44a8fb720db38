// An offer's `overflow`.
#include "tests/economy/season_fixture.hpp"

namespace bursar::test {
namespace {

class Selector : public Season {
 protected:
  Selector()
      : Season(R"(
          assets = { gems = {}, shard = {}, hero = { max = 1, overflow.shard = 25 }, cape.max = 1 }
          offers.pick = { price.gems = 30, grants.hero = 1, overflow = true }
          offers.plain = { price.gems = 30, grants.hero = 1 }
          offers.cape = { price.gems = 30, grants.cape = 2, overflow = true }
        )") {
    give("ann", {{"gems", 200}});
  }
};

TEST_F(Selector, SellsAHeroWhomThePlayerHasAsShards) {
  EXPECT_EQ(buy("ann", "pick").changes, (amounts{{"gems", -30}, {"hero", 1}}));
  EXPECT_EQ(buy("ann", "plain").error, error_code::cap_exceeded);
  const auto again = buy("ann", "pick", 2);
  EXPECT_EQ(std::tie(again.changes, again.converted),
            std::tuple(amounts{{"gems", -60}, {"shard", 50}}, amounts{{"hero", 2}}));
  succeed("ann", refund{again.transaction});
  EXPECT_EQ(holdings("ann"), (amounts{{"gems", 170}, {"hero", 1}}));
}

TEST_F(Selector, StillRefusesWhatHasNoOverflow) {
  EXPECT_EQ(buy("ann", "cape").error, error_code::cap_exceeded);
}

TEST_F(Selector, OneThatMakesShardsWithoutEndIsntPublished) {
  EXPECT_THAT(
      [&] {
        change({{"pick = { price.gems = 30", "pick = { price.shard = 20"}});
      },
      testing::ThrowsMessage<error>(testing::HasSubstr(R"(makes "shard" without end)")));
}

}  // namespace
}  // namespace bursar::test
