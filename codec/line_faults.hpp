#pragma once

#include <map>
#include <string>
#include <vector>

namespace bursar::codec {

/// What is wrong with a file. It keeps the first few lines' faults, and counts the rest.
class line_faults {
 public:
  void add(std::size_t line, std::string fault);
  [[nodiscard]] std::size_t count() const { return count_; }
  /// Each as "FILE:LINE: fault", in order.
  [[nodiscard]] std::vector<std::string> listed(std::string_view file) const;

 private:
  std::multimap<std::size_t, std::string> first_;
  std::size_t count_ = 0;
};

}  // namespace bursar::codec
