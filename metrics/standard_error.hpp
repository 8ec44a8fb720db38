// Standard error, written by a thread of its own, so that a reader that has stalled delays nothing.
#pragma once

#include <string_view>

namespace bursar::metrics {

/// Adds the line end. After one wait of 100 ms for a reader, it waits no more until that has caught up. Up to
/// 1,024 lines are kept meanwhile, and then the oldest are dropped.
void write_to_standard_error(std::string_view line);

/// Waits until all is written, for at most half a second.
void flush_standard_error() noexcept;

}  // namespace bursar::metrics
