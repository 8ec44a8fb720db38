#include "economy/rules/posting.hpp"
#include "economy/rules/step_runner.hpp"

namespace bursar::economy {

outcome rule(const batch& op, const situation& s) {
  step_runner steps{s};
  for (std::size_t number = 0; number < op.steps.size(); ++number)
    steps.run(number, as_step_of(s.request, op.steps[number]));
  auto ruled = std::move(steps).finish();
  // Last, since a step may be `invalid`, or have a refusal that comes first.
  auto outdated = check_version(s);
  if (!outdated || std::holds_alternative<result>(ruled)) return ruled;
  if (const auto* refused = std::get_if<refusal>(&ruled);
      refused != nullptr &&
      (refused->error == error_code::already_claimed || refused->error == error_code::frozen)) {
    return ruled;
  }
  s.books.roll_back(s.began);
  return *outdated;
}

outcome rule(const check& op, const situation& s) {
  if (auto invalid = check_declared(op.assets, s, pools::allowed)) return *invalid;
  if (auto refused = check_version(s)) return *refused;
  if (auto refused = posting{s}.pay(op.assets)) return *refused;
  return effects{};
}

}  // namespace bursar::economy
