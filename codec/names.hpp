// The names of enumerators, in the order of their values. They are stored, so they never change.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "economy/catalog/catalog.hpp"

namespace bursar::codec {

constexpr auto names_of(status) {
  return std::to_array<std::string_view>({"ok", "refused", "conflict", "invalid", "unavailable", "unknown"});
}

constexpr auto names_of(error_code) {
  return std::to_array<std::string_view>({"none",
                                          "frozen",
                                          "version_changed",
                                          "not_on_sale",
                                          "price_changed",
                                          "limit_reached",
                                          "not_tradable",
                                          "not_refundable",
                                          "already_refunded",
                                          "source_taken",
                                          "insufficient",
                                          "cap_exceeded",
                                          "sold_out",
                                          "key_reused",
                                          "bad_request",
                                          "unknown_asset",
                                          "unknown_offer",
                                          "unknown_reward",
                                          "unknown_transaction",
                                          "overloaded",
                                          "database",
                                          "stopping",
                                          "in_doubt",
                                          "other"});
}

constexpr auto names_of(economy::period) {
  return std::to_array<std::string_view>({"day", "week", "month", "ever"});
}

constexpr auto names_of(economy::reward_kind) {
  return std::to_array<std::string_view>({"plain", "periodic", "exclusive"});
}

template <class Enum>
std::string_view name_of(Enum value) {
  static constexpr auto names = names_of(Enum{});
  return names.at(static_cast<std::size_t>(value));
}

template <class Enum>
std::optional<Enum> named(std::string_view name) {
  for (std::size_t value = 0; value < names_of(Enum{}).size(); ++value) {
    if (name_of(static_cast<Enum>(value)) == name) return static_cast<Enum>(value);
  }
  return std::nullopt;
}

}  // namespace bursar::codec
