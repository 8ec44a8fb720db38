// A game that was written for release 1.0, and uses every name of its API. It must build and pass on every
// later release, so never edit it. scripts/upgrade compiles it with the headers of 1.0.
#include <atomic>
#include <iostream>
#include <thread>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/function_view.hpp>
#include <prometheus/registry.h>

#include <bursar/actor.hpp>
#include <bursar/engine.hpp>
#include <bursar/error.hpp>
#include <bursar/nodes.hpp>
#include <bursar/redis.hpp>
#include <bursar/request.hpp>
#include <bursar/result.hpp>
#include <bursar/service.hpp>
#include <bursar/settings.hpp>

namespace {

using namespace bursar;
using namespace std::chrono_literals;

constexpr std::string_view catalog = R"(
  assets = { gold.tradable = true, sword = {}, ticket = { max = 2, overflow = "discard" } }
  offers.sword = { price.gold = 30, grants.sword = 1, limit = { count = 2, per = "day" }, stock = 9 }
  rewards.win = { grants.gold = 5, exclusive = true }
  rewards.daily = { grants.ticket = 3, every = "day" })";
constexpr timestamp noon = std::chrono::sys_days{2027y / 1 / 5} + 12h;
constexpr timestamp midnight = noon + 12h;

void expect(bool holds, int line = __builtin_LINE()) {
  if (!holds) throw std::logic_error{"line " + std::to_string(line) + " doesn't hold"};
}

amounts gold(amount units) {
  return {{"gold", units}};
}

/// With every field of a request, in order.
result send(service& to, const std::string& key, const operation& op) {
  return to.submit(request{"mira", key, op, "why", "support", {{"shard", "7"}}, std::nullopt}).get();
}

result read(service& from, const operation& op) {
  return from.submit({.account = "mira", .op = op}).get();
}

void write_each_op(service& economy) {
  const auto given = send(economy, "grant", grant{gold(100)});
  expect(given.ok() && given.status == status::ok && given.error == error_code::none &&
         given.message.empty());
  expect(given.op == "grant" && given.account == "mira" && given.key == "grant" && given.version == 1);
  expect(given.time == noon && given.catalog_version == 1 && given.changes == gold(100) && !given.replayed);
  expect(send(economy, "grant", grant{.assets = gold(100)}).replayed);
  expect(send(economy, "grant", grant{gold(1)}).status == status::conflict);
  expect(send(economy, "spend", spend{gold(10)}).balances == gold(90));
  expect(send(economy, "buy", purchase{"sword", 1, gold(30)}).ok());
  expect(send(economy, "", reward{"win", "match-1", 2}).changes == gold(10));
  expect(send(economy, "", reward{.reward = "daily"}).discarded == amounts{{"ticket", 1}});
  expect(send(economy, "gift", transfer{{transfer::move{"mira", "jun", gold(20)}}}).balances == gold(50));
  expect(send(economy, "undo", refund{given.transaction, true}).shortfall == gold(50));
  expect(send(economy, "mend", adjust{gold(7)}).ok());
  expect(send(economy, "freeze", freeze{}).ok() && read(economy, balance{true}).frozen);
  expect(send(economy, "unfreeze", unfreeze{}).ok());
}

void meet_refusals(service& economy) {
  const auto poor = send(economy, "poor", spend{gold(max_amount)});
  expect(poor.status == status::refused && poor.error == error_code::insufficient);
  expect(poor.details == refusal_details{"mira", "gold", max_amount, 7, {}, {}, {}, {}, {}, {}});
  const auto limited = send(economy, "two", purchase{.offer = "sword", .quantity = 2}).details;
  expect(limited.needed == 2 && limited.max == 2 && limited.left == 1 && limited.resets_at == midnight);
  const purchase cheap{.offer = "sword", .expected_price = gold(1)};
  expect(send(economy, "cheap", cheap).details.price == gold(30));
  const request outdated{.account = "mira", .key = "old", .op = spend{gold(1)}, .expected_version = 1};
  expect(economy.submit(outdated).get().details.version == 10);
  const request taken{.account = "jun", .op = reward{.reward = "win", .source = "match-1"}};
  expect(!economy.submit(taken).get().details.transaction.empty());
  expect(send(economy, "typo", purchase{"swrod"}).status == status::invalid);
}

void read_each_op(service& economy) {
  expect(read(economy, balance{.cached = false}).balances ==
         amounts{{"gold", 7}, {"sword", 1}, {"ticket", 2}});
  const auto page = read(economy, history{2, std::nullopt, false});
  const transaction& last = page.transactions.at(0);
  expect(last.result.op == "unfreeze" && last.request.op == operation{unfreeze{}});
  expect(last.request.reason == "why" && last.request.operator_name == "support" &&
         last.request.metadata.at("shard") == "7");
  const auto older = read(economy, history{.limit = 1, .before = page.next, .include_refused = true});
  expect(std::get<adjust>(older.transactions.at(0).request.op).changes == gold(7));
  expect(read(economy, lookup{"win", "match-1"}).found());
  expect(economy.submit({.account = "mira", .key = "buy", .op = lookup{}}).get().found());
  const auto shelf = read(economy, shop{});
  expect(shelf.offers.at("sword") == shop_offer{gold(30), {{"sword", 1}}, 1, 8, midnight});
  expect(shelf.rewards.at("daily") == shop_reward{{{"ticket", 3}}, true, midnight});
  expect(to_json(shelf).starts_with(R"({"status":"ok")"));
}

/// With no default case, so a new status fails the build.
bool is_final(status outcome) {
  switch (outcome) {
    case status::ok:
    case status::refused:
    case status::conflict:
    case status::invalid: return true;
    case status::unavailable:
    case status::unknown: break;
  }
  return false;
}

void name_each_code() {
  using enum error_code;
  std::string names;
  for (const auto code : {none,
                          frozen,
                          version_changed,
                          not_on_sale,
                          price_changed,
                          limit_reached,
                          not_tradable,
                          not_refundable,
                          already_refunded,
                          source_taken,
                          insufficient,
                          cap_exceeded,
                          sold_out,
                          key_reused,
                          bad_request,
                          unknown_asset,
                          unknown_offer,
                          unknown_reward,
                          unknown_transaction,
                          overloaded,
                          database,
                          stopping,
                          in_doubt,
                          other})
    names.append(to_string(code)).append(" ");
  expect(
      names ==
      "none frozen version_changed not_on_sale price_changed limit_reached not_tradable not_refundable "
      "already_refunded source_taken insufficient cap_exceeded sold_out key_reused bad_request unknown_asset "
      "unknown_offer unknown_reward unknown_transaction overloaded database stopping in_doubt other ");
  expect(to_string(status::unknown) == "unknown" && !is_final(status::unknown));
}

void play(service& economy) {
  write_each_op(economy);
  meet_refusals(economy);
  read_each_op(economy);
}

void wait_for(const std::atomic<int>& events) {
  for (int tries = 0; events < 11 && tries < 6000; ++tries) std::this_thread::sleep_for(10ms);
  expect(events >= 11);
}

void play_in_process() {
  std::atomic<int> events = 0;
  const event_sink sink = [&](const std::vector<event>& delivered) {
    for (const auto& each : delivered)
      events += each.transaction.result.ok() && to_json(each).find(each.id) != std::string::npos ? 1 : 0;
  };
  const logger log = [](log_level level, std::string_view line) {
    if (level != log_level::info && level != log_level::warning) std::cerr << line << '\n';
  };
  const auto registry = std::make_shared<prometheus::Registry>();
  engine economy{settings{"memory:", 10s, [] { return noon; }, log, registry, sink, true, 24h, 4, 1, 65'536,
                          16'384, 200'000, 10min, 4}};
  expect(economy.publish_catalog(catalog) == 1);
  play(economy);
  wait_for(events);
  expect(!registry->Collect().empty());
  economy.stop();
  std::promise<result> late;
  economy.submit({.account = "mira", .op = balance{}},
                 service::callback{[&](result reply) { late.set_value(std::move(reply)); }});
  expect(late.get_future().get().error == error_code::stopping);
}

void play_through_a_node() {
  engine economy{{.database = "memory:",
                  .deadline = 10s,
                  .clock = [] { return noon; },
                  .log = {},
                  .registry = {},
                  .sink = {},
                  .events = false,
                  .audit_interval = {},
                  .connections = 2,
                  .threads = 2,
                  .max_pending = 9,
                  .max_pending_per_account = 9,
                  .max_resident_accounts = 9,
                  .idle_timeout = 1min,
                  .recent_keys = 1}};
  economy.publish_catalog(catalog);
  const node published{economy, node_settings{.listen = "127.0.0.1:0",
                                              .tls = tls_files{.certificate = "", .key = "", .ca = ""}}};
  client remote{client_settings{.nodes = {"127.0.0.1:" + std::to_string(published.port())},
                                .tls = {},
                                .deadline = 10s,
                                .max_pending = 9,
                                .log = {}}};
  play(remote);
}

void play_with_actors() {
  std::atomic<int> events = 0;
  caf::actor_system_config config;
  caf::actor_system system{config};
  const event_actor listener = system.spawn([&]() -> event_actor::behavior_type {
    return {[&](const std::vector<event>& delivered) {
      events += static_cast<int>(delivered.size());
      return caf::ok_atom::value;
    }};
  });
  engine economy{system,
                 {.database = "memory:", .clock = [] { return noon; }, .sink = actor_sink(listener, 5s)}};
  economy.publish_catalog(catalog);
  play(economy);
  wait_for(events);
  const service_actor door = spawn_service_actor(system, economy);
  expect(caf::make_function_view(door)(request{.account = "jun", .op = balance{}})->balances == gold(20));
}

/// As a game's unit tests may have.
class closed_shop : public service {
  void accept(request asked, callback done) override {
    result reply;
    reply.account = std::move(asked.account);
    done(reply);
  }
};

template <class Error>
void expect_to_throw(const auto& attempt, int line = __builtin_LINE()) {
  try {
    attempt();
  } catch (const Error&) {
    return;
  }
  expect(false, line);
}

void meet_errors() {
  closed_shop closed;
  expect(read(closed, shop{}).status == status::unavailable);
  expect(static_cast<bool>(redis_sink("redis://127.0.0.1/events")));
  expect_to_throw<settings_error>([] { redis_sink("nonsense"); });
  expect_to_throw<settings_error>([] { client{{}}; });
  expect_to_throw<error>([] { engine{{.database = "memory:"}}.publish_catalog("["); });
}

}  // namespace

int main() try {
  name_each_code();
  play_in_process();
  play_through_a_node();
  play_with_actors();
  meet_errors();
} catch (const std::exception& cause) {
  std::cerr << cause.what() << '\n';
  return 1;
}
