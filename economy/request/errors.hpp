// Each error code's name and status. The names are stored, so they never change.
#pragma once

#include <array>

#include <bursar/result.hpp>

namespace bursar::economy {

struct error_summary {
  error_code code;
  std::string_view name;
  bursar::status status;
};

inline constexpr auto error_summaries = std::to_array<error_summary>({
    {error_code::none, "none", status::ok},
    {error_code::account_closed, "account_closed", status::refused},
    {error_code::already_claimed, "already_claimed", status::refused},
    {error_code::hold_closed, "hold_closed", status::refused},
    {error_code::hold_expired, "hold_expired", status::refused},
    {error_code::frozen, "frozen", status::refused},
    {error_code::version_changed, "version_changed", status::refused},
    {error_code::has_holds, "has_holds", status::refused},
    {error_code::not_on_sale, "not_on_sale", status::refused},
    {error_code::not_eligible, "not_eligible", status::refused},
    {error_code::price_changed, "price_changed", status::refused},
    {error_code::limit_reached, "limit_reached", status::refused},
    {error_code::box_empty, "box_empty", status::refused},
    {error_code::ceiling_reached, "ceiling_reached", status::refused},
    {error_code::item_not_held, "item_not_held", status::refused},
    {error_code::item_changed, "item_changed", status::refused},
    {error_code::not_tradable, "not_tradable", status::refused},
    {error_code::not_refundable, "not_refundable", status::refused},
    {error_code::already_refunded, "already_refunded", status::refused},
    {error_code::source_taken, "source_taken", status::refused},
    {error_code::charged_back, "charged_back", status::refused},
    {error_code::insufficient, "insufficient", status::refused},
    {error_code::cap_exceeded, "cap_exceeded", status::refused},
    {error_code::bag_full, "bag_full", status::refused},
    {error_code::sold_out, "sold_out", status::refused},
    {error_code::key_reused, "key_reused", status::conflict},
    {error_code::bad_request, "bad_request", status::invalid},
    {error_code::unknown_asset, "unknown_asset", status::invalid},
    {error_code::unknown_offer, "unknown_offer", status::invalid},
    {error_code::unknown_reward, "unknown_reward", status::invalid},
    {error_code::unknown_transaction, "unknown_transaction", status::invalid},
    {error_code::unknown_table, "unknown_table", status::invalid},
    {error_code::archived, "archived", status::invalid},
    {error_code::forbidden, "forbidden", status::invalid},
    {error_code::overloaded, "overloaded", status::unavailable},
    {error_code::database, "database", status::unavailable},
    {error_code::stopping, "stopping", status::unavailable},
    {error_code::in_doubt, "in_doubt", status::unknown},
    {error_code::other, "other", status::unknown},
});

static_assert(
    [] {
      std::size_t value = 0;
      for (const auto& each : error_summaries) {
        if (each.code != static_cast<error_code>(value++)) return false;
      }
      return error_summaries.back().code == error_code::other;
    }(),
    "each code has a row, in the order of their values");

constexpr status status_of(error_code error) {
  return error_summaries.at(static_cast<std::size_t>(error)).status;
}

}  // namespace bursar::economy
