#include "persistence/jobs/loader.hpp"

#include <algorithm>
#include <unordered_map>

#include <fmt/format.h>

#include "economy/catalog/stock.hpp"
#include "persistence/jobs/history.hpp"

namespace bursar::persistence {
namespace {

using economy::find;

template <class T>
std::vector<T> each_once(std::vector<T> items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
  return items;
}

economy::facts::found decoded(const codec::row* row) {
  return row != nullptr ? std::make_shared<const economy::entry>(codec::decode(*row)) : nullptr;
}

economy::paid_lot checked(const lot_row& row) {
  if (economy::is_in_range(row.lot)) return row.lot;
  throw codec::decode_error{fmt::format("account {} has a lot of {} that is out of range; run an audit",
                                        economy::quoted(row.key.account), economy::quoted(row.key.asset))};
}

/// Everything that a group of loads asks for, read with a statement for each kind of question and each page.
class reading {
 public:
  reading(store& db, catalog_cache& catalogs, std::span<const job_ptr> jobs) {
    read_accounts(db, catalogs, jobs);
    read_holds(db, jobs);
    read_facts(db, jobs);
    read_items(db, jobs);
    read_lots(db, jobs);
  }

  [[nodiscard]] verdict answer(const job_request& work) const {
    verdicts::loaded found{.states = {}, .facts = {}, .catalog = catalog_, .repair = repair_};
    std::optional<std::string_view> in_hand;
    try {
      for (const auto& known : work.accounts) {
        in_hand = known.account;
        const auto& rows = accounts_.at(known.account);
        if (!known.is_current(rows.last, repair_))
          found.states.emplace(known.account, to_state(known.account, rows));
      }
      const auto& asked = std::get<load>(work.task).questions;
      for (const auto& key : asked.keys) {
        in_hand = key.account;
        found.facts.keys[key] = decoded(find(keys_, account_key{key.account, codec::stored_key(key.key)}));
      }
      const auto add_row = [&](const codec::position& place) {
        in_hand = place.account;
        if (auto& row = found.facts.rows[place]; !row) row = decoded(find(rows_, place));
      };
      std::ranges::for_each(asked.rows, add_row);
      for (const auto& page : asked.hold_pages)
        std::ranges::for_each(found.facts.hold_pages[page] = hold_pages_.at(page), add_row, &hold_row::at);
      for (const auto& page : asked.due_pages) {
        const auto [listed, is_new] = found.facts.due_pages.try_emplace(page, due_pages_.at(page));
        if (is_new && !listed->second.empty()) add_row(listed->second.front().at);
      }
      for (const auto& page : asked.pages) {
        in_hand = page.account;
        found.facts.pages[page] = entries_of(page);
      }
      for (const auto& claim : asked.claims) {
        const auto* made_by = find(claims_, codec::digest(claim));
        if (made_by != nullptr) in_hand = made_by->account;
        found.facts.claims[claim] = made_by != nullptr ? claimant(*made_by) : nullptr;
      }
      for (const auto& key : asked.lots) {
        in_hand = key.account;
        const auto* row = find(lots_, key);
        found.facts.lots.try_emplace(key, row != nullptr ? checked(*row) : economy::paid_lot{});
      }
      for (const auto& page : asked.lot_pages) {
        in_hand = page.after.account;
        const auto [listed, is_new] = found.facts.lot_pages.try_emplace(page);
        if (is_new) std::ranges::transform(lot_pages_.at(page), std::back_inserter(listed->second), checked);
      }
      for (const auto& offer : asked.stock) found.facts.stock[offer] = economy::net_sold(stock_, offer);
      if (asked.all_stock) found.facts.all_stock = all_stock_;
      for (const auto& id : asked.items) found.facts.items.try_emplace(id, items_.at(id));
      for (const auto& page : asked.item_pages)
        found.facts.item_pages.try_emplace(page, item_pages_.at(page));
    } catch (const codec::decode_error& cause) {
      return verdicts::failed{.cause = cause.what(),
                              .account = in_hand ? std::optional{std::string{*in_hand}} : std::nullopt,
                              .is_damage = true};
    }
    return found;
  }

 private:
  struct account_rows {
    head_row last;
    bool wanted = false;
    std::vector<balance_row> balances;
    std::vector<mark_row> marks;
  };

  void read_accounts(store& db, catalog_cache& catalogs, std::span<const job_ptr> jobs) {
    std::vector<const std::string*> ids;
    for (const auto& work : jobs) {
      for (const auto& known : work->request.accounts) ids.push_back(&known.account);
    }
    const auto surveyed = db.read_survey(ids);
    catalog_ = catalogs.follow(db, surveyed.catalog);
    repair_ = surveyed.repair;

    ids.clear();
    auto last = surveyed.heads.begin();
    for (const auto& work : jobs) {
      for (const auto& known : work->request.accounts) {
        auto& found = accounts_[known.account];
        found.last = *last++;
        const bool changed = !known.is_current(found.last, repair_) && found.last.head.sequence != 0;
        if (changed && !std::exchange(found.wanted, true)) ids.push_back(&known.account);
      }
    }
    for (auto& row : db.read_balances(ids)) accounts_.at(row.account).balances.push_back(std::move(row));
    for (auto& row : db.read_marks(ids)) accounts_.at(row.account).marks.push_back(std::move(row));
  }

  void read_facts(store& db, std::span<const job_ptr> jobs) {
    std::vector<account_key> keys;
    std::vector<codec::position> positions;
    std::vector<std::string> claims;
    std::vector<std::string> offers;
    for (const auto& work : jobs) {
      const auto& asked = std::get<load>(work->request.task).questions;
      for (const auto& claim : asked.claims) claims.push_back(codec::digest(claim));
      for (const auto& offer : asked.stock)
        offers.insert(offers.end(), {offer, economy::restored_key(offer)});
      if (asked.all_stock && !all_stock_) all_stock_ = std::make_shared<const stock_counts>(db.scan_stock());

      for (const auto& [account, key] : asked.keys) {
        if (may_have_rows(account)) keys.push_back({account, codec::stored_key(key)});
      }
      positions.insert(positions.end(), asked.rows.begin(), asked.rows.end());
      for (const auto& page : asked.pages) {
        if (!may_have_rows(page.account) || pages_.contains(page)) continue;
        pages_[page] = read_history(db, accounts_.at(page.account).last, page);
      }
    }
    for (const auto& [page, listed] : hold_pages_)
      std::ranges::transform(listed, std::back_inserter(positions), &hold_row::at);
    for (const auto& [page, listed] : due_pages_) {
      if (!listed.empty()) positions.push_back(listed.front().at);
    }
    for (auto& row : db.read_keys(keys)) keys_[{row.account, row.key}] = std::move(row);
    for (auto& claim : db.read_claims(each_once(std::move(claims)))) {
      positions.push_back(claim.made_by);
      claims_[claim.name] = claim.made_by;
    }
    for (auto& row : db.read_rows(each_once(std::move(positions))))
      rows_[{row.account, row.sequence}] = std::move(row);
    stock_ = db.read_stock(each_once(std::move(offers)));
  }

  void read_holds(store& db, std::span<const job_ptr> jobs) {
    std::set<economy::due_page> due;
    for (const auto& work : jobs) {
      const auto& asked = std::get<load>(work->request.task).questions;
      for (const auto& page : asked.hold_pages) {
        if (!hold_pages_.contains(page)) hold_pages_[page] = db.read_hold_page(page);
      }
      due.insert(asked.due_pages.begin(), asked.due_pages.end());
    }
    due_pages_ = db.read_due_pages(due);
  }

  void read_items(store& db, std::span<const job_ptr> jobs) {
    std::vector<std::string> ids;
    for (const auto& work : jobs) {
      const auto& asked = std::get<load>(work->request.task).questions;
      for (const auto& id : asked.items) {
        if (items_.try_emplace(id).second) ids.push_back(id);
      }
      for (const auto& page : asked.item_pages) {
        if (!item_pages_.contains(page)) item_pages_[page] = db.read_item_page(page);
      }
    }
    for (auto& row : db.read_items(ids)) items_.at(row.last.item.id) = std::move(row);
  }

  void read_lots(store& db, std::span<const job_ptr> jobs) {
    std::vector<economy::lot_key> keys;
    for (const auto& work : jobs) {
      const auto& asked = std::get<load>(work->request.task).questions;
      keys.insert(keys.end(), asked.lots.begin(), asked.lots.end());
      for (const auto& page : asked.lot_pages) {
        if (!lot_pages_.contains(page)) lot_pages_[page] = db.read_lot_page(page);
      }
    }
    for (auto& row : db.read_lots(each_once(std::move(keys)))) lots_.emplace(row.key, row);
  }

  [[nodiscard]] bool may_have_rows(const std::string& account) const {
    const auto* found = find(accounts_, account);
    return found == nullptr || found->last.head.sequence != 0;
  }

  static economy::account_state to_state(const std::string& account, const account_rows& found) {
    economy::account_state state{found.last.head, found.last.version, {}, {}};
    state.balances.reserve(found.balances.size());
    for (const auto& row : found.balances) {
      if (row.held > max_amount) {
        throw codec::decode_error{fmt::format("account {} holds more {} than a balance can be",
                                              economy::quoted(account), economy::quoted(row.asset))};
      }
      state.balances.emplace(row.asset, row.held);
    }
    for (const auto& row : found.marks) state.marks.emplace(row.id, codec::decode_mark(row.value));
    return state;
  }

  [[nodiscard]] economy::page_of<economy::facts::found> entries_of(const economy::page& page) const {
    economy::page_of<economy::facts::found> entries;
    if (const auto* stored = find(pages_, page)) {
      for (const auto& row : stored->rows) entries.rows.push_back(decoded(&row));
      entries.cut_at = stored->cut_at;
    }
    return entries;
  }

  [[nodiscard]] economy::facts::found claimant(const codec::position& made_by) const {
    if (const auto* row = find(rows_, made_by)) return decoded(row);
    throw codec::decode_error{fmt::format("row {} of account {} made a claim, and is missing",
                                          made_by.sequence, economy::quoted(made_by.account))};
  }

  catalog_cache::entry catalog_;
  repair_stamp repair_{};
  std::unordered_map<std::string, account_rows> accounts_;
  std::map<account_key, codec::row> keys_;
  std::map<codec::position, codec::row> rows_;
  std::map<economy::page, economy::page_of<codec::row>> pages_;
  std::map<std::string, codec::position> claims_;
  std::map<std::string, std::optional<item_row>> items_;
  std::map<economy::item_page, std::vector<item_row>> item_pages_;
  std::map<economy::hold_page, std::vector<hold_row>> hold_pages_;
  due_pages due_pages_;
  std::map<economy::lot_key, lot_row> lots_;
  std::map<economy::lot_page, std::vector<lot_row>> lot_pages_;
  stock_counts stock_;
  std::shared_ptr<const stock_counts> all_stock_;
};

}  // namespace

void run_loads(store& db, catalog_cache& catalogs, std::span<const job_ptr> jobs) {
  if (jobs.empty()) return;
  // Balances from before another owner's commit, with a head from after it, would pass every later check.
  const auto found = [&] {
    const unit_of_work transaction{db, isolation::snapshot};
    return reading{db, catalogs, jobs};
  }();
  for (const auto& work : jobs) work->verdict = found.answer(work->request);
}

}  // namespace bursar::persistence
