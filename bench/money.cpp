#include "bench/money.hpp"

#include "bench/engine_runs.hpp"
#include "books/reports/refunds.hpp"
#include "metrics/log.hpp"
#include "persistence/database.hpp"

namespace bursar::bench {
namespace {

constexpr std::string_view gem_shop = R"(
  assets.gems.paid = true
  offers.paid_potion = { price = { gems = 10 }, grants = { potion = 1 } }
  rewards.gem_pack = { grants = { gems = 100 }, exclusive = true }
)";

request lot_of(amount gems) {
  return {.op = grant{.assets = {{"gems", gems}}, .payment = payment{"JPY", 7 * gems + 3, "apple"}}};
}

/// So small that a purchase often ends one and begins the next.
request first_lots(std::string account) {
  return write_by(std::move(account), batch{{lot_of(25), lot_of(25), lot_of(25), lot_of(1'000'000)}});
}

request paid_purchase(std::string account) {
  return write_by(std::move(account), purchase{"paid_potion"});
}

request receipt(std::string account) {
  auto made = write_by(std::move(account), {});
  made.op = reward{"gem_pack", std::exchange(made.key, {}), 1, payment{"JPY", 777, "apple"}};
  return made;
}

}  // namespace

void run_paid_purchases(const testbed& place, figures& taken) {
  const std::vector<std::string> plain{"unpaid_purchases"};
  taken.note(plain[0], rate_of(place, "", purchase_by), "/s");
  taken.note("paid_purchases", rate_of(place, gem_shop, paid_purchase, first_lots), "/s", plain);
  taken.note("receipts", rate_of(place, gem_shop, receipt), "/s", plain);
}

void run_many_lots(const testbed& place, figures& taken) {
  const auto url = place.server.url("bench");
  {
    engine economy{patient_settings_for(url)};
    economy.publish_catalog(shop_catalog().append(gem_shop));
    ask(economy, write_by("one", lot_of(100'000).op));
    closed_loop(economy,
                for_each_account(
                    10'000, [](const std::string& /*other*/) { return write_by("many", lot_of(10).op); }),
                256);
    // Each spend ends a lot, so one in eight reads more of them.
    const auto times = medians_ms([&](bool has_many) {
      for (int count = 0; count < 8; ++count) ask(economy, paid_purchase(has_many ? "many" : "one"));
    });
    taken.note("spend_of_1_lot", times[0] / 8, "ms");
    taken.note("spend_of_10000_lots", times[1] / 8, "ms", {"spend_of_1_lot"});
  }
  audit_and_drop(url);
}

void run_reports(const testbed& place, figures& taken) {
  in_new_shop(place, [&](const auto& url) {
    const auto chosen = patient_settings_for(url);
    const auto purchases = 10 * place.accounts;
    {
      engine economy{chosen};
      closed_loop(economy, [&](std::size_t index) {
        return index < purchases ? std::optional{next_request(workload::spread, place.accounts)}
                                 : std::nullopt;
      });
    }
    metrics::log log{{}};
    const auto db = persistence::open_database(chosen, log)();
    const auto rows = static_cast<double>(purchases + place.accounts);
    const stopwatch refunds;
    for (books::refund_report report{{}}; !report.is_done();) report.next(*db);
    taken.note("report_refunds", rows / refunds.elapsed().count(), "/s");
  });
}

}  // namespace bursar::bench
