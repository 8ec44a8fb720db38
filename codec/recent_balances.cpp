#include "codec/recent_balances.hpp"

#include <charconv>

#include <fmt/format.h>

#include "codec/decode_error.hpp"
#include "economy/request/limits.hpp"

namespace bursar::codec {

void set_recent(std::string& list, std::string_view asset, amount units) {
  fmt::memory_buffer name;
  name.push_back('\n');
  name.append(asset);
  name.push_back('\t');
  const fmt::format_int digits{units};
  const auto found = list.find(name.data(), 0, name.size());
  if (found == std::string::npos) list.append(name.data(), name.size());
  const auto start = found == std::string::npos ? list.size() : found + name.size();
  list.replace(start, list.find('\n', start) - start, digits.data(), digits.size());
}

recent_balances decode_recent(std::string_view list) {
  recent_balances balances;
  balances.reserve(static_cast<std::size_t>(std::ranges::count(list, '\n')));
  while (!list.empty()) {
    const auto entry = list.substr(0, list.find('\n', 1));
    list.remove_prefix(entry.size());
    const auto tab = entry.find('\t');
    const bool has_asset = entry.front() == '\n' && tab > 1 && tab <= economy::max_id_bytes + 1;
    amount units = -1;
    if (!has_asset || std::from_chars(entry.begin() + tab + 1, entry.end(), units).ptr != entry.end() ||
        units < 0 || units > max_amount || !balances.emplace(entry.substr(1, tab - 1), units).second) {
      throw decode_error{"the column `recent_balances` isn't a list of balances"};
    }
  }
  return balances;
}

}  // namespace bursar::codec
