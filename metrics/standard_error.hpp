// Standard error, written by a thread of its own, so that a reader that has stalled holds nothing up.
#pragma once

#include <string_view>

namespace bursar::metrics {

/// Adds the line end. It never blocks: up to 1,024 lines wait, and then the oldest are dropped.
void write_to_standard_error(std::string_view line);

/// Waits until all is written, for at most half a second.
void flush_standard_error() noexcept;

}  // namespace bursar::metrics
