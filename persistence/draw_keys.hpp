// Rolls depend on the database's secret, and on a key that only the engines have. Keys are numbered from 1.
// The database keeps a fingerprint of each, so that every engine rolls alike. Of one that has been replaced,
// it also keeps what proves that key's rolls, which can no longer foretell any.
#pragma once

#include <bursar/settings.hpp>

#include "persistence/store/store.hpp"

namespace bursar::persistence {

inline constexpr const char* draw_key_variable = "BURSAR_DRAW_KEY";

/// From the setting, or else from that variable. Empty for none. Throws `settings_error` if it is too short.
std::string draw_key_of(const settings&);

/// What a process with one key knows of all the rolls.
class draw_keys {
 public:
  /// Inside a unit of work.
  draw_keys(store&, std::string own_key);

  /// For the next rolls.
  [[nodiscard]] economy::draw_secret current() const;

  /// For the rolls of a key with this number. It has neither bytes nor a `lack` if that key was given up as
  /// lost.
  [[nodiscard]] economy::draw_secret of(std::int64_t number) const;

  /// The current key's, or 0 if the database has had none.
  [[nodiscard]] std::int64_t last_number() const;
  [[nodiscard]] bool is_current(const std::string& key) const;

 private:
  std::string own_key_;
  std::string secret_;
  property_map properties_;
};

/// Makes it the database's key, unless it is empty, the database has one, or the server takes no writes.
/// Throws `error`.
void adopt_draw_key(store&, const std::string& key);

/// Makes `next` the key, with a new version of the catalog, so that no engine rolls with the earlier one
/// again. Without that `earlier` key, its rolls can't be checked any more. Throws `error`.
void replace_draw_key(store&, const std::string& next, const std::optional<std::string>& earlier);

}  // namespace bursar::persistence
