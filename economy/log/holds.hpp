// A hold is the entry that opened it. The entry that ends it makes a claim, so it ends once.
#pragma once

#include <bursar/result.hpp>

#include "economy/log/position.hpp"

namespace bursar::economy {

struct hold_record {
  /// With the counts of its items.
  amounts assets;
  /// Empty for any account.
  std::string to{};
  std::optional<timestamp> until{};
  bool operator==(const hold_record&) const = default;
};

struct hold_end_record {
  /// The entry of the same account that opened it, and all that it had set aside.
  sequence_number opened = 0;
  amounts assets{};
  bool operator==(const hold_end_record&) const = default;
};

/// A row of `open_holds`, which lists the open ones.
struct listed_hold {
  position at;
  std::string to{};
  std::optional<timestamp> until{};
  /// Given by the database, to order a page that has the holds of many accounts. It is no part of the hold.
  std::int64_t number = 0;

  bool operator==(const listed_hold& other) const {
    return at == other.at && to == other.to && until == other.until;
  }
};

inline std::string hold_end_claim(const position& opened) {
  return "hold:" + std::to_string(opened.sequence) + ":" + opened.account;
}

}  // namespace bursar::economy
