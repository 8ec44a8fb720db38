#include "codec/recent_balances.hpp"

#include <charconv>
#include <span>

#include <fmt/compile.h>

#include "codec/decode_error.hpp"
#include "economy/request/limits.hpp"

namespace bursar::codec {
namespace {

void set_listed(std::string& list, std::string_view asset, std::string_view value) {
  fmt::memory_buffer name;
  name.push_back('\n');
  name.append(asset);
  name.push_back('\t');
  const auto found = list.find(name.data(), 0, name.size());
  if (found == std::string::npos) list.append(name.data(), name.size());
  const auto start = found == std::string::npos ? list.size() : found + name.size();
  list.replace(start, list.find('\n', start) - start, value);
}

/// False unless the text is that many numbers with commas between, the first of them from 0 to `max_amount`.
bool read_numbers(std::string_view text, std::span<std::int64_t> numbers) {
  const auto* next = text.begin();
  for (auto& each : numbers) {
    if (&each != numbers.data() && (next == text.end() || *next++ != ',')) return false;
    const auto [end, failure] = std::from_chars(next, text.end(), each);
    if (failure != std::errc{}) return false;
    next = end;
  }
  return next == text.end() && numbers.front() >= 0 && numbers.front() <= max_amount;
}

template <class Map, std::size_t Numbers>
Map decode_listed(std::string_view list, const char* fault, const auto& to_value) {
  Map values;
  values.reserve(static_cast<std::size_t>(std::ranges::count(list, '\n')));
  while (!list.empty()) {
    const auto member = list.substr(0, list.find('\n', 1));
    list.remove_prefix(member.size());
    const auto tab = member.find('\t');
    const bool has_asset = member.front() == '\n' && tab > 1 && tab <= economy::max_id_bytes + 1;
    std::array<std::int64_t, Numbers> numbers{};
    if (!has_asset || !read_numbers(member.substr(tab + 1), numbers) ||
        !values.emplace(member.substr(1, tab - 1), std::apply(to_value, numbers)).second)
      throw decode_error{fault};
  }
  return values;
}

}  // namespace

void set_recent(std::string& list, std::string_view asset, amount units) {
  const fmt::format_int digits{units};
  set_listed(list, asset, {digits.data(), digits.size()});
}

void set_recent(std::string& list, std::string_view asset, const economy::marks::made& count) {
  fmt::memory_buffer text;
  fmt::format_to(fmt::appender(text), FMT_COMPILE("{},{},{}"), count.units,
                 count.since.time_since_epoch().count(), count.sequence);
  set_listed(list, asset, {text.data(), text.size()});
}

recent_balances decode_recent(std::string_view list) {
  return decode_listed<recent_balances, 1>(list, "the column `recent_balances` isn't a list of balances",
                                           [](amount units) { return units; });
}

recent_made decode_recent_made(std::string_view list) {
  const auto to_mark = [](amount units, std::int64_t since, economy::sequence_number sequence) {
    return economy::marks::made{units, timestamp{std::chrono::milliseconds{since}}, sequence};
  };
  return decode_listed<recent_made, 3>(list, "the column `recent_made` isn't a list of counts", to_mark);
}

}  // namespace bursar::codec
