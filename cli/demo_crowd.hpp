#pragma once

#include <random>

#include <bursar/engine.hpp>

namespace bursar::cli {

/// The demo's other players, and its designers: what the Economy page shows. A patch makes gold inflate, and
/// one night somebody finds a bug.
class demo_crowd {
 public:
  static constexpr std::chrono::minutes between_rounds{20};

  /// `today` is where the month ends.
  demo_crowd(engine&, timestamp today);

  void play_a_round(timestamp now);

 private:
  bool chance(unsigned percent) { return dice_() % 100 < percent; }
  amount up_to(unsigned most) { return 1 + static_cast<amount>(dice_() % most); }
  void send(const std::string& account, operation);
  void win_a_match(const std::string& player);
  void sell_a_blade(const std::string& player);
  void play_a_session(const std::string& player);
  void exploit();

  engine& economy_;
  timestamp patch_at_;
  timestamp exploit_at_;
  int exploit_rounds_left_ = 3;
  std::vector<std::shared_future<result>> pending_;
  std::mt19937 dice_{11};
  int serial_ = 0;
};

}  // namespace bursar::cli
