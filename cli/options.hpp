// The options that several commands share.
#pragma once

#include <optional>
#include <string>

namespace bursar::cli {

struct database_options {
  std::optional<std::string> url{};
  std::optional<std::string> config{};
};

struct engine_options {
  std::optional<std::string> metrics{};
  std::optional<std::string> now{};
  std::optional<double> deadline_seconds{};
};

}  // namespace bursar::cli
