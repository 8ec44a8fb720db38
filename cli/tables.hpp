// Results as text for people. Nothing that a user wrote can steer the terminal.
#pragma once

#include <string>

#include <bursar/result.hpp>

#include "codec/odds.hpp"

namespace bursar::cli {

/// In UTC, with no zone.
std::string to_the_second(timestamp);

/// Its first row is the heading.
using table = std::vector<std::vector<std::string>>;

/// It leaves out a column that is all empty.
std::string lay_out(table);

/// Such as "gold -700 (300), sword +1 (1)", or why it wasn't `ok`.
std::string summarize(const result&);

std::string balance_table(const result&, const economy::catalog&);
std::string history_table(const result&, const economy::catalog&);
std::string odds_table(const codec::disclosure&);

}  // namespace bursar::cli
