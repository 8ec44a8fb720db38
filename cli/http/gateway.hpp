#pragma once

#include <memory>

#include <bursar/service.hpp>

#include "codec/address.hpp"

namespace bursar::cli::http {

inline constexpr std::size_t max_token_bytes = 1024;

struct gateway_settings {
  codec::endpoint listen;
  std::string token;
  /// Hears of each call whose fields made no request.
  service::callback on_unreadable{};
};

/// Serves HTTP on a thread of its own, which never waits for a result, so that many calls share a commit.
/// Stop the service before destroying it.
class gateway {
 public:
  /// Throws `error`.
  gateway(service&, const gateway_settings&);
  gateway(const gateway&) = delete;
  gateway& operator=(const gateway&) = delete;
  ~gateway();

  [[nodiscard]] codec::endpoint address() const;

 private:
  class listener;
  std::unique_ptr<listener> listener_;
};

}  // namespace bursar::cli::http
