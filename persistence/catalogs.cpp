#include "persistence/catalogs.hpp"

#include <fmt/format.h>

#include "codec/catalog_file.hpp"
#include "economy/catalog/succession.hpp"
#include "persistence/draw_keys.hpp"

namespace bursar::persistence {
namespace {

published_catalog read_published(store& db, std::int64_t version, const std::string& draw_key) {
  const auto row = read_catalog_row(db, version);
  if (!row) return {};
  try {
    published_catalog current{codec::decode_catalog(row->terms), row->stamp};
    if (!current.terms.tables.empty()) current.terms.secret = draw_keys{db, draw_key}.current();
    return current;
  } catch (const codec::decode_error& cause) {
    throw codec::decode_error{
        fmt::format("catalog version {} can't be decoded: {}. `bursar catalog publish` replaces it",
                    row->version, cause.what())};
  }
}

catalog_standing standing_at(store& db, timestamp time) {
  auto last = db.read(query::publications{.max_rows = 2, .in_effect_by = economy::never});
  catalog_standing found{time};
  auto next = last.begin();
  if (next != last.end() && next->release.at > time) found.scheduled = std::move(*next++);
  if (next != last.end()) found.current = std::move(*next);
  return found;
}

}  // namespace

catalog_standing read_standing(store& db, const calendar_clock& now) {
  const auto time = db.read(query::survey{}).time;
  return standing_at(db, time ? *time : now());
}

catalog_cache::state catalog_cache::cached() const {
  const std::scoped_lock lock{mutex_};
  return state_;
}

catalog_cache::entry catalog_cache::latest() const {
  const std::scoped_lock lock{mutex_};
  return state_.current;
}

catalog_cache::entry catalog_cache::find(const survey& found) const {
  auto known = cached();
  if (known.newest != found.catalog) return nullptr;
  const bool has_switched = known.current->stamp == known.newest;
  // A survey that is a moment older than another doesn't take the engine back.
  if (!known.switches_at || (has_switched && found.time)) return std::move(known.current);
  const bool is_due = (found.time ? *found.time : clock_()) >= *known.switches_at;
  return is_due == has_switched ? std::move(known.current) : nullptr;
}

catalog_cache::entry catalog_cache::follow(store& db, const survey& found) {
  if (auto known = find(found)) return known;
  const std::scoped_lock one_reader{reading_};
  if (auto known = find(found)) return known;
  const auto standing = standing_at(db, found.time ? *found.time : clock_());
  state next{latest()};
  if (!standing.current || standing.current->stamp != next.current->stamp)
    next.current =
        std::make_shared<const published_catalog>(read_published(db, standing.version(), draw_key_));
  if (const auto& newest = standing.scheduled ? standing.scheduled : standing.current)
    std::tie(next.newest, next.switches_at) = std::tie(newest->stamp, newest->release.at);
  auto current = next.current;
  // The earlier one is freed after the lock, which every request takes.
  const std::scoped_lock lock{mutex_};
  std::swap(state_, next);
  return current;
}

catalog_cache::entry catalog_cache::refresh(store& db) {
  const unit_of_work work{db, isolation::latest};
  return follow(db);
}

std::optional<catalog_row> read_catalog_row(store& db, std::int64_t version) {
  auto row = version < past_every_version ? db.read(query::catalog{version + 1}) : std::nullopt;
  return row && row->version == version ? std::move(row) : std::nullopt;
}

std::optional<publication_row> read_publication(store& db, std::int64_t version) {
  if (version == past_every_version) return std::nullopt;
  auto rows = db.read(query::publications{1, version + 1});
  return !rows.empty() && rows.front().version == version ? std::optional{std::move(rows.front())}
                                                          : std::nullopt;
}

std::int64_t version_before(store& db, std::int64_t version) {
  const auto rows = db.read(query::publications{1, version, economy::never});
  return rows.empty() ? 0 : rows.front().version;
}

std::optional<economy::catalog> parse_stored_source(store& db, std::int64_t version) {
  try {
    return codec::parse_catalog(db.read(query::catalog_source{version}), "catalog");
  } catch (const codec::decode_error&) {
    return std::nullopt;
  }
}

std::optional<economy::catalog> read_catalog_version(store& db, std::int64_t version) {
  const auto row = read_catalog_row(db, version);
  if (!row) return std::nullopt;
  try {
    return codec::decode_catalog(row->terms);
  } catch (const codec::decode_error&) {
    return parse_stored_source(db, version);
  }
}

economy::fault catalog_fault(store& db, const catalog_row& current) {
  if (current.stamp == catalog_stamp::none) return "has no stamp";
  const auto meant = parse_stored_source(db, current.version);
  if (!meant) return "has a source that can't be read";
  try {
    const auto terms = codec::decode_catalog(current.terms);
    if (terms.version == current.version && economy::says_the_same(terms, *meant)) return std::nullopt;
    return "has other terms than its source";
  } catch (const codec::decode_error& cause) {
    return fmt::format("can't be decoded: {}", cause.what());
  }
}

}  // namespace bursar::persistence
