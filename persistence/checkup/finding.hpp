#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <vector>

namespace bursar::persistence {

enum class health {
  ok,
  /// It works, and could cost something later.
  warning,
  /// Requests fail, or the books are wrong.
  fault
};

struct finding {
  std::string_view check;
  persistence::health health{};
  /// Unless it is `ok`, it ends with the remedy.
  std::string message;
};

/// What the checks have found so far.
class findings {
 public:
  /// `look` notes what is wrong, and returns what to say if nothing is. What it throws is a fault.
  /// False if there was one.
  bool check(std::string_view name, const auto& look) {
    check_ = name;
    has_fault_ = false;
    const auto before = all_.size();
    try {
      std::string summary = look();
      if (all_.size() == before) all_.push_back({name, health::ok, std::move(summary)});
    } catch (const std::exception& cause) {
      fault(cause.what());
    }
    return !has_fault_;
  }

  void warn(std::string message) { all_.push_back({check_, health::warning, std::move(message)}); }

  void fault(std::string message) {
    has_fault_ = true;
    all_.push_back({check_, health::fault, std::move(message)});
  }

  [[nodiscard]] const std::vector<finding>& all() const { return all_; }

 private:
  std::vector<finding> all_;
  std::string_view check_;
  bool has_fault_ = false;
};

}  // namespace bursar::persistence
