#include "bench/whole_game.hpp"

#include <deque>
#include <mutex>

#include "bench/engine_runs.hpp"
#include "bench/seasons.hpp"

namespace bursar::bench {
namespace {

constexpr std::size_t guild_banks = 4;

constexpr std::string_view more_catalog = R"(
  assets.stamina.regen = { every = "6m", amount = 1, up_to = 1000000 }
  rewards.match_win.grants.gold = 500
)";

/// Makes the requests, and learns of holds to end from their results.
class players {
 public:
  explicit players(std::size_t accounts) : accounts_(accounts) {}

  request next() {
    auto account = anyone();
    auto roll = random_below(100);
    const auto takes = [&](std::size_t percent) { return std::exchange(roll, roll - percent) < percent; };
    if (takes(20)) return {.account = account, .op = reward{"match_win", random_uuid()}};
    if (takes(20)) return purchase_by(account);
    if (takes(5)) return write_by(account, purchase{"ten_pull"});
    if (takes(20)) return write_by(account, spend{{{"stamina", 1}}});
    if (takes(5)) return pay(account, other_than(account));
    if (takes(5)) return pay(account, "guild:" + std::to_string(random_below(guild_banks)));
    if (takes(5)) return hold_or_sell(account);
    if (takes(2)) return {.account = account, .op = history{.limit = 20}};
    return {.account = account, .op = balance{}};
  }

  void observe(const result& reply) {
    if (reply.op != "hold") return;
    const std::scoped_lock lock{mutex_};
    open_holds_.emplace_back(reply.account, reply.transaction);
  }

 private:
  [[nodiscard]] std::string anyone() const { return account_name(random_below(accounts_)); }

  [[nodiscard]] std::string other_than(const std::string& account) const {
    auto other = anyone();
    return other != account ? other : other_than(account);
  }

  static request pay(const std::string& from, std::string to) {
    return write_by(from, transfer{{{from, std::move(to), {{"gold", 5}}}}});
  }

  request hold_or_sell(const std::string& account) {
    const std::scoped_lock lock{mutex_};
    if (open_holds_.empty() || random_below(2) == 0)
      return write_by(account, hold{.assets = {{"gold", 100}}, .lasts = std::chrono::hours{1}});
    const auto [seller, opened] = std::move(open_holds_.front());
    open_holds_.pop_front();
    return write_by(seller, capture{opened, other_than(seller)});
  }

  std::size_t accounts_;
  std::mutex mutex_;
  std::deque<std::pair<std::string, std::string>> open_holds_;
};

}  // namespace

void run_whole_game(const testbed& place, figures& taken) {
  in_new_shop(place, [&](const auto& url) {
    engine economy{patient_settings_for(url)};
    economy.publish_catalog(shop_catalog().append(more_catalog).append(banner_catalog()));
    warm_up(economy, place.accounts);
    players all{place.accounts};
    const auto mixed = closed_loop(economy, for_duration(place.duration, [&] { return all.next(); }),
                                   full_window, [&](const result& reply) { all.observe(reply); });
    taken.note("whole_game", mixed.per_second, "/s", {"warm", "recipe"});
  });
}

}  // namespace bursar::bench
