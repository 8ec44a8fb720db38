#pragma once

#include "books/store.hpp"
#include "persistence/catalogs.hpp"

namespace bursar::books {

/// Keeps the part of each catalog version that one check needs, until their sizes add up to `Bound`. Versions
/// whose parts are equal share one. Of any further versions it keeps only the last.
template <class Part, std::size_t Bound>
class catalog_parts {
 public:
  /// Whether `find` reads this version at most once.
  [[nodiscard]] bool can_keep(std::int64_t version) const {
    return size_ < Bound || by_version_.contains(version);
  }

  /// Null if that version is lost. `cut` takes the whole catalog, and returns the part and its size. The
  /// pointer lasts until the next call.
  const Part* find(store& db, std::int64_t version, const auto& cut) {
    if (const auto* kept = economy::find(by_version_, version)) return *kept;
    if (spare_ && spare_->first == version) return &spare_->second;
    spare_.reset();
    auto whole = read_catalog_version(db, version);
    if (!whole) return by_version_[version] = nullptr;
    auto [part, size] = cut(std::move(*whole));
    for (auto [alike, end] = by_size_.equal_range(size); alike != end; ++alike) {
      if (alike->second == part) return by_version_[version] = &alike->second;
    }
    if (size_ >= Bound) return &spare_.emplace(version, std::move(part)).second;
    size_ += size + 1;
    return by_version_[version] = &by_size_.emplace(size, std::move(part))->second;
  }

 private:
  std::multimap<std::size_t, Part> by_size_;
  std::map<std::int64_t, const Part*> by_version_;
  std::size_t size_ = 0;
  std::optional<std::pair<std::int64_t, Part>> spare_;
};

}  // namespace bursar::books
