#include "economy/rules/time.hpp"

#include "economy/rules/holds.hpp"

namespace bursar::economy {
namespace {

/// About one commit's worth.
constexpr std::size_t allowance = 1000;

}  // namespace

void let_time_pass(const std::string& account, const situation& s) {
  if (!has_lapsed_holds(s.books.account(account), s.now) || s.books.is_behind(account)) return;
  release_lapsed_holds(account, allowance - std::min(s.books.work_of_time(), allowance), s);
}

void catch_up(const std::string& account, const situation& s) {
  if (!s.books.is_behind(account)) release_lapsed_holds(account, allowance, s);
}

void record_by_time(const std::shared_ptr<const request>& cause, effects made, const situation& s) {
  const auto version = s.owner().version();
  const auto* last = s.owner().find_mark(time_mark());
  const auto from = last != nullptr && last->version == version ? last->count : version;
  made.records.emplace_back(
      mark_record{time_mark(), mark{.count = from, .at = s.now, .version = version + 1}});
  made.remarks.by_time = true;
  s.books.record(cause, std::move(made), s.now, s.catalog.version);
}

bool only_time_wrote(const account_view& account, std::int64_t from, std::int64_t to) {
  const auto* run = account.find_mark(time_mark());
  return run != nullptr && run->count <= from && from <= to && to <= run->version;
}

}  // namespace bursar::economy
