#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <type_traits>

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <bursar/request.hpp>

namespace bursar::persistence::mysql {

/// Like any string, but NULL when empty.
struct nullable {
  std::string_view bytes;
};

/// Bytes for a JSON list, as hex in double quotes.
struct json_hex {
  std::string_view bytes;
};

/// A statement under construction. Only a literal in the source becomes SQL. Any other string becomes a hex
/// literal, which no charset or `sql_mode` can read as anything but data.
class sql_text {
 public:
  sql_text() = default;
  explicit sql_text(const char* sql) : text_(sql) {}

  sql_text& operator<<(const char* sql) { return append(sql); }
  sql_text& operator<<(const sql_text& sql) { return append(sql.text_); }
  sql_text& operator<<(std::string_view bytes) { return append("x'").hex(bytes).append("'"); }
  sql_text& operator<<(json_hex value) { return append("\"").hex(value.bytes).append("\""); }
  sql_text& operator<<(timestamp time) { return *this << time.time_since_epoch().count(); }
  sql_text& operator<<(nullable value) { return value.bytes.empty() ? append("NULL") : *this << value.bytes; }

  sql_text& operator<<(std::integral auto number) {
    const fmt::format_int digits{number};
    return append({digits.data(), digits.size()});
  }

  /// As a BIGINT, which is signed.
  template <class Id>
  requires std::is_enum_v<Id> sql_text& operator<<(Id id) { return *this << static_cast<std::int64_t>(id); }

  /// Appends `(first, ...)`.
  sql_text& row(const auto& first, const auto&... others) {
    *this << "(" << first;
    ((*this << "," << others), ...);
    return *this << ")";
  }

  [[nodiscard]] const std::string& str() const { return text_; }
  [[nodiscard]] std::size_t size() const { return text_.size(); }
  void truncate(std::size_t size) { text_.resize(size); }

 private:
  sql_text& append(std::string_view text) {
    text_.append(text);
    return *this;
  }

  sql_text& hex(std::string_view bytes) {
    return append(absl::BytesToHexString({bytes.data(), bytes.size()}));
  }

  std::string text_;
};

}  // namespace bursar::persistence::mysql
