// The entry point for libFuzzer. BURSAR_FUZZ names the target.
#include "tests/fuzz/targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  static const auto& target = bursar::test::fuzz_targets().at(std::getenv("BURSAR_FUZZ"));
  target({bytes, size});
  return 0;
}
