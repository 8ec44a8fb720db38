// What Bursar's own callers tell a service beside a request: `apply` and a node.
#pragma once

#include <memory>

#include "actors/failure_order.hpp"

namespace bursar::actors {

struct sender {
  /// Of its requests that are on their way. Null if it wants none.
  std::shared_ptr<failure_order> order{};
  failure_order::id request_id = 0;
  /// It sends less as answers slow down, so only the bounds on numbers turn it away.
  bool paces_itself = false;
  /// The accounts in which a client knows the request to follow a failure.
  std::vector<std::string> follows_in{};

  void note_failure(const request& failed, error_code cause, culprit account = {}) const {
    if (order) order->block(failed, request_id, cause, account);
  }

  [[nodiscard]] std::optional<result> turn_away(const request& next) const {
    return order ? order->turn_away(next, request_id) : std::nullopt;
  }
};

}  // namespace bursar::actors
