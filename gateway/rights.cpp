#include "gateway/rights.hpp"

#include <fmt/format.h>

#include "economy/request/limits.hpp"
#include "economy/request/requests.hpp"

namespace bursar::http {

economy::fault token_rights::forbids(const request& asked) const {
  for (const auto right : {economy::op_name(asked), asked.force ? force_right : economy::op_name(asked)}) {
    if (!ops.contains(right)) return fmt::format("token {} may not use {}", economy::in_quotes(name), right);
  }
  const auto steps = economy::steps_in(asked);
  for (std::size_t number = 0; number < steps.size(); ++number) {
    if (const auto fault = forbids(steps[number])) return economy::in_step(number, *fault);
  }
  return std::nullopt;
}

void token_rights::sign(request& asked) const {
  if (!economy::is_write(asked)) return;
  asked.operator_name = name;
  asked.operator_is_implied = true;
  asked.operator_budget = max;
  for (auto& step : economy::steps_in(asked)) step.operator_name.clear();
}

}  // namespace bursar::http
