#pragma once

#include "tests/support/game.hpp"

namespace bursar::test {

inline amounts gold(amount units) {
  return {{"gold", units}};
}

/// Mira has 100 gold. No sweeper runs, so what time does is written only with a write.
class Hold : public Game {
 protected:
  Hold() {
    reopen([](settings& chosen) { chosen.sweep_holds = false; });
    give("mira", gold(100));
  }

  std::string open(const hold& op, const std::string& account = "mira") {
    const auto reply = send(account, op);
    EXPECT_TRUE(reply.ok()) << reply.message;
    return reply.transaction;
  }

  void open_many(std::size_t count, const hold& op) {
    std::vector<request> requests;
    while (requests.size() < count) requests.push_back(make("mira", op));
    EXPECT_EQ(test::count(send_all(requests), error_code::none), std::ssize(requests));
  }

  void wait(std::chrono::milliseconds time) { now = now.load() + time; }

  amounts on_hold(const std::string& account) { return send(account, balance{}).on_hold; }

  /// Oldest first.
  std::vector<std::string> ops_of(const std::string& account) {
    std::vector<std::string> ops;
    for (const auto& each : send(account, history{}).transactions) ops.insert(ops.begin(), each.result.op);
    return ops;
  }

  std::vector<std::string> inbox_of(const std::string& account, holds page = {}) {
    std::vector<std::string> ids;
    do {
      const auto reply = send(account, page);
      for (const auto& each : reply.holds) ids.push_back(each.transaction);
      page.after = reply.next;
    } while (page.after);
    return ids;
  }
};

}  // namespace bursar::test
