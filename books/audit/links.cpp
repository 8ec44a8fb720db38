#include "books/audit/links.hpp"

#include <fmt/format.h>

#include "books/audit/findings.hpp"
#include "economy/log/places.hpp"
#include "economy/request/requests.hpp"
#include "persistence/archive/state.hpp"

namespace bursar::books {
namespace {

using economy::in_quotes;

constexpr std::size_t max_rows_read = 4096;

bool has_sides(const economy::entry& entry) {
  return entry.is_applied() &&
         (entry.account != entry.request->account || !economy::other_sides(entry).empty());
}

/// Where one entry says that other rows are.
struct links {
  const economy::entry* from;
  /// The request's own row answers for all the other sides, and each of those only for it.
  std::vector<codec::position> sides{};
  std::vector<codec::position> steps{};
  std::vector<codec::position> batch{};

  explicit links(const economy::entry& entry) : from(&entry) {
    if (entry.account != entry.request->account) {
      sides.push_back(economy::own_place(entry));
      return;
    }
    if (entry.is_applied()) {
      const auto parties = economy::other_sides(entry);
      auto sequences =
          economy::parse_transaction_id(entry.transaction).value_or(economy::transaction_id{}).sequences;
      sequences.resize(1 + parties.size());
      for (std::size_t party = 0; party < parties.size(); ++party)
        sides.push_back({parties[party], sequences[1 + party]});
    }
    if (entry.remarks.batch) {
      std::ranges::copy_if(entry.remarks.batch->steps, std::back_inserter(steps),
                           [](const codec::position& step) { return step.sequence != 0; });
    }
    if (auto whole = economy::batch_place(entry)) batch.push_back(std::move(*whole));
  }
};

class linked_rows {
 public:
  explicit linked_rows(std::span<const codec::row> page) : page_(page) {}

  void want(const links& each) {
    for (const auto* places : {&each.sides, &each.steps, &each.batch}) {
      for (const auto& place : *places) {
        if (find_in(page_, place) == nullptr) wanted_.push_back(place);
      }
    }
  }

  [[nodiscard]] bool is_full() const { return wanted_.size() >= max_rows_read; }

  void read(store& db) {
    std::ranges::sort(wanted_);
    wanted_.erase(std::unique(wanted_.begin(), wanted_.end()), wanted_.end());
    read_ = db.read(query::rows{wanted_});
    std::ranges::sort(read_, {}, key_of);
    std::erase_if(wanted_, [this](const codec::position& place) { return find_in(read_, place) != nullptr; });
    std::vector<std::string> accounts;
    std::ranges::transform(wanted_, std::back_inserter(accounts), &codec::position::account);
    archived_to_ = archived_ends(db, accounts);
  }

  [[nodiscard]] bool is_archived(const codec::position& place) const {
    const auto* end = economy::find(archived_to_, place.account);
    return end != nullptr && place.sequence >= 1 && place.sequence <= *end && find(place) == nullptr;
  }

  /// It may be clipped.
  [[nodiscard]] const codec::row* find(const codec::position& place) const {
    const auto* near = find_in(page_, place);
    return near != nullptr ? near : find_in(read_, place);
  }

 private:
  using key = std::pair<std::string_view, economy::sequence_number>;

  static key key_of(const codec::row& row) { return {row.account, row.sequence}; }

  static const codec::row* find_in(std::span<const codec::row> rows, const codec::position& place) {
    const key wanted{place.account, place.sequence};
    const auto found = std::ranges::lower_bound(rows, wanted, {}, key_of);
    return found != rows.end() && key_of(*found) == wanted ? &*found : nullptr;
  }

  std::span<const codec::row> page_;
  std::vector<codec::position> wanted_;
  std::vector<codec::row> read_;
  /// Of the accounts that lack a row.
  std::map<std::string, economy::sequence_number> archived_to_;
};

/// No side is lost. The archiver has checked a transaction of which it has taken one.
economy::fault net_fault(store& db, const links& each, const linked_rows& rows) {
  const auto& own = *each.from;
  if (own.account != own.request->account || each.sides.empty()) return std::nullopt;
  if (std::ranges::any_of(each.sides, [&](const auto& place) { return rows.is_archived(place); }))
    return std::nullopt;
  amounts net;
  const auto add_lines = [&](const economy::entry& side) {
    side.for_each_move(
        [&](const std::string& asset, amount gain) { net[asset] = wrapping_sum(net[asset], gain); });
  };
  add_lines(own);
  try {
    std::vector<codec::row> sides;
    sides.reserve(each.sides.size());
    for (const auto& place : each.sides) sides.push_back(*rows.find(place));
    for_each_whole(db, std::move(sides), [&](const codec::row& side) { add_lines(codec::decode(side)); });
  } catch (const codec::decode_error&) {
    // It is named when the scan reaches it.
    return std::nullopt;
  }
  for (const auto& [asset, sum] : net) {
    if (sum != 0) return fmt::format("nets to {} {}, not to zero", sum, in_quotes(asset));
  }
  return std::nullopt;
}

economy::fault links_fault(store& db, const links& each, const linked_rows& rows, suspects& doubted) {
  const auto& own = *each.from;
  economy::fault first;
  const auto lacks = [&](const codec::position& place, std::string_view what) {
    if (rows.is_archived(place)) return;
    doubted.add(place);
    if (!first) first = fmt::format("lacks {} account {}", what, in_quotes(place.account));
  };
  for (const auto& place : each.steps) {
    if (const auto* step = rows.find(place); step == nullptr || step->batch != own.transaction)
      lacks(place, fmt::format("its step in row {} of", place.sequence));
  }
  for (const auto& place : each.batch) {
    if (const auto* whole = rows.find(place); whole == nullptr || whole->transaction != own.batch)
      lacks(place, "the row of its batch in");
  }
  for (const auto& place : each.sides) {
    const auto* side = rows.find(place);
    if (side == nullptr || side->transaction != own.transaction || side->batch != own.batch)
      lacks(place, "the row of");
  }
  if (first) return first;
  auto unbalanced = net_fault(db, each, rows);
  if (unbalanced) {
    for (const auto& place : each.sides) doubted.add(place);
  }
  return unbalanced;
}

}  // namespace

bool has_links(const economy::entry& entry) {
  return entry.remarks.batch || !entry.batch.empty() || has_sides(entry);
}

std::vector<row_fault> check_links(store& db, std::span<const economy::entry> entries,
                                   std::span<const codec::row> page, suspects& doubted) {
  std::vector<row_fault> faults;
  for (auto next = entries.begin(); next != entries.end();) {
    linked_rows rows{page};
    std::vector<links> checked;
    while (next != entries.end() && !rows.is_full()) rows.want(checked.emplace_back(*next++));
    rows.read(db);
    for (const auto& each : checked) {
      const auto& entry = *each.from;
      if (const auto fault = links_fault(db, each, rows, doubted)) {
        doubted.add({entry.account, entry.sequence});
        faults.push_back({{entry.account, entry.sequence},
                          fmt::format("{} {} {}", economy::op_name(*entry.request),
                                      in_quotes(entry.transaction), *fault)});
      }
    }
  }
  return faults;
}

}  // namespace bursar::books
