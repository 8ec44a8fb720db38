// An account keeps what it has drawn from a box, and not what is left. So no catalog can put a prize back.
#pragma once

#include "economy/catalog/catalog.hpp"

namespace bursar::economy {

class account_view;

/// For a map by the ids of a box's entries. One mark must hold them all.
fault box_size_fault(const auto& entries) {
  constexpr std::size_t max_entries = 1000;
  constexpr std::size_t max_bytes = 48'000;
  std::size_t bytes = 0;
  for (const auto& each : entries) bytes += each.first.size();
  if (entries.size() <= max_entries && bytes <= max_bytes) return std::nullopt;
  return "is a box, which has at most 1000 entries in all its versions, with 48000 bytes of ids";
}

/// The first ids of a box's entries, under which accounts count them.
const first_ids& entry_names(const std::string& box, const catalog&);

/// Since the box was last full, by those names.
const amounts& drawn_from(const std::string& box, const account_view&, const catalog&);

/// How many are left of each entry, in their order.
using box_contents = std::vector<amount>;

box_contents contents_of(const std::string& box, const amounts& drawn, const catalog&);

amount count_left(const box_contents&);

}  // namespace bursar::economy
