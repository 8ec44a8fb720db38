#include "codec/line_faults.hpp"

#include <fmt/format.h>

#include "economy/request/limits.hpp"

namespace bursar::codec {

void line_faults::add(std::size_t line, std::string fault) {
  ++count_;
  first_.emplace(line, std::move(fault));
  if (first_.size() > economy::max_faults_named) first_.erase(std::prev(first_.end()));
}

std::vector<std::string> line_faults::listed(std::string_view file) const {
  std::vector<std::string> lines;
  lines.reserve(first_.size() + 1);
  for (const auto& [line, fault] : first_) lines.push_back(fmt::format("{}:{}: {}", file, line, fault));
  if (count_ > first_.size()) lines.push_back(fmt::format("and {} more", count_ - first_.size()));
  return lines;
}

}  // namespace bursar::codec
