#include "books/archive/undelivered.hpp"

#include <gtest/gtest.h>

#include "persistence/memory/memory_store.hpp"
#include "persistence/outbox/rows.hpp"

namespace bursar::books {
namespace {

TEST(UndeliveredEvents, KnowsEachAccountsFirstAFewAccountsAtATime) {
  const auto db = open_memory_store(std::make_shared<memory_database>());
  const unit_of_work transaction{*db, isolation::latest};
  for (const auto& [account, sequence] : {codec::position{"d", 4}, {"b", 7}, {"c", 3}, {"b", 6}, {"a", 1}}) {
    codec::row event;
    event.account = account;
    event.sequence = sequence;
    db->apply(change::insert_outbox{to_outbox(std::array{&std::as_const(event)}, {})});
  }
  db->apply(change::queue_events{{1, 2}});
  undelivered_events waiting{2};
  EXPECT_EQ(waiting.catch_up(*db, "a"), "c");
  EXPECT_EQ(waiting.first_of("b"), 6);
  EXPECT_EQ(waiting.catch_up(*db, "c"), std::nullopt);
  EXPECT_EQ(waiting.first_of("c"), 3);
  EXPECT_EQ(waiting.first_of("d"), 4);
  EXPECT_EQ(waiting.first_of("e"), std::nullopt);
}

}  // namespace
}  // namespace bursar::books
