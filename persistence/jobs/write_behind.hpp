// Which of an account's balances a write saves in `balances`. Its last row carries the others.
#pragma once

#include "persistence/jobs/jobs.hpp"

namespace bursar::persistence {

/// `balances` trails an account by fewer of its rows than this.
inline constexpr economy::sequence_number rows_between_saves = 64;

enum class saving { at_each_write, now_and_then };

/// Adds an account of the submission's draft, whose last committed row carries `unsaved`.
void add_balances(submission&, const economy::account_view&, std::string_view unsaved, saving);

/// A job that only saves what the account's last row carries. It does nothing if the basis is stale.
job_request to_save(const basis&, std::string_view unsaved, const published_catalog&);

}  // namespace bursar::persistence
