// Between the parts of a portable account and what the rules keep.
#pragma once

#include "economy/log/turnover.hpp"

namespace bursar::economy {

/// As the `unique_key` of its request.
std::string unique_key(const portable::key&);
/// What tells one key from another, and orders them.
inline auto identity_of(const portable::key& used) {
  return std::tie(used.reward, used.source, used.text);
}
archived_key to_archived(const portable::key&);
/// For a request that has a `unique_key`.
portable::key to_portable(const request&, const archived_key&);

portable::lot to_portable(const std::string& asset, const paid_lot&);
void add_expiries(portable::goods&, const std::string& asset, const lot_list&);

/// Its `assets`, and the number of its items of each asset that those leave out.
amounts amounts_of(const portable::goods&);

/// The store's last, with its source.
std::optional<chargeback> notice_of(const portable::receipt&);

/// Each asset's units and lots. Those of a unique asset are only a count.
std::map<std::string, parcel> parcels_of(const portable::goods&);
void add_parcel(portable::goods&, const std::string& asset, const parcel&);

/// Calls `visit` with the first step of a cart, and then with the others. `Receipt` may be const.
template <class Receipt>
void for_each_step(Receipt& first, const auto& visit) {
  visit(first);
  for (auto& later : first.cart) visit(later);
}

/// An entry that stands for another system's receipt, with the lines and the records of what that gave. Any
/// other stays as it is.
entry as_first_given(entry);

/// For how long such an entry rented one of its items, if it says.
std::optional<timestamp::duration> rental_length(const entry&, const item&);

}  // namespace bursar::economy
