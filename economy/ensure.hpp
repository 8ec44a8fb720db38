#pragma once

#include <stdexcept>
#include <string>

namespace bursar::economy {

class broken_invariant : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

/// An assertion that release builds keep. It fails the round that it is in, before anything is written.
inline void ensure(bool is_true, const char* otherwise) {
  if (!is_true) throw broken_invariant{std::string{"a bug in Bursar: "} + otherwise};
}

}  // namespace bursar::economy
