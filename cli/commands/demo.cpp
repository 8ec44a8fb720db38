#include <fmt/format.h>

#include <bursar/engine.hpp>

#include "actors/engine_access.hpp"
#include "built_in.hpp"
#include "cli/commands/commands.hpp"
#include "cli/demo_game.hpp"
#include "cli/tables.hpp"
#include "codec/catalog_file.hpp"
#include "economy/catalog/succession.hpp"
#include "gateway/server.hpp"

namespace bursar::cli {
namespace {

struct demo_options {
  database_options database;
  std::optional<std::string> http;
  bool plain_http = false;
};

/// Makes the database if it is missing, and refuses one that may be a game's.
void reserve_database(const setup& around) {
  auto chosen = around.settings();
  const auto found = persistence::inspect_database(chosen);
  const bool is_own = around.is_local() || !found.exists ||
                      found.properties.contains(persistence::property::in_memory) ||
                      found.properties.contains(persistence::property::demo);
  if (!is_own) {
    throw error{fmt::format(
        "the demo writes only to a database that it made, and {} is another: name one that doesn't exist",
        economy::in_quotes(found.name))};
  }
  chosen.migrate = around.is_local();
  administration database{chosen};
  const auto db = database.connect();
  persistence::add_property(*db, persistence::property::demo);
  const auto current = database.catalogs.refresh(*db);
  if (around.is_local() || current->terms.version == 0) return;
  if (!economy::says_the_same(current->terms, codec::parse_catalog(sample_catalog, "the sample catalog")))
    throw error{
        "this database has got a catalog of its own, which the demo would replace: name one that doesn't "
        "exist"};
}

class story {
 public:
  story(engine& economy, bool can_draw) : economy_(economy), can_draw_(can_draw) {}

  void play() {
    tell("Mira wins two matches", {.account = mira_, .op = reward{"match_win", "match-1"}});
    tell("", {.account = mira_, .op = reward{"match_win", "match-2"}});
    tell("The second is reported twice", {.account = mira_, .op = reward{"match_win", "match-2"}});
    const request buy_sword{.account = mira_, .key = "order-1", .op = purchase{"sword"}};
    tell("She buys a sword", buy_sword);
    tell("Her client times out, and resends", buy_sword);
    tell("She tries for a second one", {.account = mira_, .key = "order-2", .op = purchase{"sword"}});
    tell("She claims the daily reward", {.account = mira_, .op = reward{"daily_login"}});
    const reward gem_pack{"gem_pack", "receipt-" + run_, 1, payment{"JPY", 1600, "apple"}};
    const auto paid = tell("She buys gems in the app store", {.account = mira_, .op = gem_pack});
    tell("Jun tries her receipt", {.account = jun_, .op = gem_pack});
    tell("Her free gems are spent first", {.account = mira_, .key = "order-3", .op = purchase{"daily_deal"}});
    tell("The deal is once a day", {.account = mira_, .key = "order-4", .op = purchase{"daily_deal"}});
    tell("Jun wins a match", {.account = jun_, .op = reward{"match_win", "match-3"}});
    tell("Mira sells Jun the sword",
         {.account = mira_,
          .key = "trade-1",
          .op = transfer{{{mira_, jun_, {{"sword", 1}}}, {jun_, mira_, {{"gold", 400}}}}}});
    tell("The store charges the gems back", {.account = mira_,
                                             .key = "chargeback-1",
                                             .op = refund{.of = paid.transaction, .debt = true},
                                             .reason = "chargeback"});
    play_the_banner();

    print("\nHer ledger, newest first:\n");
    const auto catalog = actors::engine_access::catalog_of(economy_);
    print(history_table(ask({.account = mira_, .op = history{.include_refused = true}}), catalog->terms) +
          "\n");
    print(balance_table(ask({.account = mira_, .op = balance{}}), catalog->terms));
  }

 private:
  void play_the_banner() {
    tell("Ten battles take her stamina",
         {.account = mira_, .key = "battles-1", .op = purchase{"battle", 10}});
    tell("She is too tired for three more",
         {.account = mira_, .key = "battles-2", .op = purchase{"battle", 3}});
    if (!can_draw_) return print("The banner is left out, since draws need a key in BURSAR_DRAW_KEY\n");
    const request ten_pull{.account = mira_, .key = "order-5", .op = purchase{"ten_pull"}};
    tell("She pulls ten times on the banner", ten_pull);
    tell("A resend can't roll again", ten_pull);
    const auto next = ask({.account = mira_, .op = odds{"banner"}});
    print(fmt::format("{:<35}{} of 80 draws without a hero; the next has a chance of {:g}%\n",
                      "Her pity count", next.pity.at("limited"), 100 * next.odds.at("hero")));
  }

  result ask(request asked) {
    auto reply = economy_.submit(std::move(asked)).get();
    if (!reply.ok() && reply.status != status::refused) throw error{summarize(reply)};
    return reply;
  }

  result tell(std::string_view what, request asked) {
    auto reply = ask(std::move(asked));
    print(fmt::format("{:<35}{}{}\n", what, reply.replayed ? "replayed, nothing moves: " : "",
                      summarize(reply)));
    return reply;
  }

  engine& economy_;
  bool can_draw_;
  /// The data stays, so each run has new players.
  std::string run_ = fmt::format("{:06x}", persistence::system_random() >> 40U);
  std::string mira_ = "mira-" + run_;
  std::string jun_ = "jun-" + run_;
};

int run_demo(const demo_options& given) {
  if (given.http) return serve_demo(http::plain_endpoint(*given.http, given.plain_http));
  const setup around{given.database, purpose::demo};
  reserve_database(around);
  engine economy{around.brief_settings()};
  economy.publish_catalog(sample_catalog);
  story{economy, !around.settings().draw_key.empty() || around.settings().database == "memory:"}.play();
  return EXIT_SUCCESS;
}

}  // namespace

void add_demo(command_group program) {
  auto [demo, given] =
      program.add("demo", "Play a short story on the sample catalog, and show the ledger", run_demo);
  auto* http = demo.add_option("--http", given.http,
                               "Instead, serve the support console on a made-up game, in memory");
  add_plain_http_option(demo, given.plain_http, http->type_name("HOST:PORT")->excludes("--db", "--config"));
}

}  // namespace bursar::cli
