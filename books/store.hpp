// All of this folder works on a store, and uses its names as its own.
#pragma once

#include "persistence/store/accounts.hpp"
#include "persistence/store/row_pages.hpp"

namespace bursar::books {

using namespace persistence;

/// Of the claims with these digests, those that are stored, each with the row that it points to.
std::map<std::string, codec::position> stored_claims(store& db, const auto& names) {
  std::map<std::string, codec::position> found;
  for (auto& claim : db.read(query::by_key<claim_row>{names})) found[claim.name] = std::move(claim.made_by);
  return found;
}

/// Empty if the row can't be decoded.
inline std::optional<economy::entry> readable_entry(const codec::row& row) try {
  return codec::decode(row);
} catch (const codec::decode_error&) {
  return std::nullopt;
}

/// Also empty if the row was edited.
inline std::optional<economy::entry> intact_entry(const codec::row& row) {
  return codec::is_intact(row) ? readable_entry(row) : std::nullopt;
}

}  // namespace bursar::books
