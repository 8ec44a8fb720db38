#pragma once

#include <functional>
#include <memory>

#include "codec/toml_table.hpp"
#include "economy/catalog/catalog.hpp"

namespace bursar::codec {

/// One of the files that a catalog is read from, as values of TOML.
class catalog_part {
 public:
  using member_visitor = std::function<void(const std::string& id, const toml_value&)>;

  explicit catalog_part(std::string name) : name_(std::move(name)) {}
  catalog_part(const catalog_part&) = delete;
  catalog_part& operator=(const catalog_part&) = delete;
  virtual ~catalog_part() = default;

  /// Its sections of ids may lack members. Empty if it has only such sections.
  [[nodiscard]] virtual std::optional<toml_value> root() const = 0;

  /// Visits each id of a section such as `[offers]`, and collects the faults that `visit` throws. A value
  /// lasts only for its visit. `known` has the sections that have been read.
  virtual void for_each(std::string_view section, const economy::catalog& known,
                        const member_visitor& visit) = 0;

  /// No fewer than its ids in that section.
  [[nodiscard]] virtual std::size_t count(std::string_view section) const = 0;

  /// False if it has a fault after which others would only seem to be there.
  [[nodiscard]] bool is_readable() const { return is_readable_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] line_faults& faults() { return faults_; }

 protected:
  void give_up() { is_readable_ = false; }

 private:
  std::string name_;
  line_faults faults_;
  bool is_readable_ = true;
};

using catalog_parts = std::vector<std::unique_ptr<catalog_part>>;

/// Throws `faulty_catalog`.
economy::catalog read_catalog(const catalog_parts&);

}  // namespace bursar::codec
