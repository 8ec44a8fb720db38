#include <bursar/service.hpp>

#include "actors/service_handle.hpp"

namespace bursar {

service::service() : handle_(std::make_shared<service_handle>(*this)) {}

service::~service() {
  handle_->close();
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
