#pragma once

#include <mutex>
#include <shared_mutex>

#include <bursar/service.hpp>

#include "actors/failure_order.hpp"

namespace bursar {

/// How an actor reaches a service that it may outlive. Were the actor to share ownership instead, the service
/// could end on a scheduler thread, and wait there for its own actors.
class service_handle {
 public:
  explicit service_handle(service& target) : target_(&target) {}

  static std::shared_ptr<service_handle> of(service& target) { return target.handle_; }

  /// False, and takes nothing from `asked`, once it is closed.
  bool submit(const actors::sender& from, request& asked, service::callback done) {
    const std::shared_lock lock{mutex_};
    if (target_ != nullptr) target_->accept_from(from, std::move(asked), std::move(done));
    return target_ != nullptr;
  }

  /// The first thing that a service's destructor does.
  void close() {
    const std::scoped_lock lock{mutex_};
    target_ = nullptr;
  }

 private:
  std::shared_mutex mutex_;
  service* target_;
};

}  // namespace bursar
