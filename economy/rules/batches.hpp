#pragma once

#include "economy/rules/rules.hpp"

namespace bursar::economy {

/// Like `apply_rule`. Sent alone, a repeated claim would replay. As a step it refuses, or the other steps
/// would be paid for twice.
outcome rule_as_step(const situation&);

/// Runs requests as the steps of one: each sees those before it, and the draft keeps all or none.
class step_runner {
 public:
  explicit step_runner(const situation& whole) : whole_(whole), began_(whole.books.save()) {}

  /// `number` names it in a refusal. It still runs after a refusal, since a later step may be `invalid`, and
  /// that mustn't use up the key.
  void run(std::size_t number, request step,
           const std::function<outcome(const situation&)>& rule = rule_as_step);

  /// The first answer that stores nothing, or else the first refusal, or else `made` as their batch.
  outcome finish(effects made = {}) &&;

 private:
  void note_refusal(std::size_t number, refusal, const request& step);
  [[nodiscard]] remarks summary();

  const situation& whole_;
  savepoint began_;
  std::vector<position> places_;
  std::optional<refusal> refused_;
  std::optional<result> unstored_;
};

}  // namespace bursar::economy
