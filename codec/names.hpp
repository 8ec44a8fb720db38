// The names of enumerators, in the order of their values. They are stored, so they never change.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "economy/catalog/catalog.hpp"
#include "economy/log/items.hpp"
#include "economy/log/paid_lots.hpp"
#include "economy/request/errors.hpp"

namespace bursar::codec {

constexpr auto names_of(status) {
  return std::to_array<std::string_view>({"ok", "refused", "conflict", "invalid", "unavailable", "unknown"});
}

constexpr auto names_of(error_code) {
  std::array<std::string_view, economy::error_summaries.size()> names;
  std::ranges::transform(economy::error_summaries, names.begin(), &economy::error_summary::name);
  return names;
}

constexpr auto names_of(economy::period) {
  return std::to_array<std::string_view>({"day", "week", "month", "ever"});
}

constexpr auto names_of(absl::Weekday) {
  return std::to_array<std::string_view>(
      {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});
}

constexpr auto names_of(economy::reward_kind) {
  return std::to_array<std::string_view>({"plain", "periodic", "exclusive"});
}

constexpr auto names_of(economy::item_place) {
  return std::to_array<std::string_view>({"held", "on_hold", "destroyed", "passed_on"});
}

constexpr auto names_of(economy::lot_flow) {
  return std::to_array<std::string_view>({"bought", "spent", "refunded", "moved", "migrated"});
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
