// Setting up can throw. A request never does: its outcome is a `result`.
#pragma once

#include <stdexcept>

namespace bursar {

/// The database, the network or a catalog is at fault. The message names the cause, and holds no password.
class error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A setting is wrong, so trying again won't help.
class settings_error : public error {
 public:
  using error::error;
};

}  // namespace bursar
