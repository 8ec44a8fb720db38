// What a spreadsheet does to ids and numbers.
#pragma once

#include <variant>

#include "economy/request/form.hpp"

namespace bursar::cli {

/// From 0, which an empty cell also is; or what is wrong with the cell.
std::variant<amount, std::string> amount_in_cell(const std::string& cell);

/// In lower case, and with an underscore for each space.
std::string folded(std::string_view heading);

bool is_account_heading(const std::string& cell);

/// What rules the cell out as an id.
economy::fault id_cell_fault(const std::string& cell);

bool is_label_of_totals(const std::string& cell);

/// Such as `#REF!`.
bool is_formula_error(const std::string& cell);

/// Why it is unlikely to be meant as an account's, unless an account has that very id.
const char* account_cell_suspicion(const std::string& cell);

/// A spreadsheet keeps 15 digits of a number, and makes the rest zeros.
enum class long_number { none, intact, maybe_rounded };

long_number long_number_in(std::string_view cell);

}  // namespace bursar::cli
