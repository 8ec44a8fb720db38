#pragma once

#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "gateway/routes.hpp"

namespace bursar::http {

/// Serves a registry at `/metrics`.
class metrics_page final : site {
 public:
  /// Throws `error`.
  metrics_page(const codec::endpoint& listen, std::shared_ptr<prometheus::Registry> registry)
      : registry_(std::move(registry)), server_({listen}, *this, max_scrapers) {}

 private:
  static constexpr std::size_t max_scrapers = 64;

  std::optional<reply> screen(const call& made) override {
    if (made.reads("/metrics")) return std::nullopt;
    return turn_away(404, "this port has only GET /metrics");
  }

  void serve(const call&, responder respond) override {
    respond({200, prometheus::TextSerializer{}.Serialize(registry_->Collect()),
             "text/plain; version=0.0.4; charset=utf-8"});
  }

  std::shared_ptr<prometheus::Registry> registry_;
  server server_;
};

}  // namespace bursar::http
