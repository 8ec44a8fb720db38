// An account's mark says up to when an asset has regenerated. So an idle account needs no work, and a clock
// that went back gives nothing twice.
#pragma once

#include "economy/rules/rules.hpp"

namespace bursar::economy {

/// What is due to an account by some time.
struct regrowth {
  amount units = 0;
  /// What the mark says once they are given. The time since is part of a period.
  timestamp counted_to{};
  /// When more is due, if the asset is filling.
  std::optional<timestamp> next{};
};

regrowth regrowth_of(const account_view&, const std::string& asset, const situation&);

/// For a write that changes the balance: the mark that keeps the time before from counting for the new one.
std::optional<mark_record> regen_mark_due(const account_view&, const std::string& asset, const situation&);

/// Records a `regen`, if anything is due.
void regenerate(const std::string& account, const situation&);

}  // namespace bursar::economy
