#include "bench/live_game.hpp"

#include <fmt/format.h>

#include "bench/engine_runs.hpp"
#include "bench/http_runs.hpp"
#include "codec/json.hpp"
#include "tests/support/process.hpp"

namespace bursar::bench {
namespace {

constexpr std::size_t earlier_purchases = 64;
/// The least that both servers can be given while they run.
constexpr std::int64_t small_pool_bytes = std::int64_t{128} << 20;

/// Of all its tables and indexes. Either release lacks some of these.
double bytes_in(const std::string& url) {
  return static_cast<double>(number_from(
      url, {"ANALYZE TABLE transactions, accounts, saved_balances, balances, account_state, outbox, "
            "event_queues, economy_totals",
            "SET time_zone = @@time_zone /*!80000 , information_schema_stats_expiry = 0 */",
            "SELECT SUM(data_length + index_length) FROM information_schema.tables WHERE table_schema = "
            "DATABASE()"}));
}

std::string line_of(const request& asked) {
  return codec::to_json(asked) + '\n';
}

}  // namespace

live_game::live_game(const testbed& place, const std::string& other_command, figures& taken)
    : place_(place), taken_(taken) {
  if (!other_command.empty())
    contenders_.push_back({"other_", {other_command, place.server.url("other")}, players{place}});
  contenders_.push_back({"", {BURSAR_COMMAND, place.server.url("live")}, players{place}});
  const test::temporary_directory scratch;
  const auto catalog = scratch.write("catalog.toml", game_catalog(place.offers));
  std::string openings;
  for (std::size_t index = 0; index < place.accounts; ++index)
    openings += line_of(write_by(account_name(index), grant{{{"gold", opening_gold}}}));
  const auto history = purchases_by_all(earlier_purchases);
  compare("bytes_on_disk", "B", [&](const contender& each) {
    const auto& [program, url] = each.run;
    const auto published = test::run({program, "catalog", "publish", catalog, "--db", url}, {},
                                     {{{"BURSAR_DRAW_KEY", draw_key}}});
    if (published.status != 0) throw error{"publishing failed: " + published.errors};
    run_apply(each.run, {}, openings);
    const auto before = bytes_in(url);
    run_apply(each.run, {}, history);
    return (bytes_in(url) - before) / static_cast<double>(earlier_purchases * place.accounts);
  });
}

void live_game::compare(const std::string& name, const std::string& unit,
                        const std::function<double(contender&)>& measure) {
  std::vector<double> values(contenders_.size());
  const auto first = turns_[name]++;
  for (auto turn = first; turn < first + values.size(); ++turn)
    values[turn % values.size()] = measure(contenders_[turn % values.size()]);
  note(name, unit, values);
}

void live_game::note(const std::string& name, const std::string& unit, const std::vector<double>& values) {
  for (std::size_t index = 0; index < values.size(); ++index)
    taken_.note(contenders_[index].prefix + name, values[index], unit, {"other_" + name});
}

std::string live_game::lines(double per_second, const std::function<std::string()>& next) const {
  std::string text;
  for (auto count = static_cast<std::size_t>(per_second * place_.duration.count()); count != 0; --count)
    text += next();
  return text;
}

std::string live_game::any_purchase() const {
  return purchase_line(random_below(place_.accounts), any_offer(place_.offers));
}

std::string live_game::purchases_by_all(std::size_t times) const {
  std::string text;
  for (std::size_t index = 0; index < times * place_.accounts; ++index)
    text += purchase_line(scattered(index, place_.accounts), any_offer(place_.offers));
  return text;
}

void live_game::run_embedded() {
  engine economy{settings_for(contenders_.back().run.url)};
  warm_up(economy, place_.accounts);
  const auto anyone = [&] {
    return write_by(account_name(random_below(place_.accounts)), purchase{any_offer(place_.offers)});
  };
  const auto taken = closed_loop(economy, for_duration(place_.duration, anyone));
  taken_.note("headline", taken.per_second, "/s", {"recipe"});
  taken_.note("headline_cpu", taken.cpu_us, "us");
}

void live_game::run_all() {
  run_purchases();
  run_transfers();
  run_mix();
  run_lone_purchases();
}

void live_game::run_purchases() {
  const auto warm = lines(20'000, [this] { return any_purchase(); });
  compare("live_warm", "/s",
          [&](const contender& each) { return run_apply(each.run, balance_lines(place_.accounts), warm); });
  const auto cold = purchases_by_all(1);
  compare("live_cold", "/s",
          [&](const contender& each) { return run_apply(each.run, balance_lines(1), cold); });
}

void live_game::run_transfers() {
  const auto transfers = lines(10'000, [this] { return line_of(contenders_.back().players.any_transfer()); });
  compare("live_transfers", "/s", [&](const contender& each) {
    return run_apply(each.run, balance_lines(place_.accounts), transfers);
  });
}

void live_game::run_mix() {
  compare("live_mix", "/s", [&](contender& each) {
    return run_apply(each.run, balance_lines(place_.accounts),
                     lines(10'000, [&] { return line_of(each.players.next()); }),
                     [&](const std::string& result) { each.players.observe(result); });
  });
}

void live_game::run_lone_purchases() {
  std::vector<command> commands;
  std::ranges::transform(contenders_, std::back_inserter(commands), &contender::run);
  note("live_lone", "ms",
       lone_medians_ms(
           commands, balance_lines(place_.accounts), [this] { return any_purchase(); }, place_.duration));
}

void live_game::run_gateways() {
  compare("live_http", "/s", [&](const contender& each) {
    return run_http(each.run, place_, [this] { return any_offer(place_.offers); });
  });
}

void live_game::outgrow_the_pool() {
  const auto smallest = [this] {
    double bytes = HUGE_VAL;
    for (const auto& each : contenders_) bytes = std::min(bytes, bytes_in(each.run.url));
    return bytes;
  };
  while (smallest() < 8 * small_pool_bytes) {
    const auto more = purchases_by_all(std::max<std::size_t>(200'000 / place_.accounts, 1));
    for (const auto& each : contenders_) run_apply(each.run, {}, more);
  }
  const auto pool = std::int64_t(smallest()) / 8 / small_pool_bytes * small_pool_bytes;
  const auto& url = contenders_.back().run.url;
  number_from(url, {fmt::format("SET GLOBAL innodb_buffer_pool_size = {}", pool)});
  const auto has_shrunk = [&] {
    return number_from(url, {"SELECT SUM(pool_size) * @@innodb_page_size FROM "
                             "information_schema.innodb_buffer_pool_stats"}) <= pool;
  };
  if (!test::eventually(has_shrunk, std::chrono::minutes{10})) throw error{"the buffer pool didn't shrink"};
  taken_.note("database_to_pool", smallest() / static_cast<double>(pool), "x");
}

void live_game::run_large() {
  // The untimed purchases drive the other contender's pages out of the pool.
  const auto untimed = balance_lines(place_.accounts) + lines(2000, [this] { return any_purchase(); });
  const auto timed = lines(8000, [this] { return any_purchase(); });
  compare("live_large", "/s", [&](const contender& each) { return run_apply(each.run, untimed, timed); });
}

void live_game::finish() const {
  audit_and_drop(contenders_.back().run.url);
}

}  // namespace bursar::bench
