// An account's mark says up to when an asset has regenerated. So an idle account needs no work, and a clock
// that went back gives nothing twice.
#pragma once

#include "economy/rules/rules.hpp"

namespace bursar::economy {

/// What is due to an account by some time.
struct regen_due {
  amount units = 0;
  /// What the mark says once they are given. The time since is part of a period.
  timestamp counted_to{};
  /// When more is due, if the asset is filling.
  std::optional<timestamp> next{};
};

/// What has lapsed of a `plus`, and is still in the balance, counts for just as long as it lasted.
regen_due regen_due_to(const account_view&, const std::string& asset, const situation&);

/// Records a `regen`, if anything is due.
void regenerate(const std::string& account, const situation&);

/// For a write with these lines: adds the marks that keep the time before from counting for a new balance, or
/// for a new `up_to`.
void note_regen_so_far(const account_view&, std::span<const ledger_line>, std::vector<record>&,
                       const situation&);

}  // namespace bursar::economy
