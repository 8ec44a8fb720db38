// What Bursar's own callers tell a service beside a request: `apply` and a node.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include <bursar/result.hpp>

namespace bursar::actors {

/// The accounts for which a service turns a sender's requests away, since an earlier one of them failed.
///
/// A service fails what is queued behind a failure, but can't see what is still on its way, in a network or a
/// file. It adds the hold in the same step as it decides the failure, so nothing slips in between. The sender
/// releases the hold once all that was on its way has arrived. It is thread-safe.
class account_holds {
 public:
  /// Past this number of holds, every account is held until all are released.
  static constexpr std::size_t max_holds = 200'000;

  /// Holds the accounts of a request that has ended `unavailable` or `unknown`, under its `id`.
  void hold(const request&, std::uint64_t id, error_code cause);

  /// `unavailable` if one of the request's accounts is held. That is a failure too, with its own hold.
  std::optional<result> turn_away(const request&, std::uint64_t id);

  void release(std::uint64_t id);

 private:
  void add(const request&, std::uint64_t id, error_code cause);

  std::mutex mutex_;
  std::map<std::pair<std::string, std::uint64_t>, error_code> causes_;
  std::multimap<std::uint64_t, decltype(causes_)::iterator> by_id_;
  bool holds_all_ = false;
};

struct sender {
  /// Null if the sender wants none.
  std::shared_ptr<account_holds> holds{};
  /// What the request's holds are released by.
  std::uint64_t request_id = 0;
  /// It sends less as answers slow down, so only the bounds on numbers turn it away.
  bool paces_itself = false;

  void note_failure(const request& failed, error_code cause) const {
    if (holds) holds->hold(failed, request_id, cause);
  }

  [[nodiscard]] std::optional<result> turn_away(const request& next) const {
    return holds ? holds->turn_away(next, request_id) : std::nullopt;
  }
};

}  // namespace bursar::actors
