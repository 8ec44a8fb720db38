#include "bench/figures.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace bursar::bench {
namespace {

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

}  // namespace

void figures::note(const std::string& name, double value, const std::string& unit,
                   const std::vector<std::string>& against) {
  fmt::print(stderr, "{}: {:.2f} {}\n", name, value, unit);
  round_[name] = value;
  auto found = std::ranges::find(all_, name, &series::name);
  if (found == all_.end()) found = all_.insert(found, {name, unit});
  found->values.push_back(value);
  for (const auto& other : against) {
    if (other != name && value_of(other) != 0) found->ratios[other].push_back(value / value_of(other));
  }
}

double figures::value_of(const std::string& name) const {
  return round_.contains(name) ? round_.at(name) : 0;
}

std::string figures::table() const {
  std::string text;
  for (const auto& [name, unit, values, ratios] : all_) {
    text += fmt::format("{:<28}{:>10.2f} {:<3}", name, median(values), unit);
    for (const auto& [other, each] : ratios) {
      text += fmt::format("  {:.2f} x {} ({:.2f})", median(each), other, fmt::join(each, " "));
    }
    text += '\n';
  }
  return text;
}

std::string figures::json() const {
  std::vector<std::string> members;
  for (const auto& [name, unit, values, ratios] : all_) {
    auto member = fmt::format(R"("{}":{{"value":{:.3f},"unit":"{}","rounds":[{:.3f}])", name, median(values),
                              unit, fmt::join(values, ","));
    for (const auto& [other, each] : ratios) member += fmt::format(R"(,"to_{}":{:.3f})", other, median(each));
    members.push_back(member + "}");
  }
  return fmt::format("{{{}}}\n", fmt::join(members, ",\n "));
}

}  // namespace bursar::bench
