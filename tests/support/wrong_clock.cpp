// For LD_PRELOAD: moves the calendar's clock by BURSAR_CLOCK_ERROR seconds. libfaketime allocates as it
// starts, and so deadlocks with an allocator that reads the clock.
#include <cstdlib>
#include <ctime>

#include <sys/syscall.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved names.
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  const auto outcome = static_cast<int>(syscall(SYS_clock_gettime, clock, time));
  const auto* seconds = clock == CLOCK_REALTIME ? std::getenv("BURSAR_CLOCK_ERROR") : nullptr;
  if (outcome == 0 && seconds != nullptr) time->tv_sec += std::strtol(seconds, nullptr, 10);
  return outcome;
}
