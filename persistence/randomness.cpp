#include "persistence/randomness.hpp"

#include <random>

namespace bursar::persistence {

std::uint64_t system_random() {
  thread_local auto generator = [] {
    std::random_device device;
    std::seed_seq seed{device(), device(), device(), device(), device(), device()};
    return std::mt19937_64{seed};
  }();
  return generator();
}

}  // namespace bursar::persistence
