#include "bench/engine_runs.hpp"

#include <condition_variable>
#include <thread>

#include <fmt/format.h>
#include <prometheus/registry.h>

namespace bursar::bench {
namespace {

constexpr std::size_t max_assets = 10;

/// Counts requests in flight, and notes each one's latency.
class flights {
 public:
  explicit flights(observer observe = {}) : observe_(std::move(observe)) {}

  void send(service& target, request asked, clock::time_point due) {
    ++sent_;
    target.submit(std::move(asked), [this, due](const result& reply) {
      if (observe_) observe_(reply);
      const std::scoped_lock lock{mutex_};
      if (!reply.ok()) failure_ = to_json(reply);
      latencies_.emplace_back(clock::now() - due);
      if (latencies_.size() == awaited_) landed_.notify_one();
    });
  }

  /// Waits until at most `limit` are in flight, and returns how many are.
  std::size_t wait_for_at_most(std::size_t limit) {
    std::unique_lock lock{mutex_};
    awaited_ = sent_ - std::min(limit, sent_);
    landed_.wait(lock, [&] { return latencies_.size() >= awaited_; });
    return sent_ - latencies_.size();
  }

  measurement finish() {
    wait_for_at_most(0);
    if (!failure_.empty()) throw error{"a request wasn't ok: " + failure_};
    return watch_.stop(std::move(latencies_));
  }

 private:
  observer observe_;
  stopwatch watch_;
  std::size_t sent_ = 0;
  std::mutex mutex_;
  std::condition_variable landed_;
  std::size_t awaited_ = 0;
  std::vector<seconds> latencies_;
  std::string failure_;
};

}  // namespace

measurement closed_loop(service& target, const request_source& next, std::size_t window, observer observe) {
  flights run{std::move(observe)};
  for (std::size_t index = 0, room = window;; ++index, --room) {
    if (room == 0) room = window - run.wait_for_at_most(window - 1 - window / 16);
    auto asked = next(index);
    if (!asked) return run.finish();
    run.send(target, std::move(*asked), clock::now());
  }
}

measurement open_loop(service& target, const request_source& next, double per_second) {
  flights run;
  const auto started = clock::now();
  for (std::size_t index = 0; auto asked = next(index); ++index) {
    const auto due =
        started + std::chrono::round<clock::duration>(seconds{static_cast<double>(index) / per_second});
    std::this_thread::sleep_until(due);
    run.send(target, std::move(*asked), due);
  }
  return run.finish();
}

request_source for_duration(seconds duration, std::function<request()> make) {
  return [duration, make = std::move(make), watch = stopwatch{}](std::size_t) {
    return watch.elapsed() < duration ? std::optional{make()} : std::nullopt;
  };
}

request_source for_each_account(std::size_t accounts, std::function<request(std::string)> make) {
  return [accounts, make = std::move(make)](std::size_t index) {
    return index < accounts ? std::optional{make(account_name(scattered(index, accounts)))} : std::nullopt;
  };
}

request write_by(std::string account, operation op) {
  return {.account = std::move(account), .key = random_uuid(), .op = std::move(op)};
}

result ask(service& economy, request asked) {
  auto reply = economy.submit(std::move(asked)).get();
  if (!reply.ok()) throw error{"a request wasn't ok: " + to_json(reply)};
  return reply;
}

std::array<double, 2> medians_ms(const std::function<void(bool second)>& act) {
  constexpr std::size_t samples = 500;
  std::array<std::vector<seconds>, 2> taken;
  const stopwatch watch;
  for (std::size_t index = 0; index < 2 * samples; ++index) {
    const auto started = clock::now();
    act(index % 2 == 1);
    taken.at(index % 2).emplace_back(clock::now() - started);
  }
  return {watch.stop(taken[0]).median_ms, watch.stop(taken[1]).median_ms};
}

double idle_cpu_percent(const std::string& url, seconds duration) {
  auto chosen = settings_for(url);
  chosen.registry = std::make_shared<prometheus::Registry>();
  const engine idle{chosen};
  std::this_thread::sleep_for(seconds{2});
  const stopwatch watch;
  std::this_thread::sleep_for(duration);
  return 100 * watch.cpu() / watch.elapsed();
}

request purchase_by(std::string account) {
  return {.account = std::move(account), .key = random_uuid(), .op = purchase{"potion"}};
}

request next_request(workload kind, std::size_t accounts) {
  const auto index = kind == workload::one_account ? 0 : random_below(accounts);
  auto asked = purchase_by(account_name(index));
  if (kind == workload::flash_sale) asked.op = purchase{"flash"};
  if (kind == workload::transfers) {
    asked.op = transfer{
        {{asked.account, account_name((index + 1 + random_below(accounts - 1)) % accounts), {{"gold", 1}}}}};
  }
  return asked;
}

settings settings_for(std::string url) {
  return {.database = std::move(url), .audit_interval = {}, .draw_key = draw_key};
}

std::string shop_catalog() {
  auto toml = fmt::format(R"(
    assets.gold.tradable = true
    assets.potion = {{}}
    assets.blade = {{ unique = true, tradable = true }}
    offers.potion = {{ price = {{ gold = {0} }}, grants = {{ potion = 1 }} }}
    offers.flash = {{ price = {{ gold = {0} }}, grants = {{ potion = 1 }}, stock = {1} }}
  )",
                          price, opening_gold);
  for (std::size_t asset = 2; asset < max_assets; ++asset)
    toml += fmt::format("assets.item_{} = {{}}\n", asset);
  return toml;
}

void open_shop(engine& economy, std::size_t accounts, std::size_t assets) {
  economy.publish_catalog(shop_catalog());
  amounts opening{{"gold", opening_gold}, {"potion", 1}};
  while (opening.size() < assets) opening[fmt::format("item_{}", opening.size())] = 1;
  closed_loop(economy, for_each_account(accounts, [&](std::string account) {
                return request{.account = std::move(account), .key = random_uuid(), .op = grant{opening}};
              }));
}

void in_new_shop(const testbed& place, const std::function<void(const std::string& url)>& body) {
  const auto url = place.server.url("bench");
  {
    engine opener{settings_for(url)};
    open_shop(opener, place.accounts);
  }
  body(url);
  audit_and_drop(url);
}

settings patient_settings_for(const std::string& url) {
  auto chosen = settings_for(url);
  chosen.deadline = std::chrono::minutes{1};
  return chosen;
}

double rate_of(const testbed& place, std::string_view more_catalog, request (*make)(std::string account),
               request (*first)(std::string account)) {
  double rate = 0;
  in_new_shop(place, [&](const auto& url) {
    engine economy{patient_settings_for(url)};
    economy.publish_catalog(shop_catalog().append(more_catalog));
    closed_loop(economy, for_each_account(place.accounts, first != nullptr ? first : make));
    const auto anyone = [&] { return make(account_name(random_below(place.accounts))); };
    rate = closed_loop(economy, for_duration(place.duration, anyone)).per_second;
  });
  return rate;
}

void warm_up(engine& economy, std::size_t accounts, std::size_t window) {
  closed_loop(economy,
              for_each_account(accounts,
                               [](std::string account) {
                                 return request{.account = std::move(account), .op = balance{}};
                               }),
              window);
}

}  // namespace bursar::bench
