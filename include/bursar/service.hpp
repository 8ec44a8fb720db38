#pragma once

#include <functional>
#include <future>
#include <memory>

#include <bursar/request.hpp>
#include <bursar/result.hpp>

namespace bursar {

class service_handle;
namespace actors {
struct sender;
}

/// Something that takes requests: an `engine` in this process, or a `client` of engines elsewhere.
///
/// It is thread-safe. Each request gets exactly one result, by its deadline, also when the service stops.
/// Requests that one thread submits take effect in that order wherever they name a common account. When
/// one ends `unavailable` or `unknown`, so do those that are already queued behind it for any of its
/// accounts. If one locked or damaged account is the cause, those that don't name it may go on, and none of
/// them is refused for lack of the one that failed.
class service {
 public:
  using callback = std::function<void(result)>;

  service();
  service(const service&) = delete;
  service& operator=(const service&) = delete;
  virtual ~service();

  /// After `unknown` the change may have been made: send the same request again.
  std::future<result> submit(request);

  /// `done` runs on one of the service's threads or, for a request that is turned away at once, inside this
  /// call. It may submit more, but it must not block or stop the service.
  void submit(request, callback done);

 private:
  friend class engine;
  friend class client;
  friend class service_handle;

  virtual void accept(request, callback) = 0;
  virtual void accept_from(const actors::sender&, request, callback);

  std::shared_ptr<service_handle> handle_;
};

}  // namespace bursar
