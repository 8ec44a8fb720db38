#pragma once

#include <functional>
#include <utility>
#include <variant>

namespace bursar::persistence {

/// The answer to a statement that may not have been sent yet. All that is asked of a store before the first
/// `get` shares one round trip.
template <class Answer>
class [[nodiscard]] later {
 public:
  using source = std::function<Answer()>;

  later(Answer ready = {}) : answer_(std::move(ready)) {}
  explicit later(source await) : answer_(std::move(await)) {}

  /// Once only, and inside the unit of work. Throws `store_error` if this statement or an earlier one failed.
  Answer get() {
    const auto* await = std::get_if<source>(&answer_);
    return await != nullptr ? (*await)() : std::move(std::get<Answer>(answer_));
  }

 private:
  std::variant<Answer, source> answer_;
};

/// Says only that some statements have been run.
using acknowledgement = later<std::monostate>;

}  // namespace bursar::persistence
