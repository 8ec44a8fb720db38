#include "economy/rules/archived.hpp"

namespace bursar::economy {

result archived_replay(error_code first, const situation& s) {
  auto reply =
      reply_to(s.request, first,
               first == error_code::none ? "" : "it was refused, and the details are in the archive");
  reply.replayed = reply.archived = true;
  return reply;
}

bool may_be_archived(const std::string& transaction, const account_view& account) {
  return std::ranges::any_of(parse_transaction_id(transaction).value_or(transaction_id{}).sequences,
                             [&](sequence_number at) { return at <= account.archived().sequence; });
}

result in_the_archive(const account_view& account, const situation& s) {
  auto reply =
      reply_to(s.request, error_code::archived,
               fmt::format("account {} has archived its transactions up to there: if this is the right "
                           "account, nothing can undo or change that one, so use grant or adjust",
                           in_quotes(account.id())));
  reply.archived_before = account.archived().before;
  return reply;
}

result absent_row(const position& place, const situation& s) {
  // The next load may well bring the row, and needn't bring its account.
  if (s.books.has_untested_guess()) return missing_row(place, s);
  const auto& account = s.books.account(place.account);
  const bool is_archived = place.sequence > 0 && place.sequence <= account.archived().sequence;
  return is_archived ? in_the_archive(account, s) : missing_row(place, s);
}

}  // namespace bursar::economy
