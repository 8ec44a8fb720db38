#pragma once

#include <stdexcept>
#include <string>

namespace bursar::economy {

class broken_invariant : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

/// An assertion that release builds keep. It fails the round that it is in, before anything is written.
inline void ensure(bool holds, const char* otherwise) {
  if (!holds) throw broken_invariant{std::string{"a bug in Bursar: "} + otherwise};
}

}  // namespace bursar::economy
