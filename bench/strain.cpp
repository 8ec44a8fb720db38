#include "bench/strain.hpp"

#include <algorithm>
#include <csignal>
#include <deque>
#include <thread>

#include <fmt/format.h>

#include "bench/engine_runs.hpp"

namespace bursar::bench {
namespace {

using namespace std::chrono_literals;

std::size_t players_of(const testbed& place) {
  return place.accounts / 5;
}

request any_grant(const testbed& place) {
  return {.account = account_name(random_below(players_of(place))),
          .key = random_uuid(),
          .op = grant{{{"gold", 1}}}};
}

/// Runs `body` on a warm engine, with a new database so that each run starts with tables of one size.
void with_engine(const testbed& place, std::chrono::milliseconds deadline,
                 const std::function<void(engine&)>& body) {
  auto chosen = settings_for(place.server.url("bench"));
  chosen.log = [](log_level, std::string_view) {};
  {
    engine opener{chosen};
    open_shop(opener, players_of(place));
  }
  chosen.deadline = deadline;
  {
    engine economy{chosen};
    warm_up(economy, players_of(place), 512);
    body(economy);
  }
  audit_and_drop(chosen.database);
}

/// Grants a second, for a caller that waits.
double capacity_over(const testbed& place, seconds duration) {
  double capacity = 0;
  with_engine(place, settings{}.deadline, [&](engine& economy) {
    capacity = closed_loop(economy, for_duration(duration, [&] { return any_grant(place); })).per_second;
  });
  return capacity;
}

/// Sends grants at a steady rate whatever comes back, and keeps the results' times.
class crowd {
 public:
  enum class on_failure { give_up, resend };

  struct answer {
    /// Since the crowd began.
    seconds sent;
    seconds answered;
    error_code error;
  };

  crowd(service& target, on_failure policy) : target_(target), policy_(policy) {}

  /// Returns once each request has its last answer.
  std::deque<answer> run(const testbed& place, double per_second, seconds duration) {
    for (double sent = 0; watch_.elapsed() < duration || open_ != 0; std::this_thread::sleep_for(1ms)) {
      for (auto& again : take_failed()) send(std::move(again));
      for (const auto due = std::min(watch_.elapsed(), duration).count() * per_second; sent < due; ++sent) {
        ++open_;
        send(std::make_shared<const wish>(wish{any_grant(place), watch_.elapsed()}));
      }
    }
    const std::scoped_lock lock{mutex_};
    return std::move(answers_);
  }

 private:
  struct wish {
    request asked;
    seconds first_sent;
  };

  void send(std::shared_ptr<const wish> wanted) {
    const auto& asked = wanted->asked;
    target_.submit(asked, [this, wanted = std::move(wanted)](const result& reply) {
      const std::scoped_lock lock{mutex_};
      if (!reply.ok() && policy_ == on_failure::resend) return failed_.push_back(wanted);
      answers_.push_back({wanted->first_sent, watch_.elapsed(), reply.error});
      --open_;
    });
  }

  std::vector<std::shared_ptr<const wish>> take_failed() {
    const std::scoped_lock lock{mutex_};
    return std::exchange(failed_, {});
  }

  service& target_;
  on_failure policy_;
  stopwatch watch_;
  std::atomic<std::size_t> open_ = 0;
  std::mutex mutex_;
  std::vector<std::shared_ptr<const wish>> failed_;
  std::deque<answer> answers_;
};

/// Keeps callers asking for the shop, each again as soon as it has been served.
class window_shoppers {
 public:
  window_shoppers(service& target, std::size_t callers)
      : idle_(callers), thread_([this, &target](const std::stop_token& stop) {
          for (; !stop.stop_requested(); std::this_thread::sleep_for(50ms)) {
            for (auto count = idle_.exchange(0); count != 0; --count) {
              target.submit({.account = account_name(count), .op = shop{}},
                            [this](const result&) { ++idle_; });
            }
          }
        }) {}

  /// Stop the service next, since its callbacks point here.
  void stop() { thread_ = {}; }

 private:
  std::atomic<std::size_t> idle_;
  std::jthread thread_;
};

void run_shop(engine& economy, const testbed& place, figures& taken) {
  std::string toml = "assets.gold = {}\n";
  for (int item = 0; item < 2000; ++item) {
    toml += fmt::format(
        "assets.item_{0} = {{}}\noffers.item_{0} = {{ price.gold = 10, grants.item_{0} = 1 }}\n", item);
  }
  economy.publish_catalog(toml);
  window_shoppers callers{economy, 3000};
  const auto strangers = for_duration(place.duration, [] {
    return request{.account = random_uuid(), .key = "k", .op = grant{{{"gold", 1}}}};
  });
  taken.note("write_p99_beside_shops", closed_loop(economy, strangers, 1).p99_ms, "ms");
  callers.stop();
  economy.stop();
}

void run_history(engine& economy, const testbed& place, figures& taken) {
  const auto send = [&](std::size_t times, const operation& op) {
    std::future<result> last;
    for (std::size_t count = 0; count < times; ++count) {
      last = economy.submit({.account = "mira", .key = random_uuid(), .op = op});
      if (count % 1024 == 0 || count + 1 == times) last.wait();
    }
  };
  const auto page_ms = [&] {
    const auto pages =
        for_duration(place.duration / 5, [] { return request{.account = "mira", .op = history{}}; });
    return closed_loop(economy, pages, 1).median_ms;
  };
  economy.publish_catalog("assets.gold = {}");
  send(100, grant{{{"gold", 1}}});
  taken.note("history_page", page_ms(), "ms");
  send(3 * players_of(place), spend{{{"gold", 1000}}});
  taken.note("history_page_past_refusals", page_ms(), "ms", {"history_page"});
}

}  // namespace

void run_overload(const testbed& place, figures& taken) {
  for (const int times : {2, 4}) {
    const auto duration = 2 * place.duration;
    const auto capacity = capacity_over(place, duration);
    with_engine(place, 1s, [&](engine& economy) {
      const auto answers = crowd{economy, crowd::on_failure::give_up}.run(place, times * capacity, duration);
      const auto share = [&](const auto& counts) {
        return static_cast<double>(std::ranges::count_if(answers, counts));
      };
      const auto name = fmt::format("overload_{}x", times);
      taken.note(name + "_capacity", capacity, "/s");
      const auto committed = share(
          [&](const auto& each) { return each.error == error_code::none && each.answered <= duration; });
      taken.note(name, committed / duration.count(), "/s", {name + "_capacity"});
      const auto late = share([](const auto& each) {
        return each.error != error_code::none && each.answered - each.sent > 100ms;
      });
      taken.note(name + "_failed_slowly", 100 * late / static_cast<double>(answers.size()), "%");
    });
  }
}

void run_pause(const testbed& place, figures& taken) {
  const auto capacity = capacity_over(place, 2 * place.duration);
  with_engine(place, 2s, [&](engine& economy) {
    const auto second = place.duration / 5;
    const auto resumed = 5 * second;
    const std::jthread pause{[&, server = place.server.pid()] {
      std::this_thread::sleep_for(second);
      kill(server, SIGSTOP);
      std::this_thread::sleep_for(resumed - second);
      kill(server, SIGCONT);
    }};
    auto normal_since = resumed;
    for (const auto& each : crowd{economy, crowd::on_failure::resend}.run(place, capacity / 3, 15 * second)) {
      if (each.answered - each.sent > 250ms) normal_since = std::max(normal_since, each.answered);
    }
    taken.note("normal_after_pause", (normal_since - resumed).count(), "s");
  });
}

void run_large_reads(const testbed& place, figures& taken) {
  for (const auto run : {run_shop, run_history}) {
    const auto chosen = settings_for(place.server.url("bench"));
    {
      engine economy{chosen};
      run(economy, place, taken);
    }
    audit_and_drop(chosen.database);
  }
}

}  // namespace bursar::bench
