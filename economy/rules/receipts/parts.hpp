// What a receipt paid for, and how far each part of that stands undone.
#pragma once

#include "economy/log/turnover.hpp"
#include "economy/rules/receipts/fraction.hpp"
#include "economy/rules/refunds/undone.hpp"

namespace bursar::economy {

/// By the guide of release 1.1, the key of a regrant is this and the id of what had been refunded.
inline constexpr const char* regrant_key_prefix = "reversal:";

/// For a gift in a cart: whether a receipt begins with it.
bool takes_a_source(const entry*);

/// A reward or a grant.
struct receipt_part {
  /// A copy, `as_it_stands` in `home`.
  entry original;
  /// Whose goods a chargeback takes. For a gift to an account that has been exported, that is the request's.
  std::string home;
  /// Under release 1.1, it gave the goods again after a reversal. It adds nothing to what was bought.
  bool is_regrant = false;
  std::map<std::string, turnover> moved{};
  earlier_refunds earlier{};
  undone_so_far undone{};
  /// A product with a source of its own is also part of its order. This is what the other of the two says.
  fraction by_other_source = no_share;

  [[nodiscard]] amount given(const std::string& asset) const;
  [[nodiscard]] amount paid() const;
};

struct receipt_parts {
  /// The claim or, in a batch, the grants and the rewards from it to the next receipt's claim. A batch's
  /// first receipt also has the steps before it.
  std::vector<receipt_part> parts{};
  amount quantity = 1;
  /// What they cost, or did when the source was last claimed with a payment. Empty if they name several
  /// currencies.
  std::optional<payment> price{};
};

/// For a source with a `last_claim`, and a notice of that time. It is `unavailable` if a row is missing.
std::variant<receipt_parts, result> find_parts(const source_state&, timestamp noticed, const situation&);

/// Every part of the cart that a claim is in, each followed by its regrants.
std::variant<std::vector<receipt_part>, result> find_cart(const entry& claim, const situation&);

}  // namespace bursar::economy
