#pragma once

#include "books/audit/catalog_parts.hpp"
#include "books/audit/findings.hpp"
#include "persistence/draw_keys.hpp"

namespace bursar::books {

/// Rolls stored draws again.
class draw_check {
 public:
  explicit draw_check(std::string draw_key) : draw_key_(std::move(draw_key)) {}

  /// What is wrong with an entry's draws. A lost catalog is named elsewhere, and a lack of the secret or the
  /// key here, once.
  economy::fault check(store&, const economy::entry&, const economy::account_changes& before, findings&);

  [[nodiscard]] const std::string& draw_key() const { return draw_key_; }

 private:
  std::string draw_key_;
  /// By the number of their key.
  std::map<std::int64_t, economy::draw_secret> secrets_;
  std::set<std::string> lacks_named_;
  /// A size counts ids and entries.
  catalog_parts<economy::catalog, 500'000> catalogs_;
};

}  // namespace bursar::books
