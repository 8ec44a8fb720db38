// Reads TOML strictly, with errors that name the file, the line and the field.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <toml++/toml.h>

#include "codec/decode_error.hpp"

namespace bursar::codec {

/// For text that was put together from stretches of a file: where each begins, in the text and in the file.
using line_map = std::map<std::size_t, std::size_t>;

/// A value and where it is. It refers into a parsed document. Each accessor throws `decode_error`.
class toml_value {
 public:
  toml_value(const toml::node& node, std::string path, const line_map* lines = nullptr)
      : node_(&node), path_(std::move(path)), lines_(lines) {}

  [[noreturn]] void reject(std::string_view fault) const;

  [[nodiscard]] const toml::node& node() const { return *node_; }
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::int64_t integer(std::int64_t min, std::int64_t max) const;
  [[nodiscard]] std::vector<toml_value> elements() const;
  [[nodiscard]] std::vector<std::pair<std::string, toml_value>> members() const;

  /// Rejects a table that has any other field.
  void allow_only(std::initializer_list<std::string_view> fields) const;
  [[nodiscard]] std::optional<toml_value> optional(std::string_view field) const;
  [[nodiscard]] toml_value required(std::string_view field) const;

 private:
  [[nodiscard]] const toml::table& table() const;
  [[nodiscard]] toml_value child(std::string_view name, const toml::node&) const;

  const toml::node* node_;
  std::string path_;
  const line_map* lines_;
};

/// Throws `decode_error`.
toml::table parse_toml(std::string_view text, std::string_view file_name, const line_map* = nullptr);

/// The length of the string or the comment that `text` starts with.
std::size_t length_of_literal(std::string_view text);

}  // namespace bursar::codec
