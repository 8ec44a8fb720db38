// Reads TOML strictly, with errors that name the file, the line and the field.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <toml++/toml.h>

#include "codec/decode_error.hpp"
#include "codec/line_faults.hpp"

namespace bursar::codec {

/// Where values come from.
struct toml_origin {
  std::string file;
  /// For text that was put together from stretches of the file: where each begins, in the text and in the
  /// file. Values that weren't parsed are at line 0.
  std::map<std::size_t, std::size_t> lines{};
  /// If it is null, reading stops at the first fault.
  line_faults* faults = nullptr;
  /// The last table with a field that couldn't be read. That may be the one which it seems to lack.
  mutable std::optional<std::string> garbled{};
};

class toml_fault : public decode_error {
 public:
  toml_fault(std::string_view file, std::size_t at_line, std::string said);

  std::size_t line;
  /// Without the file and the line. It is empty if another fault says it all.
  std::string fault;
};

/// Where a value was, for a fault that shows only later.
struct toml_place {
  line_faults* faults = nullptr;
  std::size_t line = 0;

  void report(std::string_view path, std::string_view fault) const;
};

/// A value and where it is. It refers into a parsed document. Each accessor throws `toml_fault`.
class toml_value {
 public:
  toml_value(const toml::node& node, std::string path, const toml_origin& origin)
      : node_(&node), path_(std::move(path)), origin_(&origin) {}

  [[noreturn]] void reject(std::string_view fault) const;

  /// Calls `read`, and returns whether it met no fault. If the origin collects faults, it doesn't throw one.
  bool attempt(const auto& read) const {
    const auto before = faults_so_far();
    try {
      read();
    } catch (const toml_fault& found) {
      collect(found);
      return false;
    }
    return faults_so_far() == before;
  }
  /// Each attempts `read` on one field.
  void with(std::string_view field, const auto& read) const {
    if (const auto value = optional(field)) attempt([&] { read(*value); });
  }
  void with_required(std::string_view field, const auto& read) const {
    attempt([&] { read(required(field)); });
  }
  /// Attempts `read` on each member.
  void with_each(const auto& read) const {
    for (const auto& member : members()) attempt([&] { read(member.first, member.second); });
  }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] toml_place place() const;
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

  [[nodiscard]] std::size_t faults_so_far() const;
  void collect(const toml_fault&) const;

  const toml::node* node_;
  std::string path_;
  const toml_origin* origin_;
};

/// Throws `toml_fault`.
toml::table parse_toml(std::string_view text, const toml_origin&);

/// The length of the string or the comment that `text` starts with.
std::size_t length_of_literal(std::string_view text);

}  // namespace bursar::codec
