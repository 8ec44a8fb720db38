#include "economy/decide.hpp"

#include <fmt/format.h>

#include "economy/rules/rules.hpp"

namespace bursar::economy {
namespace {

decision answer_repeat(const entry& first, const request& again) {
  if (repeats(*first.request, again)) return {replay(first), condition::none};
  return {reply_to(again, error_code::key_reused,
                   fmt::format("this key was used for a different request: the {} {}",
                               op_name(*first.request), first.transaction)),
          condition::fresh_read};
}

result unstored(refusal refused, const situation& s) {
  auto reply = reply_to(s.request, refused.error, std::move(refused.message));
  reply.details = std::move(refused.details);
  reply.version = s.books.owner().version();
  reply.time = s.now;
  reply.catalog_version = s.catalog.version;
  return reply;
}

bool allows_stale(const request& r) {
  const auto* read = std::get_if<balance>(&r.op);
  return read != nullptr && read->cached;
}

}  // namespace

decision decide(const std::shared_ptr<const request>& asked, draft& books, const catalog& terms,
                timestamp now) {
  const auto guesses_before_key = books.guesses();
  if (const auto key = is_write(*asked) ? unique_key(*asked) : std::string{}; !key.empty()) {
    if (const auto* first = books.find_key(key)) return answer_repeat(*first, *asked);
  }

  const auto guesses_before_rule = books.guesses();
  const situation s{*asked, books, terms, now};
  auto ruled = std::visit([&](const auto& op) { return rule(op, s); }, asked->op);
  if (auto* made = std::get_if<effects>(&ruled)) {
    return {to_result(books.record(asked, std::move(*made), now, terms.version)), condition::commit};
  }

  if (auto* refused = std::get_if<refusal>(&ruled)) {
    if (refused->details.account.empty()) refused->details.account = asked->account;
    // A refusal is final for its key, so it is stored. A reward has no key to change, so its refusal isn't.
    if (!asked->key.empty()) {
      // Storing it tests the guess about its key, but no other.
      const auto needs = books.guesses() == guesses_before_rule ? condition::commit : condition::more_facts;
      return {to_result(books.record(asked, {.remarks = {std::move(*refused)}}, now, terms.version)), needs};
    }
    ruled = unstored(std::move(*refused), s);
  }

  auto& reply = std::get<result>(ruled);
  if (books.guesses() != guesses_before_key) return {std::move(reply), condition::more_facts};
  return {std::move(reply), allows_stale(*asked) ? condition::none : condition::fresh_read};
}

}  // namespace bursar::economy
