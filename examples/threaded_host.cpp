// A host without CAF: eight threads shop for one player. threaded_host DATABASE config/catalog.toml
#include <atomic>
#include <fstream>
#include <iostream>
#include <sstream>
#include <thread>

#include <bursar/engine.hpp>

#include "settle.hpp"

namespace {

void run(const char* database, const char* catalog_file) {
  bursar::engine economy{{.database = database}};
  std::ostringstream catalog;
  catalog << std::ifstream{catalog_file}.rdbuf();
  economy.publish_catalog(catalog.str());
  settle(economy, {.account = "jun", .key = "welcome", .op = bursar::grant{{{"gold", 1000}}}});

  std::atomic<int> bought = 0;
  std::atomic<int> refused = 0;
  std::vector<std::jthread> threads(8);
  for (int number = 0; auto& thread : threads) {
    thread = std::jthread{[&, first_order = 8 * number++] {
      for (int order = first_order; order < first_order + 8; ++order) {
        const auto result = settle(
            economy,
            {.account = "jun", .key = "order-" + std::to_string(order), .op = bursar::purchase{"potion"}});
        if (result.ok()) ++bought;
        if (result.status == bursar::status::refused) ++refused;
      }
    }};
  }
  threads.clear();
  std::cout << bought << " bought, " << refused << " refused\n";
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw bursar::error{"usage: threaded_host DATABASE CATALOG"};
    run(argv[1], argv[2]);
  } catch (const bursar::error& cause) {
    std::cerr << cause.what() << '\n';
    return 1;
  }
}
