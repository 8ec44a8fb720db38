#pragma once

#include "persistence/background/task.hpp"

namespace bursar::books {

/// Audits whenever no engine has finished an audit for `interval`, or for an hour if that one found a
/// mismatch.
std::unique_ptr<persistence::background_task> audit_regularly(persistence::environment&,
                                                              std::chrono::milliseconds interval);

}  // namespace bursar::books
