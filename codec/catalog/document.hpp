// A catalog file, parsed a piece at a time. As one document, toml++ would take seventy times the file's size
// in memory, and time that grows with the square of its dotted keys.
//
// All the statements about one id of a section go into one piece, so the parser still finds each clash.
#pragma once

#include <deque>

#include "codec/catalog/part.hpp"
#include "codec/catalog_file.hpp"

namespace bursar::codec {

/// The text must outlive it.
class catalog_document : public catalog_part {
 public:
  /// In one piece, and so for one id.
  static constexpr std::size_t max_values = 1'000'000;

  /// A piece ends with the id that takes it to `piece_bytes`.
  catalog_document(std::string_view text, std::string file_name,
                   std::size_t piece_bytes = catalog_piece_bytes);

  [[nodiscard]] std::optional<toml_value> root() const override { return root_->value(); }
  void for_each(std::string_view section, const economy::catalog& known, const member_visitor&) override;
  [[nodiscard]] std::size_t count(std::string_view section) const override;

 private:
  /// Statements that follow each other, and are about one id or none.
  struct stretch {
    std::string_view section;
    std::string_view id;
    std::string_view text;
    /// The header that it comes under, if it doesn't start with one.
    std::string_view header;
    std::size_t line = 0;
    std::size_t values = 0;
  };

  struct piece {
    toml_origin origin;
    toml::table table;
    [[nodiscard]] toml_value value() const { return {table, "", origin}; }
  };

  using stretch_range = std::pair<std::deque<stretch>::const_iterator, std::deque<stretch>::const_iterator>;

  [[nodiscard]] stretch_range stretches_of(std::string_view section) const;
  void parse_root();
  void split(std::string_view text);
  /// Adds the parts of the key that `text` starts with, up to two in all.
  void add_key(std::string_view text, std::vector<std::string_view>& path);
  [[nodiscard]] std::unique_ptr<piece> parse(std::vector<stretch>, bool is_root);
  /// Replaces the faults so far with this one, and that of each other statement that isn't TOML by itself.
  void list_syntax_faults(const toml_fault& first);

  std::string_view text_;
  std::size_t piece_bytes_;
  /// By section and id, without those of the root.
  std::deque<stretch> stretches_;
  /// The ids that are written with escapes.
  std::deque<std::string> unescaped_;
  std::unique_ptr<piece> root_;
};

}  // namespace bursar::codec
