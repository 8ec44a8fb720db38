// Resends a request until its result is final, or five attempts have failed.
#pragma once

#include <optional>
#include <thread>

#include <bursar/service.hpp>

inline bursar::result settle(bursar::service& economy, const bursar::request& request) {
  std::optional<bursar::result> in_doubt;
  for (int attempt = 1;; ++attempt) {
    auto result = economy.submit(request).get();
    if (result.status == bursar::status::unknown) {
      in_doubt = result;
    } else if (result.status == bursar::status::invalid) {
      return in_doubt.value_or(result);
    } else if (result.status != bursar::status::unavailable) {
      return result;
    }
    // Like `invalid`, `unavailable` speaks only of its own attempt: an earlier one may have landed.
    if (attempt == 5) return in_doubt.value_or(result);
    std::this_thread::sleep_for(std::chrono::milliseconds{100 << attempt});
  }
}
