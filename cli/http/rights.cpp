#include "cli/http/rights.hpp"

#include <fmt/format.h>

#include "economy/request/limits.hpp"
#include "economy/request/requests.hpp"

namespace bursar::cli::http {
namespace {

/// A removal makes no room for more. The form is yet to be checked, so the amounts may be anything.
void count_additions(const request& asked, amounts& added) {
  const auto add = [&](const std::string& asset, amount units) {
    if (units > 0) added[asset] = std::min(added[asset] + std::min(units, max_amount + 1), max_amount + 1);
  };
  if (!economy::is_any_of<grant, adjust>(asked)) return;
  for (const auto* named : economy::named_amounts(asked)) {
    for (const auto& [asset, units] : *named) add(asset, units);
  }
  if (const auto* granted = std::get_if<grant>(&asked.op)) {
    for (const auto& each : granted->new_items) add(each.asset, 1);
  }
}

economy::fault lacking_right(const token_rights& token, const request& asked, amounts& added) {
  for (const auto right : {economy::op_name(asked), asked.force ? force_right : economy::op_name(asked)}) {
    if (!token.ops.contains(right))
      return fmt::format("token {} may not use {}", economy::quoted(token.name), right);
  }
  count_additions(asked, added);
  const auto steps = economy::steps_in(asked);
  for (std::size_t number = 0; number < steps.size(); ++number) {
    if (const auto fault = lacking_right(token, steps[number], added))
      return economy::in_step(number, *fault);
  }
  return std::nullopt;
}

}  // namespace

economy::fault token_rights::forbids(const request& asked) const {
  amounts added;
  if (auto fault = lacking_right(*this, asked, added); fault || !max) return fault;
  for (const auto& [asset, units] : added) {
    const auto most = max->contains(asset) ? max->at(asset) : 0;
    if (units <= most) continue;
    return most == 0
               ? fmt::format(
                     "token {} may not add {}: its max lacks that very id, and a pool there doesn't count",
                     economy::quoted(name), economy::quoted(asset))
               : fmt::format("token {} may add at most {} {} in one request", economy::quoted(name), most,
                             asset);
  }
  return std::nullopt;
}

void token_rights::sign(request& asked) const {
  if (!economy::is_write(asked)) return;
  asked.operator_name = name;
  asked.operator_is_implied = true;
  for (auto& step : economy::steps_in(asked)) step.operator_name.clear();
}

}  // namespace bursar::cli::http
