#pragma once

#include <span>
#include <string>

namespace bursar::cli {

/// A quoted cell, which neither a spreadsheet nor a terminal takes for anything but text.
std::string csv_text(std::string_view);

/// Of cells that are numbers or `csv_text`.
std::string csv_line(std::span<const std::string> cells);

}  // namespace bursar::cli
