#include "economy/rules/draws.hpp"
#include "economy/rules/items.hpp"
#include "economy/rules/step_runner.hpp"

namespace bursar::economy {

outcome rule(const batch& op, const situation& s) {
  if (auto invalid = check_draws_come_last(op, s)) return *invalid;
  step_runner steps{s};
  for (std::size_t number = 0; number < op.steps.size(); ++number)
    steps.run(number, as_step_of(s.request, op.steps[number]));
  auto ruled = std::move(steps).finish();
  // Last, since a step may be `invalid`, or have a refusal that comes first.
  auto outdated = check_version(s);
  if (!outdated || std::holds_alternative<result>(ruled)) return ruled;
  if (const auto* refused = std::get_if<refusal>(&ruled);
      refused != nullptr && refused->error < outdated->error)
    return ruled;
  s.books.roll_back(s.began);
  return *outdated;
}

outcome rule(const check& op, const situation& s) {
  if (auto invalid = check_taken_by_count(op.assets, s, pools::allowed)) return *invalid;
  const auto named = find_held(s.request.account, op.items, s);
  if (auto refused = check_version(s)) return *refused;
  if (named.refused) return *named.refused;
  if (auto refused = posting{s}.pay(op.assets)) return *refused;
  return effects{};
}

}  // namespace bursar::economy
