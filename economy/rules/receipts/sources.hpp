// All that happens to a receipt's source is the next link of one chain of claims: a reward or an import takes
// it, a refund that restores frees it, a store's notice says how much is refunded, and a claim is refused. So
// the database lets only one account have it at a time, and of a claim and a notice that race, one sees the
// other.
#pragma once

#include "economy/rules/rules.hpp"

namespace bursar::economy {

/// Whether its source pays once across all accounts.
inline bool is_receipt(const reward& claim, const catalog& terms) {
  return terms.is_exclusive(claim.reward) || (claim.payment && !claim.source.empty());
}

/// Its pointers last as the draft's do.
struct source_state {
  std::string name;
  /// Oldest first.
  std::vector<const entry*> links{};
  /// The last reward or import that took it, or null.
  const entry* last_claim = nullptr;
  bool is_taken = false;
  std::optional<chargeback> last_notice{};

  /// The claim that has its goods, or null.
  [[nodiscard]] const entry* paid_claim() const;
  [[nodiscard]] claim_record next_link() const { return {source_claim(name, links.size() + 1)}; }
  /// Whether there is room for a link that changes nothing. Half the chain is kept for those that do.
  [[nodiscard]] bool has_spare_links() const { return links.size() < max_chain_length / 2; }
};

source_state find_source(const std::string& source, const situation&);

/// The links by which support finds a refused request from the receipts that it claimed.
std::vector<record> links_to_refusal(const situation&);

}  // namespace bursar::economy
