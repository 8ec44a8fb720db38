#include "codec/number.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <string>

#include <bursar/request.hpp>

namespace bursar::codec {
namespace {

bool skip(std::string_view& text, std::string_view any_of) {
  const bool found = !text.empty() && any_of.find(text.front()) != std::string_view::npos;
  if (found) text.remove_prefix(1);
  return found;
}

std::string_view take_digits(std::string_view& text) {
  const auto digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

}  // namespace

decimal parse_decimal(std::string_view text) {
  using enum decimal::form;
  const bool negative = skip(text, "-");
  std::string digits{take_digits(text)};
  if (digits.empty() || (digits.size() > 1 && digits.front() == '0')) return {};
  const bool plain = text.empty();

  std::int64_t exponent = 0;
  if (skip(text, ".")) {
    const auto decimals = take_digits(text);
    if (decimals.empty()) return {};
    digits += decimals;
    exponent -= std::ssize(decimals);
  }
  if (skip(text, "eE")) {
    const bool down = text.starts_with('-');
    skip(text, "+-");
    const auto written = take_digits(text);
    if (written.empty()) return {};
    auto power = std::numeric_limits<std::int32_t>::max();
    std::from_chars(written.begin(), written.end(), power);
    exponent += down ? -power : power;
  }
  if (!text.empty()) return {};

  digits.erase(0, digits.find_first_not_of('0'));
  if (digits.empty()) return {whole};
  for (; exponent < 0 && digits.back() == '0'; ++exponent) digits.pop_back();
  if (exponent < 0) return {fraction};
  digits.append(static_cast<std::size_t>(std::min<std::int64_t>(exponent, 20)), '0');
  std::int64_t size = 0;
  const auto failure = std::from_chars(digits.data(), digits.data() + digits.size(), size).ec;
  if (failure != std::errc{} || (!plain && size > max_amount)) return {too_large};
  return {whole, negative ? -size : size, exponent > 0};
}

}  // namespace bursar::codec
