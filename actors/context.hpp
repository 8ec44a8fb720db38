#pragma once

#include "actors/admission.hpp"
#include "persistence/environment.hpp"

namespace bursar::actors {

using persistence::instant;

/// What the actors of one engine share.
struct context : persistence::environment {
  /// Throws `settings_error` for a setting that is out of range.
  explicit context(bursar::settings);

  const bursar::settings settings;
  actors::admission admission{settings};
  /// Whether the actors that block get threads of their own. A simulation can't schedule such actors.
  bool detach = true;
};

using context_ptr = std::shared_ptr<context>;

}  // namespace bursar::actors
