#include "codec/odds.hpp"

#include "codec/json_output.hpp"
#include "codec/writer.hpp"

namespace bursar::codec {

void describe(auto& v, const entry_odds& x) {
  v.required("base", x.base);
  v.required("long_run", x.long_run);
}

std::string to_json(const disclosure& tables) {
  return write<json_output>(tables);
}

}  // namespace bursar::codec
