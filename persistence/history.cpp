// A row's version counts the applied rows up to it. So the versions at the two ends of a stretch say how many
// applied rows it has, and a search can pass over a stretch that has none.
#include "persistence/history.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace bursar::persistence {
namespace {

/// Each costs about as much as a round trip.
constexpr std::int64_t rows_per_scan = 256;
constexpr std::int64_t probes_per_round = 24;

/// The rows past `low`, up to `high`.
struct stretch {
  std::int64_t low;
  std::int64_t high;
};

/// Those with some of the newest `count` applied rows, and with refusals too. `applied` gets all of these
/// rows that are outside them.
std::vector<stretch> mixed_stretches(const versions_by_sequence& known, std::int64_t count,
                                     std::vector<std::int64_t>& applied) {
  std::vector<stretch> mixed;
  applied.clear();
  for (auto high = known.rbegin(), low = std::next(high); low != known.rend() && count > 0; ++high, ++low) {
    const auto length = high->first - low->first;
    const auto inside = std::clamp<std::int64_t>(high->second - low->second, 0, length);
    if (inside == length) {
      for (std::int64_t back = 0; back < std::min(inside, count); ++back)
        applied.push_back(high->first - back);
    } else if (inside != 0) {
      mixed.push_back({low->first, high->first});
    }
    count -= inside;
  }
  return mixed;
}

/// The sequences of the newest `count` applied rows up to `top`.
std::vector<std::int64_t> search_applied(store& db, const std::string& account, std::int64_t top,
                                         std::int64_t count) {
  versions_by_sequence known{{0, 0}};
  // An account's first rows are the likeliest to have been applied.
  std::vector<std::int64_t> probes{top};
  for (std::int64_t sequence = 1; sequence < top; sequence *= 4) probes.push_back(sequence);
  for (std::vector<std::int64_t> applied;;) {
    auto found = db.read_versions(account, probes);
    if (found.size() != probes.size()) {
      throw codec::decode_error{fmt::format("account {} has rows missing", economy::quoted(account))};
    }
    known.merge(found);
    const auto mixed = mixed_stretches(known, count, applied);
    if (mixed.empty()) return applied;
    probes.clear();
    for (const auto [low, high] : mixed) {
      const auto parts =
          std::min(high - low, std::max<std::int64_t>(probes_per_round / std::ssize(mixed), 3));
      for (std::int64_t part = 1; part < parts; ++part) probes.push_back(low + (high - low) * part / parts);
    }
  }
}

}  // namespace

std::vector<codec::row> read_history(store& db, const std::string& account, const head_row& last,
                                     const economy::page& page) {
  const auto refusals = last.head.sequence - last.version;
  if (page.include_refused || refusals <= rows_per_scan) return db.read_page(account, page, 0);
  const auto top = std::min(page.before, last.head.sequence + 1) - 1;
  const auto scanned_to = std::max<std::int64_t>(top - page.count - rows_per_scan, 0);
  auto rows = db.read_page(account, page, scanned_to);
  if (std::ssize(rows) == page.count || scanned_to == 0) return rows;

  std::vector<codec::position> positions;
  for (const auto sequence : search_applied(db, account, scanned_to, page.count - std::ssize(rows))) {
    positions.push_back({account, sequence});
  }
  std::ranges::move(db.read_rows(positions), std::back_inserter(rows));
  std::ranges::sort(rows, std::greater{}, &codec::row::sequence);
  return rows;
}

}  // namespace bursar::persistence
