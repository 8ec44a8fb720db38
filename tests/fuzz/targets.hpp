// The parsers that Bursar has of its own, each as a function of any bytes.
#pragma once

#include <functional>
#include <map>

#include "codec/stored.hpp"

namespace bursar::test {

/// True if the bytes were taken, and false if they were rejected in the parser's own way. Whatever it throws
/// is a fault, such as a value that doesn't survive being written and read again.
using fuzz_target = std::function<bool(std::string_view)>;

const std::map<std::string, fuzz_target>& fuzz_targets();

/// An input for the target `rows`.
std::string as_fuzz_input(const codec::row&);

}  // namespace bursar::test
