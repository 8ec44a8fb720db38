#pragma once

#include <span>
#include <string_view>

namespace bursar::console {

struct page_file {
  std::string_view name;
  std::string_view text;
};

/// Those of `page/`, and Chart.js. The build makes their source.
std::span<const page_file> page_files();

}  // namespace bursar::console
