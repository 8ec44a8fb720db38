#pragma once

#include "economy/proportion.hpp"
#include "economy/rules/receipts/sources.hpp"

namespace bursar::economy {

/// How much of a receipt is refunded.
struct fraction {
  amount part = 1;
  amount whole = 1;

  [[nodiscard]] bool is_all() const { return part >= whole; }
  /// Rounded down.
  [[nodiscard]] amount of(amount units) const { return is_all() ? units : proportion(units, part, whole); }
};

inline constexpr fraction no_share{0, 1};

/// Empty for some money of a receipt that has no price.
inline std::optional<fraction> fraction_of(const chargeback& notice, amount quantity,
                                           const std::optional<payment>& price) {
  if (is_reversal(notice)) return no_share;
  if (notice.quantity) return fraction{*notice.quantity, quantity};
  if (!notice.money) return fraction{};
  return price ? std::optional{fraction{*notice.money, price->amount}} : std::nullopt;
}

}  // namespace bursar::economy
