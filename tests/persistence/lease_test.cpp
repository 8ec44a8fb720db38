#include "events/relay.hpp"
#include "tests/persistence/store_fixture.hpp"
#include "tests/support/process.hpp"

namespace bursar::persistence {
namespace {

using namespace std::chrono_literals;
using events::relay;

using Lease = Store;

TEST_F(Lease, HasOneHolderUntilThatOneReleasesIt) {
  lease first{"work", 1min, shared};
  lease second{"work", 1min, shared};
  EXPECT_TRUE(first.keep(*db));
  EXPECT_FALSE(second.keep(*db));
  second.release(*db);
  EXPECT_FALSE(second.keep(*db));
  first.release(*db);
  EXPECT_TRUE(second.keep(*db));
}

TEST_F(Lease, APausedHolderIsFencedOffOnceItIsReplaced) {
  lease paused{"work", 50ms, shared};
  lease successor{"work", 1min, shared};
  ASSERT_TRUE(paused.keep(*db));
  ASSERT_TRUE(test::eventually([&] { return successor.keep(*db); }));
  EXPECT_FALSE(paused.fenced(*db, [&] { db->apply(change::put_audit{1}); }));
  write([&] { EXPECT_FALSE(db->read(query::last_audit{})); });
  EXPECT_TRUE(successor.fenced(*db, [&] { db->apply(change::put_audit{2}); }));
  write([&] { EXPECT_EQ(db->read(query::last_audit{}).value().mismatches, 2); });
}

using Relay = Store;

TEST_F(Relay, DeletesOnlyWhatTheSinkTook) {
  committer{*db, shared.catalogs, true}.write({job_of(row_of("a", 1, "k"))});
  std::vector<std::string> offered;
  relay events{shared, {default_consumer, [&](const std::vector<event>& some) {
                          offered.push_back(some.at(0).id);
                          if (offered.size() == 1) throw error{"the sink is down"};
                        }}};
  EXPECT_THROW(events.step(), error);
  EXPECT_EQ(events.step(), relay::progress::delivered);
  EXPECT_EQ(events.step(), relay::progress::nothing_pending);
  EXPECT_EQ(offered, std::vector(2, offered.at(0)));
}

TEST_F(Relay, KeepsItsLeaseWhileASlowSinkRuns) {
  committer{*db, shared.catalogs, true}.write({job_of(row_of("a", 1, "k"))});
  const auto lease_left = [&] {
    const unit_of_work transaction{*db, isolation::latest};
    return db->read(query::lock_lease{"relay:default"}).left;
  };
  relay events{shared, {default_consumer, [&](const std::vector<event>&) {
                          auto last = lease_left();
                          EXPECT_TRUE(test::eventually([&] {
                            const auto before = std::exchange(last, lease_left());
                            return last > before;
                          }));
                        }}};
  EXPECT_EQ(events.step(), relay::progress::delivered);
  EXPECT_EQ(events.step(), relay::progress::nothing_pending);
}

}  // namespace
}  // namespace bursar::persistence
