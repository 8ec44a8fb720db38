#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <string>
#include <string_view>
#include <type_traits>

#include <fmt/format.h>

#include "codec/totals.hpp"

namespace bursar::persistence::mysql {

/// Bytes for a column of an INSERT. Plain ones go in quotes, which the server reads faster than hex.
struct stored {
  std::string_view bytes;
  bool is_null_when_empty = false;
};

/// Bytes for a JSON list, as hex in double quotes.
struct json_hex {
  std::string_view bytes;
};

/// A statement under construction. Only a literal in the source becomes SQL. Any other string becomes a hex
/// literal or a plain `stored` one, which no charset or `sql_mode` can read as anything but data.
class sql_text {
 public:
  sql_text() = default;
  explicit sql_text(const char* sql) : text_(sql) {}

  sql_text& operator<<(const char* sql) { return append(sql); }
  sql_text& operator<<(const sql_text& sql) { return append(sql.text_); }
  sql_text& operator<<(std::string_view bytes) { return append("x'").hex(bytes).append("'"); }
  sql_text& operator<<(json_hex value) { return append("\"").hex(value.bytes).append("\""); }
  sql_text& operator<<(timestamp time) { return *this << time.time_since_epoch().count(); }
  sql_text& operator<<(stored value) {
    if (value.bytes.empty() && value.is_null_when_empty) return append("NULL");
    return is_plain(value.bytes) ? append("'").append(value.bytes).append("'") : *this << value.bytes;
  }

  sql_text& operator<<(std::integral auto number) {
    const fmt::format_int digits{number};
    return append({digits.data(), digits.size()});
  }

  sql_text& operator<<(economy::wide_amount number) { return append(codec::to_decimal(number)); }

  /// As a BIGINT, which is signed.
  template <class Id>
  requires std::is_enum_v<Id> sql_text& operator<<(Id id) { return *this << static_cast<std::int64_t>(id); }

  /// Appends `(first, ...)`, for an INSERT.
  sql_text& row(const auto& first, const auto&... others) {
    *this << "(" << to_store(first);
    ((*this << "," << to_store(others)), ...);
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
    constexpr std::string_view digits = "0123456789abcdef";
    text_.resize(text_.size() + 2 * bytes.size());
    auto* next = text_.data() + text_.size() - 2 * bytes.size();
    for (const auto byte : bytes) {
      *next++ = digits[static_cast<unsigned char>(byte) >> 4U];
      *next++ = digits[static_cast<unsigned char>(byte) & 15U];
    }
    return *this;
  }

  /// None of these can end a string, escape, or start a comment or a statement.
  static bool is_plain(std::string_view bytes) {
    static constexpr auto allowed = [] {
      std::array<bool, 256> table{};
      for (const char each :
           std::string_view{"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.:,[]\"\n\t"})
        table.at(static_cast<unsigned char>(each)) = true;
      return table;
    }();
    return std::ranges::all_of(bytes, [](char each) { return allowed[static_cast<unsigned char>(each)]; });
  }

  static stored to_store(const std::string& bytes) { return {bytes}; }
  static const auto& to_store(const auto& other) { return other; }

  std::string text_;
};

}  // namespace bursar::persistence::mysql
