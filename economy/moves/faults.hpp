#pragma once

#include "economy/catalog/catalog.hpp"
#include "economy/log/portable.hpp"

namespace bursar::economy {

/// In one account, with its holds.
inline constexpr amount max_items_imported = 1'000'000;

/// The first thing that is wrong with an account, by this catalog.
fault account_fault(const portable::account&, const catalog&);

// Why no rule of this catalog would read a count of this name. A mistyped one would otherwise be lost.
fault limit_fault(const std::string& offer, const catalog&);
fault counter_fault(const std::string& counter, const catalog&);
fault claim_fault(const std::string& reward, const catalog&);
fault pity_fault(const std::string& counter, const catalog&);
fault key_fault(const portable::key&, const catalog&);

}  // namespace bursar::economy
