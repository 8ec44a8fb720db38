#include "persistence/catalogs.hpp"

#include <fmt/format.h>

#include "codec/catalog_file.hpp"

namespace bursar::persistence {
namespace {

published_catalog read_current(store& db) {
  const auto row = db.read_catalog();
  if (!row) return {};
  try {
    return {codec::decode_catalog(row->terms), row->stamp};
  } catch (const codec::decode_error& cause) {
    throw codec::decode_error{
        fmt::format("catalog version {} can't be decoded: {}", row->version, cause.what())};
  }
}

std::int64_t try_publish(store& db, const economy::catalog& parsed, catalog_row row,
                         std::string_view file_name) {
  const unit_of_work work{db, isolation::latest};
  const auto current = read_current(db).terms;
  if (const auto fault = economy::succession_fault(current, parsed)) {
    throw error{fmt::format("{}: {}", file_name, *fault)};
  }
  const auto next = economy::succeed(current, parsed);
  if (next.version == current.version) return current.version;

  stock_counts stocked;
  for (const auto& [id, offer] : next.offers) {
    if (offer.stock) stocked[id] = 0;
  }
  row.version = next.version;
  row.terms = codec::encode(next);
  db.insert_catalog(row);
  db.add_stock(stocked);
  db.make_durable();
  return next.version;
}

}  // namespace

catalog_cache::entry catalog_cache::latest() const {
  const std::scoped_lock lock{mutex_};
  return latest_;
}

catalog_cache::entry catalog_cache::follow(store& db, catalog_stamp stamp) {
  if (auto cached = latest(); cached->stamp == stamp) return cached;
  auto current = std::make_shared<const published_catalog>(read_current(db));
  const std::scoped_lock lock{mutex_};
  return latest_ = std::move(current);
}

catalog_cache::entry catalog_cache::refresh(store& db) {
  const unit_of_work work{db, isolation::latest};
  return follow(db, db.read_survey({}).catalog);
}

std::int64_t publish_catalog(store& db, std::string_view toml, std::string_view file_name,
                             const randomness& random) {
  constexpr int max_attempts = 10;
  const auto parsed = codec::parse_catalog(toml, file_name);
  for (int attempt = 1;; ++attempt) {
    try {
      return try_publish(db, parsed, {0, random_id<catalog_stamp>(random), {}, std::string{toml}}, file_name);
    } catch (const store_error& cause) {
      // Publishing twice makes one version, so even a commit in doubt is safe to repeat.
      if (cause.kind() == failure::other || attempt == max_attempts) throw;
    }
  }
}

}  // namespace bursar::persistence
