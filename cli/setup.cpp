#include "cli/setup.hpp"

#include <prometheus/registry.h>

#include "cli/settings_file.hpp"
#include "codec/address.hpp"
#include "persistence/database.hpp"

namespace bursar::cli {

setup::setup(const options& given, std::string_view local_database) : settings_(read_settings(given)) {
  if (given.metrics) {
    settings_.registry = std::make_shared<prometheus::Registry>();
    instruments_ = std::make_unique<metrics::instruments>(settings_.registry, economy::op_names);
    metrics_page_.emplace(codec::parse_endpoint(*given.metrics), settings_.registry);
  }
  if (settings_.database.empty()) {
    settings_.database = server_.emplace(local_server::options{".bursar"}).url(local_database);
  }
}

void setup::count_turned_away(const result& reply) const {
  const auto op = economy::op_named(reply.op);
  if (instruments_ && op) instruments_->count_result(*op, reply);
}

settings setup::brief_settings() const {
  auto brief = settings_;
  brief.audit_interval = {};
  return brief;
}

administration::administration(const settings& chosen) : environment(chosen) {
  connect = persistence::open_database(chosen, log);
}

void warn_of_unused_database() {
  metrics::log{{}}.write(log_level::warning, "unused",
                         "no catalog was ever published in this database: is it the right one? Check its URL "
                         "or, for the private server, the working folder");
}

}  // namespace bursar::cli
