#pragma once

#include "cli/catalog/columns.hpp"
#include "cli/csv.hpp"
#include "codec/catalog/part.hpp"

namespace bursar::cli {

/// A sheet with a row for each id of one section, or for each entry of some tables.
class catalog_sheet : public codec::catalog_part {
 public:
  /// The text must outlive it.
  catalog_sheet(std::string_view text, std::string file_name, sheet_kind);

  [[nodiscard]] std::optional<codec::toml_value> root() const override { return std::nullopt; }
  void for_each(std::string_view section, const economy::catalog& known, const member_visitor&) override;
  [[nodiscard]] std::size_t count(std::string_view section) const override;

 private:
  void read_header();
  /// A sort may have put rows above the header.
  void check_title();
  /// Spells each heading's id as the catalog does.
  void match_members(const economy::catalog& known);
  void for_each_row(const std::function<void(const csv_row&)>&) const;
  void visit_row(const csv_row&, const economy::calendar&, const member_visitor&);
  /// Empty if it has reported a fault.
  std::optional<std::string> id_in(const csv_row&, std::size_t place, std::string_view heading);

  std::string_view text_;
  sheet_kind kind_;
  csv_header header_;
  std::size_t id_place_ = 0;
  std::size_t table_place_ = 0;
  /// By place. Those of ids and of comments have none.
  std::map<std::size_t, column> columns_;
  /// By table and id.
  std::map<std::pair<std::string, std::string>, std::size_t> first_lines_;
  std::size_t rows_ = 0;
};

}  // namespace bursar::cli
