#include "persistence/catalogs.hpp"

#include <fmt/format.h>

#include "codec/catalog_file.hpp"
#include "persistence/database.hpp"
#include "persistence/draw_keys.hpp"

namespace bursar::persistence {
namespace {

published_catalog read_current(store& db, const std::string& draw_key) {
  const auto row = db.read(query::catalog{});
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

struct predecessor {
  economy::catalog terms;
  bool is_broken = false;
};

std::optional<economy::catalog> parse_source(std::string_view source) {
  try {
    return codec::parse_catalog(source, "catalog");
  } catch (const codec::decode_error&) {
    return std::nullopt;
  }
}

/// What a new catalog must be a successor of. A broken version is made again from its source, if that is
/// whole.
predecessor read_predecessor(store& db, const economy::publication_clock& now) {
  economy::catalog terms;
  std::vector<std::int64_t> broken;
  for (auto row = db.read(query::catalog{}); row; row = db.read(query::catalog{row->version})) {
    try {
      if (row->stamp == catalog_stamp::none) throw codec::decode_error{"it has no stamp"};
      terms = codec::decode_catalog(row->terms);
      break;
    } catch (const codec::decode_error&) {
      broken.insert(broken.begin(), row->version);
    }
  }
  for (const auto version : broken) {
    if (auto meant = parse_source(db.read(query::catalog_source{version})))
      terms = economy::succeed(terms, std::move(*meant), now);
    terms.version = version;
  }
  return {std::move(terms), !broken.empty()};
}

/// Finds damage that still decodes. A large source takes seconds to parse, so this is only for a publication
/// that would otherwise change nothing.
void check_against_source(store& db, predecessor& current, const catalog_file& file,
                          const economy::publication_clock& now) {
  const auto version = current.terms.version;
  const auto source = db.read(query::catalog_source{version});
  auto meant = source == file.source ? std::optional{file.terms} : parse_source(source);
  if (meant) current.terms = economy::succeed(current.terms, std::move(*meant), now);
  current.is_broken = !meant || current.terms.version != version;
  current.terms.version = version;
}

struct publication {
  std::int64_t version = 0;
  /// Empty if the current version says the same.
  change_set changes{};
};

/// It may take seconds, and so comes before the transaction that writes. A rival then takes its version
/// first.
publication prepare(store& db, const catalog_file& file, const economy::publication_clock& now,
                    catalog_stamp stamp) {
  const unit_of_work work{db, isolation::patient_snapshot};
  auto current = read_predecessor(db, now);
  const auto version = current.terms.version;
  if (!current.is_broken && (economy::succession_fault(current.terms, file.terms, now) ||
                             economy::says_the_same(current.terms, file.terms))) {
    check_against_source(db, current, file, now);
  }
  if (const auto fault = economy::succession_fault(current.terms, file.terms, now)) {
    throw error{fmt::format("{}: {}", file.name, *fault)};
  }
  auto next = economy::succeed(current.terms, file.terms, now);
  const bool needs_secret = !next.tables.empty() && db.read(query::secret{}).empty();
  if (next.version == version && !current.is_broken && !needs_secret) return {version};

  publication made{next.version = version + 1};
  auto& writes = made.changes.others;
  writes.emplace_back(
      change::insert_catalog{{next.version, stamp, codec::encode(next)}, std::string{file.source}, now()});
  change::add_stock stocked;
  for (const auto& [id, offer] : next.offers) {
    if (offer.stock) stocked.sales[id] = 0;
  }
  writes.emplace_back(std::move(stocked));
  if (needs_secret) writes.emplace_back(change::insert_secret{new_secret()});
  return made;
}

std::int64_t try_publish(store& db, const catalog_file& file, const economy::publication_clock& now,
                         catalog_stamp stamp) {
  const auto made = prepare(db, file, now, stamp);
  if (made.changes.others.empty()) return made.version;
  const unit_of_work work{db, isolation::latest};
  require_right_clock(db, now());
  db.write(made.changes);
  db.make_durable();
  return made.version;
}

}  // namespace

catalog_cache::entry catalog_cache::latest() const {
  const std::scoped_lock lock{mutex_};
  return latest_;
}

catalog_cache::entry catalog_cache::follow(store& db, catalog_stamp stamp) {
  if (auto cached = latest(); cached->stamp == stamp) return cached;
  const std::scoped_lock one_reader{reading_};
  if (auto cached = latest(); cached->stamp == stamp) return cached;
  auto current = std::make_shared<const published_catalog>(read_current(db, draw_key_));
  // The earlier one is freed after the lock, which every request takes.
  auto earlier = current;
  const std::scoped_lock lock{mutex_};
  latest_.swap(earlier);
  return current;
}

catalog_cache::entry catalog_cache::refresh(store& db) {
  const unit_of_work work{db, isolation::latest};
  return follow(db, db.read(query::survey{}).catalog);
}

std::optional<economy::catalog> read_catalog_version(store& db, std::int64_t version) {
  const auto row = version < past_every_version ? db.read(query::catalog{version + 1}) : std::nullopt;
  if (!row || row->version != version) return std::nullopt;
  try {
    return codec::decode_catalog(row->terms);
  } catch (const codec::decode_error&) {
    return parse_source(db.read(query::catalog_source{version}));
  }
}

economy::fault catalog_fault(store& db, const catalog_row& current) {
  if (current.stamp == catalog_stamp::none) return "has no stamp";
  const auto meant = parse_source(db.read(query::catalog_source{current.version}));
  if (!meant) return "has a source that can't be read";
  try {
    const auto terms = codec::decode_catalog(current.terms);
    if (terms.version == current.version && economy::says_the_same(terms, *meant)) return std::nullopt;
    return "has other terms than its source";
  } catch (const codec::decode_error& cause) {
    return fmt::format("can't be decoded: {}", cause.what());
  }
}

std::int64_t publish_catalog(store& db, const catalog_file& file, const economy::publication_clock& now,
                             const randomness& random) {
  constexpr int max_attempts = 10;
  for (int attempt = 1;; ++attempt) {
    try {
      return try_publish(db, file, now, random_id<catalog_stamp>(random));
    } catch (const store_error& cause) {
      // Publishing twice makes one version, so even a commit in doubt is safe to repeat.
      if (cause.kind() == failure::other || attempt == max_attempts) throw;
    }
  }
}

void publish_again(store& db) {
  auto terms = read_current(db, {}).terms;
  if (terms.version == 0) return;
  const auto source = db.read(query::catalog_source{terms.version++});
  db.apply(change::insert_catalog{
      {terms.version, random_id<catalog_stamp>(system_random), codec::encode(terms)}, source});
}

}  // namespace bursar::persistence
