// bursar_migrating_host DATABASE ACCOUNT: an engine with the setting `migrate`, which prints a balance.
#include <iostream>

#include <bursar/engine.hpp>

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw bursar::error{"usage: bursar_migrating_host DATABASE ACCOUNT"};
    bursar::engine economy{{.database = argv[1], .sweep_holds = false, .migrate = true}};
    std::cout << bursar::to_json(economy.submit({.account = argv[2], .op = bursar::balance{}}).get()) << '\n';
  } catch (const bursar::error& cause) {
    std::cerr << cause.what() << '\n';
    return 1;
  }
}
