// A catalog file, parsed a piece at a time. As one document, toml++ would take seventy times the file's size
// in memory, and time that grows with the square of its dotted keys.
//
// All the statements about one id of a section go into one piece, so the parser still finds each clash.
#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "codec/toml_table.hpp"

namespace bursar::codec {

/// The text must outlive it. Each call throws `decode_error`.
class catalog_document {
 public:
  using member_visitor = std::function<void(const std::string& id, const toml_value&)>;

  /// In one piece, and so for one id.
  static constexpr std::size_t max_values = 1'000'000;

  /// A piece ends with the id that takes it to `piece_bytes`.
  catalog_document(std::string_view text, std::string_view file_name, std::size_t piece_bytes);
  catalog_document(const catalog_document&) = delete;
  catalog_document& operator=(const catalog_document&) = delete;
  ~catalog_document() = default;

  /// Its sections of ids may lack members.
  [[nodiscard]] toml_value root() const { return root_->value(); }

  /// Of a section such as `[offers]`, nearly in the order of their ids. A value lasts only for its visit.
  void for_each(std::string_view section, const member_visitor&) const;
  [[nodiscard]] std::size_t count(std::string_view section) const;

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
    line_map lines;
    toml::table table;
    [[nodiscard]] toml_value value() const { return {table, "", &lines}; }
  };

  using stretch_range = std::pair<std::deque<stretch>::const_iterator, std::deque<stretch>::const_iterator>;

  [[nodiscard]] stretch_range stretches_of(std::string_view section) const;
  void split(std::string_view text);
  /// Adds the parts of the key that `text` starts with, up to two in all.
  void add_key(std::string_view text, std::vector<std::string_view>& path);
  [[nodiscard]] std::unique_ptr<piece> parse(std::vector<stretch>, bool is_root) const;

  std::string_view file_name_;
  std::size_t piece_bytes_;
  /// By section and id, without those of the root.
  std::deque<stretch> stretches_;
  /// The ids that are written with escapes.
  std::deque<std::string> unescaped_;
  std::unique_ptr<piece> root_;
};

}  // namespace bursar::codec
