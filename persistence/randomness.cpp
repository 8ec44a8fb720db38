#include "persistence/randomness.hpp"

#include <array>
#include <random>

#include <openssl/rand.h>

#include <bursar/error.hpp>

namespace bursar::persistence {

std::uint64_t system_random() {
  thread_local auto generator = [] {
    std::random_device device;
    std::seed_seq seed{device(), device(), device(), device(), device(), device()};
    return std::mt19937_64{seed};
  }();
  return generator();
}

std::string new_secret() {
  std::array<unsigned char, 32> bytes{};
  if (RAND_priv_bytes(bytes.data(), bytes.size()) != 1) throw error{"OpenSSL gives no random bytes"};
  return {bytes.begin(), bytes.end()};
}

}  // namespace bursar::persistence
