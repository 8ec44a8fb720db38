// The launcher, for the Python tests: bursar_test_server DIRECTORY PROGRAM [SERVER ARGUMENT]...
// It prints the server's process id, and again for each line of input, after restarting the server if it has
// died.
#include <iostream>

#include "cli/local_server.hpp"

int main(int argc, char** argv) {
  try {
    const std::vector<std::string> words{argv, argv + argc};
    bursar::cli::local_server server{{words.at(1), words.at(2), {words.begin() + 3, words.end()}}};
    std::string line;
    do {
      server.ensure_running();
      std::cout << server.pid() << std::endl;
    } while (std::getline(std::cin, line));
    return EXIT_SUCCESS;
  } catch (const std::exception& cause) {
    std::cerr << cause.what() << '\n';
    return EXIT_FAILURE;
  }
}
