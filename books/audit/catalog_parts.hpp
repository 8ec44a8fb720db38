#pragma once

#include "books/store.hpp"
#include "persistence/catalogs.hpp"

namespace bursar::books {

/// Keeps the part of each catalog version that one check needs. It starts afresh once the versions and the
/// sizes of their parts add up to more than `Bound`.
template <class Part, std::size_t Bound>
class catalog_parts {
 public:
  /// Null if that version is lost. `cut` takes the whole catalog, and returns the part and its size. The
  /// pointer lasts until the next call.
  const Part* find(store& db, std::int64_t version, const auto& cut) {
    auto kept = parts_.find(version);
    if (kept == parts_.end()) {
      auto whole = read_catalog_version(db, version);
      if (++size_ > Bound) {
        parts_.clear();
        size_ = 0;
      }
      kept = parts_.try_emplace(version).first;
      if (whole) {
        auto [part, size] = cut(std::move(*whole));
        kept->second = std::move(part);
        size_ += size;
      }
    }
    return kept->second ? &*kept->second : nullptr;
  }

 private:
  std::map<std::int64_t, std::optional<Part>> parts_;
  std::size_t size_ = 0;
};

}  // namespace bursar::books
