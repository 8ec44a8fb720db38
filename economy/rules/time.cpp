#include "economy/rules/time.hpp"

#include "economy/rules/expiry.hpp"
#include "economy/rules/holds.hpp"
#include "economy/rules/regen.hpp"

namespace bursar::economy {
namespace {

/// About one commit's worth.
constexpr std::size_t allowance = 1000;

}  // namespace

void let_time_pass(const std::string& account, const situation& s) {
  if (has_lapsed_holds(s.books.account(account), s.now) && !s.books.is_behind(account))
    release_lapsed_holds(account, allowance - std::min(s.books.work_of_time(), allowance), s);
  if (s.catalog.index.has_lots || !s.catalog.index.expiring.empty()) expire_lapsed(account, s);
  if (!s.catalog.index.regenerating.empty()) regenerate(account, s);
}

void catch_up(const std::string& account, const situation& s) {
  if (!s.books.is_behind(account)) release_lapsed_holds(account, allowance, s);
}

void make_true(const refusal& refused, const situation& s) {
  const auto& account = refused.details.account;
  if (refused.error == error_code::hold_expired && has_lapsed_holds(s.books.account(account), s.now))
    catch_up(account, s);
}

void record_by_time(request cause, const situation& s, const std::function<effects(const situation&)>& rule) {
  const auto kept = std::make_shared<const request>(std::move(cause));
  const situation passing{*kept, s.books, s.catalog, s.now, s.began};
  auto made = rule(passing);
  const auto version = passing.owner().version();
  const auto* last = passing.owner().find_mark<marks::idle_span>();
  const auto from = last != nullptr && last->to_version == version ? last->from_version : version;
  made.records.emplace_back(put_mark("", marks::idle_span{from, version + 1, s.now}));
  made.remarks.by_time = true;
  s.books.record(kept, std::move(made), s.now, s.catalog.version);
}

bool only_time_wrote(const account_view& account, std::int64_t from, std::int64_t to) {
  const auto* run = account.find_mark<marks::idle_span>();
  return run != nullptr && run->from_version <= from && from <= to && to <= run->to_version;
}

}  // namespace bursar::economy
