#pragma once

#include <future>

#include <bursar/service.hpp>

#include "actors/context.hpp"
#include "actors/failure_order.hpp"

namespace caf {
class actor_system;
}

namespace bursar::actors {

/// One engine's actors, wired together. It is thread-safe, and never blocks.
class runtime {
 public:
  /// The context's database must be open.
  runtime(caf::actor_system&, context_ptr);
  runtime(const runtime&) = delete;
  runtime& operator=(const runtime&) = delete;
  ~runtime();

  void submit(request&&, service::callback, const sender& = {});

  /// The future is ready once every call is answered and every actor has ended.
  std::shared_future<void> stop();

 private:
  struct handles;

  /// For a request whose form is right.
  void enter(request&&, service::callback, const sender&);

  context_ptr context_;
  /// The same context, as the actors and the calls hold it. When the last of them lets go, the engine has
  /// ended.
  std::weak_ptr<context> lifeline_;
  std::shared_future<void> ended_;
  std::atomic<bool> stopping_ = false;
  std::unique_ptr<handles> handles_;
};

}  // namespace bursar::actors
