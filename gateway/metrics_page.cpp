#include "gateway/metrics_page.hpp"

#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "gateway/routes.hpp"

namespace bursar::http {

constexpr std::size_t max_scrapers = 64;

metrics_page::metrics_page(const codec::endpoint& listen, std::shared_ptr<prometheus::Registry> registry)
    : registry_(std::move(registry)), server_(listen, *this, max_scrapers) {}

std::optional<reply> metrics_page::screen(const call& made) {
  if (made.reads("/metrics")) return std::nullopt;
  return turn_away(404, "this port has only GET /metrics");
}

void metrics_page::serve(const call&, responder respond) {
  respond({200, prometheus::TextSerializer{}.Serialize(registry_->Collect()),
           "text/plain; version=0.0.4; charset=utf-8"});
}

}  // namespace bursar::http
