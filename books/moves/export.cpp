#include "books/moves/export.hpp"

#include <fmt/format.h>

#include "books/moves/facts.hpp"
#include "books/moves/logs.hpp"
#include "economy/moves/complete.hpp"
#include "economy/moves/exported.hpp"
#include "economy/moves/forms.hpp"
#include "economy/rules/moves/homes.hpp"
#include "persistence/catalogs.hpp"
#include "persistence/sifting.hpp"

namespace bursar::books {
namespace {

using economy::in_quotes;
namespace marks = economy::marks;

/// A page is large, since it reads the archive's files anew.
constexpr std::size_t accounts_in_a_page = 16'384;
constexpr std::int64_t rows_in_a_page_of_accounts = 262'144;
constexpr std::int64_t rows_in_a_page_of_histories = 32'768;
/// Of items, lots and receipts, which are read for a part of a page at a time.
constexpr amount rows_in_a_group = 2048;

/// Those that the rows at these places opened.
std::map<codec::position, economy::portable::hold> read_holds(store& db,
                                                              const std::vector<codec::position>& places) {
  std::map<codec::position, economy::portable::hold> opened;
  for_each_row(db, places, [&](const codec::row& row) {
    if (const auto stored = decode_for_report(row); stored.opened_hold() != nullptr)
      opened[{row.account, row.sequence}] = economy::portable_hold(stored);
  });
  return opened;
}

/// Some accounts, in one snapshot.
class page_export {
 public:
  page_export(store& db, std::span<const std::string> ids, const export_order& order,
              const economy::catalog& terms, const archive_folder* folder)
      : db_(db),
        order_(order),
        terms_(terms),
        states_(read_states(db, ids)),
        logs_(read_logs(db, states_, {terms, folder, order.max_history_bytes})) {}

  void add(const std::string& id, const export_visitor& visit) {
    const economy::account_view account{id, &states_.at(id)};
    if (economy::is_arriving(account))
      throw error{fmt::format("the import of account {} isn't finished: run it again", in_quotes(id))};
    const auto& next = group_.emplace_back(begin(account));
    rows_ += 1 + next.items + std::ssize(next.sources);
    if (rows_ >= rows_in_a_group) flush(visit);
  }

  [[nodiscard]] std::vector<std::string> merged_into(const std::string& id) const {
    return economy::merged_into({id, &states_.at(id)});
  }

  void flush(const export_visitor& visit) {
    read_tables();
    read_receipts();
    for (auto& each : group_) {
      if (order_.accounts.empty()) std::ranges::for_each(each.notices, visit.notice);
      if (each.shown.state.id == economy::notices_account) continue;
      economy::complete(each.shown.state, terms_);
      visit.account(std::move(each.shown), terms_);
    }
    group_.clear();
    rows_ = 0;
  }

 private:
  struct unfinished_account {
    exported_account shown;
    /// How many the table has.
    amount items = 0;
    std::vector<std::string> sources{};
    std::vector<chargeback> notices{};
  };

  unfinished_account begin(const economy::account_view& account) {
    unfinished_account next{{economy::portable_state(account, terms_)},
                            terms_.count_items(account.balances())};
    auto& [state, closed, awaited, history] = next.shown;
    if (const auto* mark = account.find_mark<marks::closed>()) closed = *mark;
    const auto family = economy::family_of(account);
    for (const auto& id : family) {
      const auto& past = logs_[id].history;
      history.append(history.empty() || past.empty() ? "" : ",").append(past);
    }
    if (closed &&
        (!closed->into.empty() || !order_.is_closing || (order_.accounts.empty() && !closed->with_all))) {
      state = {.id = account.id(), .is_closed = true, .into = closed->into};
      // Its sources and its receipts are in the line of the account that it became.
      for (const auto& each : logs_[account.id()].keys) {
        if (!closed->into.empty() && each.source.empty()) state.counts.keys.push_back(each);
      }
      return next;
    }
    if (closed) take_departed(account, state);
    if (!closed && order_.is_closing && !order_.accounts.empty()) awaited = holds_for(family);
    for (const auto& id : family) {
      for (const auto& each : logs_[id].keys) {
        if (id == account.id() || !each.source.empty()) economy::add_key(each, state, terms_);
      }
      std::ranges::copy(logs_[id].sources, std::back_inserter(next.sources));
    }
    return next;
  }

  /// The first page of each account's.
  std::map<codec::position, economy::portable::hold> holds_for(std::span<const std::string> family) {
    std::vector<codec::position> places;
    for (const auto& id : family) {
      for (auto& each : db_.read(query::hold_page{{id, 0, economy::max_page_limit}})) {
        if (each.at.account != id) places.push_back(std::move(each.at));
      }
    }
    return read_holds(db_, places);
  }

  void take_departed(const economy::account_view& account, economy::portable::account& state) {
    auto& departed = logs_[account.id()].departed;
    // Until the rest has left too, what it still has is in the tables.
    for (const auto& [asset, units] : departed.goods.assets) state.goods.assets[asset] += units;
    state.goods.expiring.merge(departed.goods.expiring);
    state.goods.lots = std::move(departed.goods.lots);
    state.goods.items = std::move(departed.goods.items);
    state.debts.merge(departed.debts);
    state.move_out = departed.move_out;
  }

  void read_many_items(economy::portable::account& state) {
    for (economy::item_page next{state.id, "", 0, rows_in_a_group};;) {
      auto page = db_.read(query::item_page{next});
      if (page.empty()) return;
      next.after_slot = page.back().last.slot;
      for (auto& each : page) state.goods.items.push_back({std::move(each.last.item)});
    }
  }

  void read_tables() {
    std::map<std::string, economy::portable::account*> by_id;
    std::vector<const std::string*> ids;
    std::vector<const std::string*> with_few_items;
    for (auto& each : group_) {
      auto& state = each.shown.state;
      by_id[state.id] = &state;
      ids.push_back(&state.id);
      if (each.items > rows_in_a_group) {
        read_many_items(state);
      } else if (each.items != 0) {
        with_few_items.push_back(&state.id);
      }
    }
    auto items = db_.ask(query::items_of{with_few_items});
    auto lots = db_.ask(query::by_owner<lot_row>{ids});
    auto holds = db_.ask(query::by_owner<hold_row>{ids});
    for (auto& each : items.get())
      by_id.at(each.at.account)->goods.items.push_back({std::move(each.last.item)});
    for (const auto& [key, lot] : lots.get()) {
      if (key.hold == 0) by_id.at(key.account)->goods.lots.push_back(economy::to_portable(key.asset, lot));
    }
    std::vector<codec::position> places;
    for (auto& each : holds.get()) places.push_back(std::move(each.at));
    for (auto& [place, each] : read_holds(db_, places))
      by_id.at(place.account)->holds.push_back(std::move(each));
  }

  void read_receipts() {
    std::optional<result> failure;
    with_facts(db_, states_, [&](economy::draft& books) {
      failure.reset();
      for (auto& each : group_) {
        if (each.sources.empty()) continue;
        const request reading{.account = each.shown.state.id, .op = lookup{}};
        // So that a receipt and all that has undone it count in the same assets.
        const auto now = books.account(reading.account).committed().time;
        auto found = economy::find_portable_receipts(each.sources,
                                                     {reading, books, terms_, now, books.begin_request()});
        if (auto* listed = std::get_if<economy::portable_receipts>(&found)) {
          each.shown.state.receipts = std::move(listed->paid);
          each.notices = std::move(listed->notices);
        } else {
          failure = std::get<result>(std::move(found));
        }
      }
    });
    if (failure) throw error{failure->message};
  }

  store& db_;
  const export_order& order_;
  const economy::catalog& terms_;
  std::map<std::string, economy::account_state> states_;
  std::map<std::string, log_summary> logs_;
  std::vector<unfinished_account> group_;
  amount rows_ = 0;
};

/// The rows of the next accounts, after so many that were named or else after `last`.
std::vector<account_row> next_account_rows(store& db, const export_order& order, std::size_t done,
                                           const std::string& last) {
  if (order.accounts.empty()) return db.read(query::scan<account_row>{{last}, accounts_in_a_page});
  std::vector<const std::string*> ids;
  for (auto index = done; index < std::min(done + accounts_in_a_page, order.accounts.size()); ++index)
    ids.push_back(&order.accounts[index]);
  account_rows stored{db, ids};
  std::vector<account_row> rows;
  for (const auto* id : ids) {
    if (rows.emplace_back(stored.of(*id)).head.sequence == 0)
      throw error{fmt::format("account {} has never been used: is it spelt right?", in_quotes(*id))};
  }
  return rows;
}

}  // namespace

void export_accounts(store& db, const export_order& order, const archive_folder* folder,
                     const export_visitor& visit) {
  catalog_cache catalogs;
  const bool adds_merged = !order.accounts.empty() && (order.is_closing || order.max_history_bytes == 0);
  std::set<std::string> listed{order.accounts.begin(), order.accounts.end()};
  std::size_t done = 0;
  for (std::string last;;) {
    const unit_of_work transaction{db, isolation::patient_snapshot};
    const auto rows = next_account_rows(db, order, done, last);
    if (rows.empty()) return;
    std::vector<std::string> ids;
    auto room = order.max_history_bytes != 0 ? rows_in_a_page_of_histories : rows_in_a_page_of_accounts;
    for (auto next = rows.begin(); next != rows.end() && room > 0; ++next, ++done) {
      last = next->account;
      room -= next->head.sequence;
      if (next->head.sequence != 0) ids.push_back(last);
    }
    const auto catalog = catalogs.follow(db);
    page_export page{db, ids, order, catalog->terms, folder};
    for (const auto& id : ids) {
      page.add(id, visit);
      for (const auto& closed : adds_merged ? page.merged_into(id) : std::vector<std::string>{}) {
        if (listed.insert(closed).second) page.add(closed, visit);
      }
    }
    page.flush(visit);
  }
}

}  // namespace bursar::books
