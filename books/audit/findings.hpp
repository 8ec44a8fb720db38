#pragma once

#include <functional>
#include <string>

#include "economy/log/position.hpp"
#include "economy/request/form.hpp"

namespace bursar::books {

/// Tells of each mismatch, and counts them.
class findings {
 public:
  /// Takes a line that names what is wrong, and where.
  using listener = std::function<void(const std::string& mismatch)>;

  explicit findings(listener tell) : tell_(std::move(tell)) {}

  void add(const std::string& mismatch) {
    ++left_;
    tell_(mismatch);
  }

  void add_mended(const std::string& mismatch) {
    ++mended_;
    tell_("mended " + mismatch);
  }

  [[nodiscard]] std::int64_t left() const { return left_; }
  [[nodiscard]] std::int64_t mended() const { return mended_; }

 private:
  listener tell_;
  std::int64_t left_ = 0;
  std::int64_t mended_ = 0;
};

/// Damage to a row, which no repair can mend.
struct row_fault {
  economy::position row;
  std::string fault;
};

inline std::string of_account(std::string_view account, std::string_view fault) {
  return "account " + economy::in_quotes(account) + ": " + std::string{fault};
}

/// Tampered numbers may be anything, and a sum that wraps is as wrong as any other.
constexpr std::int64_t wrapping_sum(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
}

constexpr std::int64_t wrapping_difference(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) - static_cast<std::uint64_t>(b));
}

}  // namespace bursar::books
