#pragma once

#include <functional>

#include "bench/command_runs.hpp"

namespace bursar::bench {

/// Purchases a second through `serve`, once it has loaded every account. Each of 64 connections sends its
/// next call when the last is answered.
double run_http(const command&, const testbed&, const std::function<std::string()>& next_offer);

}  // namespace bursar::bench
