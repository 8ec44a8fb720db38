// Rewards, purchases, draws, stamina, trades, holds and reads together, with four busy accounts.
#pragma once

#include <deque>

#include <bursar/request.hpp>

#include "bench/measure.hpp"

namespace bursar::bench {

/// A shop of `offers` goods, and all else that the players use.
std::string game_catalog(std::size_t offers);
std::string any_offer(std::size_t offers);

/// Makes the requests, and learns of holds to end from their results.
class players {
 public:
  explicit players(const testbed& place) : accounts_(place.accounts), offers_(place.offers) {}

  request next();
  request any_transfer();
  /// Takes a line of `bursar apply`.
  void observe(const std::string& result);

 private:
  [[nodiscard]] std::string anyone() const { return account_name(random_below(accounts_)); }
  [[nodiscard]] std::string other_than(const std::string& account) const;
  request hold_or_sell(const std::string& account);

  std::size_t accounts_;
  std::size_t offers_;
  std::deque<std::pair<std::string, std::string>> open_holds_;
};

}  // namespace bursar::bench
