#include <bursar/service.hpp>

#include "actors/service_door.hpp"

namespace bursar {

service::service() : door_(std::make_shared<service_door>(*this)) {}

service::~service() {
  door_->close();
}

std::future<result> service::submit(request asked) {
  auto promise = std::make_shared<std::promise<result>>();
  auto future = promise->get_future();
  accept(std::move(asked), [promise](result reply) { promise->set_value(std::move(reply)); });
  return future;
}

void service::submit(request asked, callback done) {
  accept(std::move(asked), std::move(done));
}

void service::accept_from(const actors::sender&, request asked, callback done) {
  accept(std::move(asked), std::move(done));
}

}  // namespace bursar
