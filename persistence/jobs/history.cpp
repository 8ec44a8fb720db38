// A row's version counts the applied rows up to it. So the versions at the two ends of a stretch say how many
// applied rows it has, and a search can pass over a stretch that has none.
#include "persistence/jobs/history.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

namespace bursar::persistence {
namespace {

/// Each costs about as much as a round trip.
constexpr std::int64_t refusals_to_scan = 256;
constexpr std::int64_t probes_per_round = 32;

/// Versions can't tell a batch's own row from a refusal, so a page with refusals scans past these.
constexpr std::int64_t batches_to_scan = 4096;

/// For one filtered page. The server tests them, and sends only those that may pass.
constexpr std::int64_t rows_to_filter = 8192;

using versions_by_sequence = std::map<std::int64_t, std::int64_t>;

versions_by_sequence read_versions(store& db, const std::string& account,
                                   const std::set<std::int64_t>& sequences) {
  std::vector<codec::position> places;
  places.reserve(sequences.size());
  for (const auto sequence : sequences) places.push_back({account, sequence});
  versions_by_sequence found;
  for (const auto& [place, version] : db.read(query::versions{places})) found[place.sequence] = version;
  return found;
}

/// The rows past the sequence `low`, up to `high`.
struct stretch {
  std::int64_t low;
  std::int64_t high;
  std::int64_t applied;

  [[nodiscard]] std::int64_t length() const { return high - low; }
  [[nodiscard]] bool is_mixed() const { return applied != length(); }
};

/// Those between known versions that hold the newest `count` applied rows, newest first.
std::vector<stretch> stretches_with(std::int64_t count, const versions_by_sequence& known) {
  std::vector<stretch> found;
  for (auto high = known.rbegin(), low = std::next(high); low != known.rend() && count > 0; ++high, ++low) {
    const auto applied = std::clamp<std::int64_t>(high->second - low->second, 0, high->first - low->first);
    if (applied != 0) found.push_back({low->first, high->first, applied});
    count -= applied;
  }
  return found;
}

/// Dense at both ends, where the applied rows are likeliest to be.
std::set<std::int64_t> first_probes(std::int64_t bottom, std::int64_t top) {
  std::set<std::int64_t> probes{top};
  for (auto step = refusals_to_scan; step < top - bottom; step *= 4)
    probes.insert({bottom + step, top - step});
  return probes;
}

std::set<std::int64_t> probes_within(const std::vector<stretch>& stretches) {
  const auto mixed = std::ranges::count_if(stretches, &stretch::is_mixed);
  std::set<std::int64_t> probes;
  for (const auto& each : stretches) {
    if (!each.is_mixed()) continue;
    const auto parts = std::min(each.length(), std::max<std::int64_t>(probes_per_round / mixed, 3));
    for (std::int64_t part = 1; part < parts; ++part) probes.insert(each.low + each.length() * part / parts);
  }
  return probes;
}

/// None of the stretches is mixed.
std::vector<codec::row> read_newest(store& db, const std::string& account, std::int64_t count,
                                    const std::vector<stretch>& stretches) {
  std::vector<codec::position> positions;
  for (const auto& each : stretches) {
    for (auto at = each.high; at > each.low && std::ssize(positions) < count; --at)
      positions.push_back({account, at});
  }
  auto rows = db.read(query::rows{positions});
  std::ranges::sort(rows, std::greater{}, &codec::row::sequence);
  return rows;
}

std::vector<codec::row> read_applied(store& db, const account_row& last, economy::page page,
                                     std::int64_t top) {
  const auto& account = page.account;
  const auto bottom = page.after.sequence;
  if (std::min(last.head.sequence - last.version, top - bottom) <= refusals_to_scan) {
    return db.read(query::history_page{page, bottom});
  }
  versions_by_sequence known{{bottom, page.after.version}};
  for (auto probes = first_probes(bottom, top);;) {
    auto found = read_versions(db, account, probes);
    if (found.size() != probes.size()) {
      throw codec::decode_error{fmt::format("account {} has rows missing", economy::in_quotes(account))};
    }
    known.merge(found);
    const auto wanted = stretches_with(page.count, known);
    if (wanted.empty()) return {};
    const auto low = wanted.back().low;
    const auto high = wanted.front().high;
    if (high - low - (known[high] - known[low]) <= refusals_to_scan) {
      page.before = high + 1;
      return db.read(query::history_page{page, low});
    }
    probes = probes_within(wanted);
    if (probes.empty()) return read_newest(db, account, page.count, wanted);
  }
}

}  // namespace

economy::page_of<codec::row> read_history(store& db, const account_row& last, const economy::page& page) {
  const auto top = std::min(page.before, last.head.sequence + 1) - 1;
  const bool is_filtered = page.filter != economy::history_filter{};
  if (!page.include_refused && !is_filtered) {
    // The asker may not know yet how far the account is archived, and will then ask again.
    auto present = page;
    present.after = std::max(page.after, last.archived);
    return {read_applied(db, last, present, top)};
  }
  // No row has a version above its sequence.
  const auto oldest = std::max(page.filter.after_version, page.after.sequence);
  const auto floor = std::max(top - page.count - (is_filtered ? rows_to_filter : batches_to_scan), oldest);
  economy::page_of<codec::row> found{db.read(query::history_page{page, floor})};
  if (floor == oldest || std::ssize(found.rows) == page.count) return found;
  if (page.filter.after_version < 0 ||
      read_versions(db, page.account, {floor})[floor] > page.filter.after_version)
    found.cut_at = floor + 1;
  return found;
}

later<std::optional<economy::page_of<codec::row>>> read_recent_history(store& db,
                                                                       economy::sequence_number last,
                                                                       economy::page page) {
  using found_page = std::optional<economy::page_of<codec::row>>;
  page.before = std::min(page.before, last + 1);
  const auto floor = std::max(page.before - 1 - page.count - refusals_to_scan, page.after.sequence);
  return later<found_page>{[asked = db.ask(query::history_page{page, floor}),
                            has_all = floor == page.after.sequence, count = page.count]() mutable {
    auto rows = asked.get();
    return has_all || std::ssize(rows) == count ? found_page{{std::move(rows)}} : std::nullopt;
  }};
}

}  // namespace bursar::persistence
