// The data of the console's Economy page, for `slow_calls`. Sums are text, since they may pass 2^53.
#pragma once

#include "actors/engine_access.hpp"
#include "gateway/server.hpp"

namespace bursar::http {

inline constexpr std::string_view economy_path = "/console/economy";
inline constexpr std::string_view holders_path = "/console/holders";

/// With `asset`: its period, which is `from` a day `to` a day, or the last `days`. Without: the last week of
/// all assets.
class economy_page {
 public:
  /// The engine must outlive it.
  explicit economy_page(const engine& economy) : shared_(actors::engine_access::environment_of(economy)) {}

  reply operator()(const std::string& target) const;

 private:
  persistence::environment& shared_;
};

/// The largest holders of `asset`. An answer is kept for 50 times as long as it took, so that however often
/// staff ask, the server spends little on it.
class holders_page {
 public:
  explicit holders_page(const engine& economy) : shared_(actors::engine_access::environment_of(economy)) {}

  reply operator()(const std::string& target);

 private:
  struct answer {
    std::string json;
    persistence::instant until;
  };

  persistence::environment& shared_;
  /// By asset.
  std::map<std::string, answer> kept_;
};

}  // namespace bursar::http
