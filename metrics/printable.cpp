#include "metrics/printable.hpp"

#include <boost/locale/utf.hpp>
#include <fmt/format.h>

namespace bursar::metrics {

std::string printable(std::string_view text) {
  namespace utf = boost::locale::utf;
  std::string safe;
  for (const auto* at = text.begin(); at != text.end();) {
    const auto* start = at;
    const auto point = utf::utf_traits<char>::decode(at, text.end());
    if (point > 0xff && steers_display(point)) {
      safe += fmt::format("\\u{:04x}", point);
    } else if (steers_display(point) || point == utf::illegal || point == utf::incomplete) {
      for (; start != at; ++start) safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(*start));
    } else {
      safe.append(start, at);
    }
  }
  return safe;
}

}  // namespace bursar::metrics
