#pragma once

#include <bursar/settings.hpp>

#include "gateway/server.hpp"

namespace bursar::http {

/// Serves a registry at `/metrics`.
class metrics_page final : site {
 public:
  /// Throws `error`.
  metrics_page(const codec::endpoint& listen, std::shared_ptr<prometheus::Registry>);

 private:
  std::optional<reply> screen(const call&) override;
  void serve(const call&, responder) override;

  std::shared_ptr<prometheus::Registry> registry_;
  server server_;
};

}  // namespace bursar::http
