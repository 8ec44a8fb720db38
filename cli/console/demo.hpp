#pragma once

#include <string>

namespace bursar::cli::console {

/// Plays a month of a small game on `memory:`, and serves the console on it until a signal comes.
int serve_demo(const std::string& listen);

}  // namespace bursar::cli::console
