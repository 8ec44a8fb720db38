#include "tests/support/game.hpp"

namespace bursar::test {
namespace {

class Staff : public Game {
 protected:
  result amends(std::optional<std::int64_t> seen, const std::string& account = "mira") {
    auto asked = make(account, grant{{{"gold", 100}}});
    asked.operator_name = "support";
    asked.reason = "ticket 7";
    asked.unless_staff_after = seen;
    return send(asked);
  }

  std::vector<std::string> lately() {
    std::vector<std::string> ids;
    for (const auto& each : send("mira", history{.by_staff = true}).transactions)
      ids.push_back(each.result.transaction);
    return ids;
  }
};

TEST_F(Staff, AWriteThatItsSenderHasNotSeenRefusesAnother) {
  const auto first = amends(0);
  const auto second = amends(0);
  EXPECT_EQ(std::tie(second.error, second.details.version, second.details.transaction),
            std::tuple(error_code::version_changed, first.version, first.transaction));
  EXPECT_TRUE(amends(first.version).ok());
}

TEST_F(Staff, PlayRefusesNothingEvenUnderAGamesToken) {
  give("mira", {{"gold", 1000}});
  for (const operation& op : {operation{purchase{"potion"}}, operation{grant{{{"gold", 1}}}}}) {
    auto played = make("mira", op);
    played.operator_name = "game";
    played.reason = "match 7";
    played.operator_is_a_game = true;
    EXPECT_TRUE(send(played).ok());
  }
  EXPECT_EQ(lately(), std::vector<std::string>{});
  EXPECT_TRUE(amends(0).ok());
}

TEST_F(Staff, EachAccountOfAWriteRemembersIt) {
  give("jun", {{"gold", 5}});
  const auto moved = send(forced("jun", transfer{{{"jun", "mira", {{"gold", 5}}}}}));
  EXPECT_EQ(amends(0).details.transaction, moved.transaction);
}

TEST_F(Staff, TheLastEightAreListedHoweverMuchPlayFollows) {
  std::vector<std::string> made;
  for (int each = 0; each < 10; ++each) {
    made.insert(made.begin(), amends({}).transaction);
    buy("mira", "potion");
  }
  made.resize(8);
  EXPECT_EQ(lately(), made);
}

}  // namespace
}  // namespace bursar::test
