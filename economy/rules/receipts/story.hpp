#pragma once

#include "economy/rules/receipts/sources.hpp"

namespace bursar::economy {

/// Adds a source's `receipt`, `owner` and `trail` to the result of its lookup, unless nothing has named it.
void add_story(const std::string& source, result&, const situation&);

}  // namespace bursar::economy
