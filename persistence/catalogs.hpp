// Reads the published catalogs.
//
// At most one version is scheduled, and nothing is published after it until it has taken effect or is
// cancelled. Its time goes by the database's clock, so all engines change over together. A database that
// takes any clock goes by each engine's own.
#pragma once

#include <mutex>

#include "persistence/store/store.hpp"

namespace bursar::persistence {

using calendar_clock = std::function<timestamp()>;

struct published_catalog {
  economy::catalog terms;
  catalog_stamp stamp{};
};

/// Which versions count at some moment.
struct catalog_standing {
  timestamp time{};
  std::optional<publication_row> current{};
  std::optional<publication_row> scheduled{};

  [[nodiscard]] std::int64_t version() const { return current ? current->version : 0; }
};

/// Inside a unit of work.
catalog_standing read_standing(store&, const calendar_clock& = system_time);

/// The catalog that an engine last saw in effect. It is thread-safe.
class catalog_cache {
 public:
  using entry = std::shared_ptr<const published_catalog>;

  explicit catalog_cache(std::string draw_key = {}, calendar_clock clock = system_time)
      : draw_key_(std::move(draw_key)), clock_(std::move(clock)) {}

  [[nodiscard]] entry latest() const;

  /// The one that was in effect for that survey. Null if it isn't the cached one.
  [[nodiscard]] entry find(const survey&) const;

  /// Inside the survey's unit of work: reads the catalog if it isn't the cached one.
  entry follow(store&, const survey&);
  /// The same, with a survey of its own.
  entry follow(store& db) { return follow(db, db.read(query::survey{})); }

  /// The same, in a unit of work of its own.
  entry refresh(store&);

 private:
  struct state {
    entry current = std::make_shared<const published_catalog>();
    /// As a survey gives it.
    catalog_stamp newest{};
    /// If that one was published for a time.
    std::optional<timestamp> switches_at{};
  };

  [[nodiscard]] state cached() const;

  std::string draw_key_;
  calendar_clock clock_;
  mutable std::mutex mutex_;
  state state_;
  /// Held while a catalog is read, since a large one takes much memory. A simulation may run another actor in
  /// the middle of that read.
  std::recursive_mutex reading_;
};

/// Empty if there is no such version.
std::optional<catalog_row> read_catalog_row(store&, std::int64_t version);
std::optional<publication_row> read_publication(store&, std::int64_t version);

/// The last version before this one that wasn't cancelled, or 0.
std::int64_t version_before(store&, std::int64_t version);

/// Empty if the version's source can't be read.
std::optional<economy::catalog> parse_stored_source(store&, std::int64_t version);

/// One version, from its terms or, if those are broken, from its source. Empty if neither can be read.
std::optional<economy::catalog> read_catalog_version(store&, std::int64_t version);

/// What is wrong with a version, if its terms aren't what its source says.
economy::fault catalog_fault(store&, const catalog_row&);

}  // namespace bursar::persistence
