// first_purchase [DATABASE]
#include <iostream>

#include <bursar/engine.hpp>

namespace {

constexpr auto catalog = R"(
[assets.gold]
[assets.sword]

[offers.sword]
price = { gold = 700 }
grants = { sword = 1 }
)";

bool buy_a_sword(const std::string& database) {
  bursar::engine economy{{.database = database}};
  if (economy.submit({.account = "mira", .op = bursar::shop{}}).get().catalog_version == 0)
    economy.publish_catalog(catalog);

  economy.submit({.account = "mira", .key = "welcome", .op = bursar::grant{{{"gold", 1000}}}});
  const auto bought =
      economy.submit({.account = "mira", .key = "order-1", .op = bursar::purchase{"sword"}}).get();
  if (bought.ok() && bought.archived) {
    std::cout << "bought long ago\n";
  } else if (bought.ok()) {
    std::cout << bought.balances.at("gold") << " gold left\n";
  } else {
    std::cout << bought.message << '\n';
  }
  return bought.ok();
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return buy_a_sword(argc > 1 ? argv[1] : "memory:") ? 0 : 1;
  } catch (const bursar::error& cause) {
    std::cerr << cause.what() << '\n';
    return 1;
  }
}
