#include "codec/unsaved.hpp"

#include <charconv>

#include <fmt/format.h>

#include "codec/decode_error.hpp"
#include "economy/request/limits.hpp"

namespace bursar::codec {

std::string encode_unsaved(const unsaved_balances& balances) {
  fmt::memory_buffer bytes;
  for (const auto& [asset, units] : balances) {
    bytes.push_back('\n');
    bytes.append(asset);
    bytes.push_back('\t');
    const fmt::format_int digits{units};
    bytes.append(digits.data(), digits.data() + digits.size());
  }
  return fmt::to_string(bytes);
}

unsaved_balances decode_unsaved(std::string_view bytes) {
  unsaved_balances balances;
  while (!bytes.empty()) {
    const auto entry = bytes.substr(0, bytes.find('\n', 1));
    bytes.remove_prefix(entry.size());
    const auto tab = entry.find('\t');
    const bool has_asset = entry.front() == '\n' && tab > 1 && tab <= economy::max_id_bytes + 1;
    amount units = -1;
    if (!has_asset || std::from_chars(entry.begin() + tab + 1, entry.end(), units).ptr != entry.end() ||
        units < 0 || units > max_amount || !balances.emplace(entry.substr(1, tab - 1), units).second) {
      throw decode_error{"the column `unsaved` isn't a list of balances"};
    }
  }
  return balances;
}

}  // namespace bursar::codec
