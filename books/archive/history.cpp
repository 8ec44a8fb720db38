#include "books/archive/history.hpp"

#include <deque>

#include "books/archive/reading.hpp"
#include "codec/archive_line.hpp"
#include "economy/rules/items.hpp"
#include "economy/rules/refunds/earlier.hpp"
#include "persistence/catalogs.hpp"

namespace bursar::books {
namespace {

/// An account's refunds and chargebacks, by what they undo.
class refund_index {
 public:
  void add(const economy::entry& each) {
    if (const auto* of = each.remarks.refusal ? nullptr : economy::original_of(each))
      links_[*of].emplace(each.sequence, each);
  }

  /// Inside a unit of work: adds those that are in the database.
  void add_stored(store& db, const std::string& account) {
    const row_sieve refunds{.ops = {"refund", "chargeback"}, .rows = row_sieve::kind::any};
    row_pager pager;
    for (codec::position after{account};;) {
      const auto [rows, is_last] = pager.next(db, [&](std::size_t count) {
        return db.read(query::sift_rows{after, codec::position{account, max_amount}, refunds, count});
      });
      for (const auto& row : rows) add(decode_for_report(row));
      if (is_last) return;
      after.sequence = rows.back().sequence;
    }
  }

  std::vector<std::string> refunds_of(const std::string& transaction) {
    economy::earlier_refunds found;
    for (const auto& [sequence, link] : links_[transaction]) found.add(link);
    return found.transactions;
  }

 private:
  std::map<std::string, std::map<economy::sequence_number, economy::entry>> links_;
};

}  // namespace

void go_on_in_archive(store& db, const archive_folder& folder, const history& asked, result& page) {
  if (!std::exchange(page.archived_before, std::nullopt)) return;
  const auto& account = page.account;
  economy::history_filter filter;
  refund_index refunds;
  std::vector<economy::archive_file> files;
  auto before = asked.before.value_or(max_amount);
  {
    const unit_of_work transaction{db, isolation::patient_snapshot};
    filter = economy::filter_of(asked, catalog_cache{}.follow(db)->terms);
    before = std::min(before, read_account(db, account).archived.sequence + 1);
    refunds.add_stored(db, account);
    files = files_of_accounts(db, {account});
  }
  // An archiver may have taken these since.
  std::set<std::string> listed;
  for (const auto& each : page.transactions) listed.insert(each.result.transaction);
  const auto start = R"({"account":)" + codec::as_in_archive_line(account) + ',';
  economy::page_room room;
  std::ranges::reverse(files);
  for (const auto& file : files) {
    // One more than the limit shows whether there is a next page.
    const auto wanted = asked.limit + 1 - std::ssize(page.transactions);
    std::deque<economy::entry> newest;
    for_each_archived_row(
        folder, file, [&](std::string_view line) { return line.starts_with(start); },
        [&](const codec::row& row) {
          auto each = decode_for_report(row);
          refunds.add(each);
          const bool is_shown = each.is_applied() || (asked.include_refused && each.remarks.refusal);
          if (!is_shown || each.sequence >= before || !filter.passes(each) ||
              listed.contains(each.transaction))
            return;
          newest.push_front(std::move(each));
          if (std::ssize(newest) > wanted) newest.pop_back();
        });
    for (const auto& each : newest) {
      if (std::ssize(page.transactions) == asked.limit || room.is_full()) {
        page.next = before;
        return;
      }
      room.add(each);
      before = each.sequence;
      page.transactions.push_back(economy::to_transaction(each));
      page.transactions.back().result.refunded_by = refunds.refunds_of(each.transaction);
    }
  }
}

}  // namespace bursar::books
