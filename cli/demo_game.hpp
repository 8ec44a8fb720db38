#pragma once

#include "codec/address.hpp"

namespace bursar::cli {

/// Plays a month of a small game on `memory:`, and serves the console on it until a signal comes.
int serve_demo(const codec::endpoint& listen);

}  // namespace bursar::cli
