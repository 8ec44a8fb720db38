#pragma once

#include <variant>

#include "economy/catalog/calendar.hpp"

namespace bursar::cli {

/// A date and time as a spreadsheet writes it, or what is wrong with the cell. Without an offset it is in the
/// calendar's time zone.
std::variant<timestamp, std::string> time_in_cell(const std::string& cell, const economy::calendar&);

}  // namespace bursar::cli
