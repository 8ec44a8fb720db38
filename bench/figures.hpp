#pragma once

#include <map>
#include <string>
#include <vector>

namespace bursar::bench {

/// What the rounds measured. A shared machine's speed drifts, so a ratio is taken within each round, and the
/// report gives the median of the rounds.
class figures {
 public:
  void next_round() { round_.clear(); }

  /// `against` names figures of this round to hold it against.
  void note(const std::string& name, double value, const std::string& unit,
            const std::vector<std::string>& against = {});

  /// Of this round, or 0.
  [[nodiscard]] double value_of(const std::string& name) const;

  [[nodiscard]] std::string table() const;
  [[nodiscard]] std::string json() const;

 private:
  struct series {
    std::string name;
    std::string unit;
    std::vector<double> values{};
    std::map<std::string, std::vector<double>> ratios{};
  };

  std::map<std::string, double> round_;
  std::vector<series> all_;
};

}  // namespace bursar::bench
