#pragma once

#include <cstdint>
#include <string_view>

namespace bursar::codec {

struct decimal {
  enum class form { whole, fraction, too_large, malformed };

  form kind = form::malformed;
  std::int64_t value = 0;
  /// An exponent stands for its last digits, so whoever wrote it may have rounded them away.
  bool padded = false;
};

/// Reads a JSON number digit by digit, so that nothing is rounded. With a point or an exponent it is too
/// large from 2^53 on, since its writer's floating point may have rounded it.
decimal parse_decimal(std::string_view text);

}  // namespace bursar::codec
