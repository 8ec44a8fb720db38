#pragma once

#include <bursar/error.hpp>

namespace bursar::codec {

/// Bytes or text aren't what they should be. The message names the field, and is safe to print.
class decode_error : public error {
 public:
  using error::error;
};

/// At the top level of what is read.
class unknown_field : public decode_error {
 public:
  using decode_error::decode_error;
};

}  // namespace bursar::codec
