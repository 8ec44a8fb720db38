#pragma once

#include <toml++/toml.h>

#include "codec/catalog_diff.hpp"

namespace bursar::codec {

/// With room for the rounding of a chance.
inline constexpr double drastic_ratio = 10 - 1e-9;

/// Three digits, or all those before the point. What is short of a drastic ratio never reads as that.
std::string rounded(double number);

/// How a field that holds amounts is told.
struct amounts_field {
  std::string_view name;
  /// Before all its amounts, and before one that changes.
  std::string_view verb;
  std::string_view lead;
  /// For a ratio above 1, and below.
  std::string_view more;
  std::string_view less;
};

/// Puts into words the changes to one id, or to one of its entries or rules.
class change_teller {
 public:
  change_teller(std::vector<catalog_change>& into, std::string_view section, std::string id)
      : into_(into), section_(section), id_(std::move(id)), subject_(id_) {}

  [[nodiscard]] const std::string& id() const { return id_; }

  /// For what is at `path`, and is called so in words.
  [[nodiscard]] change_teller within(const std::string& path, std::string_view words) const;
  catalog_change& tell(std::string_view what, std::string_view words, std::string_view field = "") const;
  void tell_added(const toml::table& terms, std::string_view more = "") const;
  void tell_removed(const toml::table& terms, bool had_counts = false) const;
  void tell_fields(const toml::table& before, const toml::table& after, const std::string& path = "") const;
  void tell_chance(double before, double after, std::string_view kind) const;

 private:
  static void add_ratio(catalog_change& told, double ratio, std::string_view more, std::string_view less);
  catalog_change& tell_changed(std::string_view words, std::string_view field, const toml::node* before,
                               const toml::node* after) const;
  void tell_value(const std::string& field, const toml::node* before, const toml::node* after) const;
  void tell_amounts(const amounts_field& field, const toml::table& before, const toml::table& after) const;

  std::vector<catalog_change>& into_;
  std::string_view section_;
  std::string id_;
  std::string subject_;
  std::string path_;
};

}  // namespace bursar::codec
