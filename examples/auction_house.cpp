// An auction house on holds. The goods and the bids stay in their owners' accounts until the sale, so if the
// house's server dies, everything goes back by itself. auction_house [DATABASE]
#include <iostream>
#include <thread>

#include <bursar/engine.hpp>

namespace {

using namespace std::chrono_literals;

constexpr auto catalog = R"(
accounts.uncapped = ["house"]
assets.gold = { tradable = true, max = 1000 }
assets.blade = { tradable = true, unique = true }
)";

constexpr bursar::amount deposit = 5;
constexpr bursar::amount fee_percent = 5;

bursar::amounts gold(bursar::amount units) {
  return {{"gold", units}};
}

/// Throws unless it is `ok` or `refused`. A real server would send it again.
bursar::result send(bursar::service& economy, const bursar::request& request) {
  auto result = economy.submit(request).get();
  if (!result.ok() && result.status != bursar::status::refused) throw bursar::error{result.message};
  return result;
}

/// Every change to a lot releases or captures the hold of its top bid. A hold ends once, so of two servers
/// that outbid the same bid, or that bid and close at once, one is refused with `hold_closed`.
class lot {
 public:
  /// The seller's deposit stands in for the first bid. Every hold `lasts` past the lot's closing time.
  lot(bursar::service& economy, const std::string& id, std::string seller, const bursar::item& item,
      std::chrono::seconds lasts)
      : economy_(economy), account_("lot:" + id), seller_(std::move(seller)), lasts_(lasts) {
    if (item.bound) throw bursar::error{"a bound item could be held, but not sold"};
    const bursar::item_ref unedited{item.id, item.revision};
    const auto listed =
        run("list", {{.account = seller_, .op = bursar::hold{.items = {unedited}, .lasts = lasts}},
                     {.account = seller_, .op = bursar::hold{.assets = gold(deposit), .lasts = lasts}}});
    if (!listed.ok()) throw bursar::error{listed.message};
    goods_ = listed.steps[0].transaction;
    top_ = {seller_, 0, listed.steps[1].transaction};
  }

  /// A release passes freezes and caps, so the top bidder can't block a better bid. The hold names no `to`,
  /// which would make it a parcel in the seller's inbox.
  bursar::result bid(const std::string& key, const std::string& bidder, bursar::amount price) {
    if (bidder == seller_ || price <= top_.price) throw bursar::error{"that is no better bid"};
    auto placed = run(key, {{.account = top_.bidder, .op = bursar::release{top_.hold}},
                            {.account = bidder, .op = bursar::hold{.assets = gold(price), .lasts = lasts_}}});
    if (placed.ok()) top_ = {bidder, price, placed.steps[1].transaction};
    return placed;
  }

  /// The goods, the price and the fee move together, or not at all. A lot with no bid goes back. A
  /// refusal is final for its key, so the next try needs another. Only one can succeed.
  bursar::result close(const std::string& key) {
    if (top_.bidder == seller_) {
      return run(key, {{.account = seller_, .op = bursar::release{goods_}},
                       {.account = seller_, .op = bursar::release{top_.hold}}});
    }
    const auto fee = std::max<bursar::amount>(top_.price * fee_percent / 100, 1);
    return run(key, {{.account = seller_, .op = bursar::capture{goods_, top_.bidder}},
                     {.account = top_.bidder, .op = bursar::capture{top_.hold, seller_}},
                     {.account = seller_, .op = bursar::transfer{{{seller_, "house", gold(fee)}}}}});
  }

 private:
  struct offer {
    std::string bidder;
    bursar::amount price = 0;
    std::string hold;
  };

  bursar::result run(const std::string& key, std::vector<bursar::request> steps) {
    return send(economy_, {.account = account_, .key = key, .op = bursar::batch{std::move(steps)}});
  }

  bursar::service& economy_;
  std::string account_;
  std::string seller_;
  std::chrono::seconds lasts_;
  std::string goods_;
  offer top_;
};

void tell(std::string_view what, const bursar::result& result) {
  std::cout << what << ": " << (result.ok() ? "ok" : to_string(result.error)) << '\n';
}

void sell_a_blade(bursar::service& economy, const bursar::item& blade) {
  lot sale{economy, "1", "mira", blade, 48h};
  tell("jun bids 100", sale.bid("bid-1", "jun", 100));
  send(economy,
       {.account = "jun", .key = "ban", .op = bursar::freeze{}, .reason = "botting", .operator_name = "gm"});

  auto another_server = sale;
  tell("sol bids 900", sale.bid("bid-2", "sol", 900));
  tell("sol bids 200", sale.bid("bid-3", "sol", 200));
  tell("kai bids 150, on a server that is behind", another_server.bid("bid-4", "kai", 150));
  std::cout << "mira's holds: " << send(economy, {.account = "mira", .op = bursar::holds{}}).holds.size()
            << '\n';

  send(economy, {.account = "mira", .key = "jackpot", .op = bursar::grant{gold(400)}});
  tell("the lot closes while mira's purse is full", sale.close("close-1"));
  send(economy, {.account = "mira", .key = "feast", .op = bursar::spend{gold(400)}});
  tell("the lot closes", sale.close("close-2"));
}

void leave_a_lot_to_lapse(bursar::service& economy, const bursar::item& blade) {
  lot forgotten{economy, "2", "mira", blade, 2s};
  tell("kai bids 50", forgotten.bid("bid-1", "kai", 50));
  std::this_thread::sleep_for(2s);
  tell("the lot closes too late", forgotten.close("close-1"));
}

void run(const std::string& database) {
  bursar::engine economy{{.database = database}};
  economy.publish_catalog(catalog);
  for (const auto* player : {"mira", "jun", "sol", "kai"})
    send(economy, {.account = player, .key = "welcome", .op = bursar::grant{gold(500)}});
  const auto loot =
      send(economy, {.account = "mira",
                     .key = "boss-1",
                     .op = bursar::grant{.new_items = {{"blade", "Dawn +7"}, {"blade", "Dusk"}}}});
  sell_a_blade(economy, loot.items[0]);
  tell("a lot closes with no bid", lot{economy, "3", "mira", loot.items[1], 60s}.close("close-1"));
  leave_a_lot_to_lapse(economy, loot.items[1]);

  for (const auto* account : {"mira", "jun", "sol", "kai", "house"}) {
    std::cout << account << " has "
              << send(economy, {.account = account, .op = bursar::balance{}}).balances["gold"] << " gold";
    for (const auto& item : send(economy, {.account = account, .op = bursar::items{}}).items)
      std::cout << ", " << item.data;
    std::cout << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    run(argc > 1 ? argv[1] : "memory:");
  } catch (const bursar::error& cause) {
    std::cerr << cause.what() << '\n';
    return 1;
  }
}
