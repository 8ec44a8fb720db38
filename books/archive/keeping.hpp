// Which archived rows the database keeps, because rules still read them:
//
// - An open hold's, until its end is archived.
// - A receipt's, for ever. Those are the links of its source, its chargebacks, and of a cart or a regrant the
//   batch's own row, the grants and the rewards.
// - The refunds of whatever is kept, and the first line of a plan, which may have taken back anything.
// - A merge's side in the account that stays, which says where the lots went, and each refund of what a
//   merged account did, whose own rows may be archived later.
// - An import's receipts, and the row that claims a closing export, which may come in only once.
// - What shows that a receipt's units lapsed, so that a chargeback makes no debt of them.
#pragma once

#include "books/audit/catalog_parts.hpp"
#include "economy/log/checkpoint.hpp"

namespace bursar::books {

/// Which entries belong to a receipt.
class receipt_finder {
 public:
  /// Inside a snapshot: reads the batches that these entries are steps of, and forgets the earlier ones.
  void look_up_batches(store&, std::span<const economy::entry* const>);

  bool is_of_a_receipt(store&, const economy::entry&);

 private:
  bool names_a_receipt(store&, const economy::entry& whole);

  /// Each version's exclusive rewards.
  catalog_parts<std::set<std::string>, 200'000> catalogs_;
  /// The transactions of those batches that do.
  std::set<std::string> carts_;
};

/// Inside a unit of work: the rows that the database has of an account, up to its last archived one.
void for_each_kept_row(store&, const std::string& account, economy::sequence_number last_archived,
                       const row_visitor&);

/// Counts a kept row in its account's checkpoint, with the expiries of what it gave.
void note_kept(economy::sequence_number, const std::optional<economy::entry>&, economy::checkpoint&);

/// Whether it is kept for the sake of a merge.
bool follows_a_merge(const economy::entry&);

/// Whether an entry says what became of units that a kept row gave.
bool shows_a_receipts_lapse(const economy::entry&, const economy::checkpoint&);

/// The row of its own account that an entry refunds or ends, or 0.
economy::sequence_number earlier_row_of(const economy::entry&);

}  // namespace bursar::books
