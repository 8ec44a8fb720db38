// Requests from JSON. Results go the other way through `to_json` in <bursar/result.hpp>.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <variant>

#include <bursar/result.hpp>

namespace bursar::codec {

inline constexpr std::size_t max_json_bytes = std::size_t{64} * 1024;

inline std::string_view without_bom(std::string_view text) {
  constexpr std::string_view bom = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(bom) ? bom.size() : 0);
}

/// A field that came beside the JSON, as in a URL or a header. Those of one name make a list.
struct outer_field {
  std::string name;
  std::string value;
};

/// The request, or the `invalid` result for text that isn't one.
std::variant<request, result> parse_request(std::string_view json, std::span<const outer_field> = {});

/// `economy::form_fault`, or that it would be too long as JSON, however it came.
std::optional<std::string> request_fault(const request&);

/// A line for `apply`.
std::string to_json(const request&);

std::string to_json(const amounts&);

/// In quotes.
std::string json_string(const std::string&);

/// JSON allows some characters as they are which a terminal may obey.
std::string escape_controls(std::string json);

/// For input that was turned away before it could be read as a request.
result bad_request(std::string message);

}  // namespace bursar::codec
