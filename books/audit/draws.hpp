#pragma once

#include "books/audit/catalog_parts.hpp"
#include "books/audit/findings.hpp"
#include "persistence/draw_keys.hpp"

namespace bursar::books {

/// Rolls stored draws again. Each account goes through every catalog version, so where those don't all fit in
/// memory, it puts draws off and then takes them version by version.
class draw_check {
 public:
  /// A draw can be put off only if its row is in the database.
  enum class order { by_version, at_once };

  explicit draw_check(std::string draw_key, order taken = order::by_version)
      : draw_key_(std::move(draw_key)), order_(taken) {}

  /// What is wrong with an entry's draws. A lost catalog is named elsewhere, and a lack of the secret or the
  /// key here, once.
  economy::fault check(store&, const economy::entry&, const economy::account_changes& before, findings&);

  /// Whether it has put off so much that no more should be checked until that is done.
  [[nodiscard]] bool is_full() const { return put_off_bytes_ >= max_put_off_bytes; }
  [[nodiscard]] bool has_put_off() const { return !put_off_.empty(); }
  /// Checks about a page of those.
  std::vector<row_fault> check_put_off(store&);

  [[nodiscard]] const std::string& draw_key() const { return draw_key_; }

 private:
  static constexpr std::size_t max_put_off_bytes = std::size_t{40} << 20U;

  /// The encoded marks of the tables that an entry's draws began from, by their names.
  using earlier_counts = std::vector<std::pair<std::string, std::string>>;

  void put_off(const economy::entry&, const economy::account_changes& before);
  economy::fault roll_again(store&, const economy::entry&, const economy::account_changes& before);

  std::string draw_key_;
  order order_;
  /// By the number of their key.
  std::map<std::int64_t, economy::draw_secret> secrets_;
  std::set<std::string> lacks_named_;
  /// A size counts ids and entries.
  catalog_parts<economy::catalog, 100'000> catalogs_;
  /// By version.
  std::map<std::int64_t, std::map<codec::position, earlier_counts>> put_off_;
  std::size_t put_off_bytes_ = 0;
};

}  // namespace bursar::books
