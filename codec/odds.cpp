#include "codec/odds.hpp"

#include "codec/json_output.hpp"
#include "codec/writer.hpp"
#include "economy/draws/chances.hpp"

namespace bursar::codec {

void describe(auto& v, const entry_odds& x) {
  v.required("base", x.base);
  v.required("long_run", x.long_run);
}

disclosure disclose(const economy::catalog& terms) {
  disclosure tables;
  for (const auto& [id, table] : terms.tables) {
    for (const auto& [name, base] : economy::base_chances(table)) tables[id][name].base = base;
    if (economy::long_run_fault(table)) continue;
    for (const auto& [name, chance] : economy::long_run_chances(table)) tables[id][name].long_run = chance;
  }
  return tables;
}

std::string percent(double chance) {
  return fmt::format("{:.6g}%", 100 * chance);
}

std::string to_json(const disclosure& tables) {
  return write<json_output>(tables);
}

}  // namespace bursar::codec
