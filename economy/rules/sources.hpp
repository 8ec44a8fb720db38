// A receipt's source is taken by a reward, and freed by a refund that restores it. Each is the next link of
// a chain of claims, so the database lets only one account have it at a time.
#pragma once

#include "economy/rules/rules.hpp"

namespace bursar::economy {

/// Whether its source pays once across all accounts.
inline bool is_receipt(const reward& claim, const catalog& terms) {
  return terms.is_exclusive(claim.reward) || (claim.payment && !claim.source.empty());
}

struct source_state {
  /// The last reward that took it, or null.
  const entry* last_claim = nullptr;
  std::size_t links = 0;

  [[nodiscard]] bool is_taken() const { return links % 2 == 1; }
};

inline source_state find_source(const std::string& source, const situation& s) {
  const auto chain = s.books.find_chain([&](std::size_t link) { return source_claim(source, link); },
                                        [](const entry& /*link*/) { return false; });
  if (chain.empty()) return {};
  return {chain[(chain.size() - 1) / 2 * 2], chain.size()};
}

}  // namespace bursar::economy
