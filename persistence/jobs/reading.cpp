#include "persistence/jobs/reading.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "codec/recent_balances.hpp"
#include "economy/catalog/stock.hpp"
#include "persistence/archive/state.hpp"
#include "persistence/jobs/history.hpp"
#include "persistence/store/row_pages.hpp"

namespace bursar::persistence {
namespace {

using economy::find;

template <class T>
std::vector<T> each_once(std::vector<T> items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
  return items;
}

/// Decodes each row once, and counts those that are clipped.
class row_decoder {
 public:
  /// Gives the question its answer, unless the row is clipped. A null row is one that doesn't exist.
  template <class Question>
  void answer(const Question& asked, const codec::row* row,
              std::map<Question, economy::facts::found>& answers) {
    if (row == nullptr) {
      answers[asked] = nullptr;
    } else if (const auto& entry = decode(*row)) {
      answers[asked] = entry;
    }
  }

  void answer(const economy::page& asked, const economy::page_of<codec::row>& stored, economy::facts& into) {
    economy::page_of<economy::facts::found> page{{}, stored.cut_at};
    for (const auto& row : std::span{stored.rows}.first(rows_in_a_page(stored.rows, loaded_page_bytes)))
      page.rows.push_back(decode(row));
    if (std::ranges::count(page.rows, nullptr) != 0) return;
    if (page.rows.size() < stored.rows.size()) page.cut_at = page.rows.back()->sequence;
    into.pages[asked] = std::move(page);
  }

  [[nodiscard]] std::size_t bytes_left_out() const { return bytes_left_out_; }

 private:
  const economy::facts::found& decode(const codec::row& row) {
    const auto [known, is_new] = entries_.try_emplace(&row);
    if (is_new && row.bytes_clipped != 0) bytes_left_out_ += row.bytes();
    if (is_new && row.bytes_clipped == 0)
      known->second = std::make_shared<const economy::entry>(codec::decode(row));
    return known->second;
  }

  std::map<const codec::row*, economy::facts::found> entries_;
  std::size_t bytes_left_out_ = 0;
};

economy::paid_lot checked(const lot_row& row) {
  if (economy::is_in_range(row.lot)) return row.lot;
  throw codec::decode_error{fmt::format("account {} has a lot of {} that is out of range; run an audit",
                                        economy::in_quotes(row.key.account),
                                        economy::in_quotes(row.key.asset))};
}

const economy::questions& questions_of(const job_request& work) {
  return std::get<load>(work.task).questions;
}

/// Zero if the job doesn't know it.
economy::sequence_number last_sequence_of(const job_request& work, const std::string& account) {
  const auto known = std::ranges::find(work.accounts, account, &basis::account);
  return known != work.accounts.end() ? known->head.value_or(economy::head{}).sequence : 0;
}

}  // namespace

template <class Answer>
void reading::expect(later<Answer> asked, const auto& keep) {
  expected_.emplace_back([asked = std::move(asked), keep]() mutable { keep(asked.get()); });
}

template <class Query>
void reading::ask_each(const auto& pages, auto& answers) {
  for (const auto& page : pages) {
    if (const auto [at, is_new] = answers.try_emplace(page); is_new)
      expect(db_.ask(Query{page}), [&rows = at->second](auto found) { rows = std::move(found); });
  }
}

void reading::await() {
  for (const auto& take_answer : std::exchange(expected_, {})) take_answer();
}

void reading::ask_states(const auto& wanted) {
  std::vector<const std::string*> ids;
  for (const auto& work : jobs_) {
    for (const auto& known : work->request.accounts) {
      if (wanted(known) && !std::exchange(accounts_[known.account].is_read, true))
        ids.push_back(&known.account);
    }
  }
  expect(db_.ask(query::by_owner<balance_row>{ids}), [this](auto rows) {
    for (auto& row : rows) accounts_.at(row.account).balances.push_back(std::move(row));
  });
  expect(db_.ask(query::by_owner<mark_row>{ids}), [this](auto rows) {
    for (auto& row : rows) accounts_.at(row.account).marks.push_back(std::move(row));
  });
}

reading::reading(store& db, std::span<const job_ptr> jobs) : db_(db), jobs_(jobs), accounts_(jobs.size()) {
  ask_heads();
  ask_states([](const basis& known) { return !known.head; });
  ask_facts();
  for (const auto& work : jobs) ask_pages(work->request);
  ask_items();
  ask_lots();
  ask_archive();
}

void reading::read_first(const catalog_cache& catalogs) {
  await();
  catalog_ = catalogs.find(server_);
}

void reading::read_the_rest(catalog_cache& catalogs) {
  catalog_ = catalogs.follow(db_, server_);
  ask_states([this](const basis& known) { return lacks_state(known); });
  std::set<economy::due_page> due;
  for (const auto& work : jobs_) {
    const auto& asked = questions_of(work->request);
    due.insert(asked.due_pages.begin(), asked.due_pages.end());
    for (const auto& page : asked.pages) {
      if (auto& found = pages_[page]; !found)
        found = read_history(db_, accounts_.at(page.account).last, page);
    }
  }
  due_pages_ = db_.read(query::due_pages{due});

  std::vector<codec::position> places;
  for (const auto& [name, made_by] : claims_) places.push_back(made_by);
  for (const auto& [page, listed] : hold_pages_)
    std::ranges::transform(listed, std::back_inserter(places), &hold_row::at);
  for (const auto& [page, listed] : due_pages_) {
    if (!listed.empty()) places.push_back(listed.front().at);
  }
  ask_rows(std::move(places));
  for (const auto& work : jobs_) read_large_rows(std::get<load>(work->request.task));
  db_.expect_end();
  await();
}

void reading::read_large_rows(const load& wanted) {
  if (wanted.room_bytes == 0) return;
  await();
  std::set<codec::row*> chosen;
  std::size_t bytes = 0;
  const auto take = [&](codec::row& row) {
    if (row.bytes_clipped != 0 && bytes < wanted.room_bytes && chosen.insert(&row).second)
      bytes += row.bytes();
  };
  const auto take_from = [&](auto& rows, const auto& key) {
    if (const auto found = rows.find(key); found != rows.end()) take(found->second);
  };
  const auto& asked = wanted.questions;
  for (const auto& [account, key] : asked.keys)
    take_from(keys_, account_key{account, codec::stored_key(key)});
  for (const auto& place : asked.rows) take_from(rows_, place);
  for (const auto& page : asked.hold_pages) {
    for (const auto& listed : hold_pages_.at(page)) take_from(rows_, listed.at);
  }
  for (const auto& page : asked.due_pages) {
    if (const auto& listed = due_pages_.at(page); !listed.empty()) take_from(rows_, listed.front().at);
  }
  for (const auto& page : asked.pages) {
    auto& rows = pages_.at(page).value().rows;
    std::ranges::for_each(std::span{rows}.first(rows_in_a_page(rows, loaded_page_bytes)), take);
  }
  for (const auto& claim : asked.claims) {
    if (const auto* made_by = find(claims_, codec::digest(claim))) take_from(rows_, *made_by);
  }
  make_whole(db_, std::vector(chosen.begin(), chosen.end()));
}

bool reading::needs_the_rest(const job_request& work) {
  const auto& asked = questions_of(work);
  return std::get<load>(work.task).room_bytes != 0 || !asked.due_pages.empty() || !asked.hold_pages.empty() ||
         std::ranges::any_of(asked.pages,
                             [&](const auto& page) { return last_sequence_of(work, page.account) == 0; });
}

bool reading::is_enough_for(const job_request& work) const {
  const auto& asked = questions_of(work);
  return catalog_ != nullptr && !needs_the_rest(work) &&
         std::ranges::none_of(work.accounts, [this](const basis& known) { return lacks_state(known); }) &&
         std::ranges::all_of(asked.pages, [this](const auto& page) { return pages_.at(page).has_value(); }) &&
         std::ranges::none_of(asked.claims,
                              [this](const auto& claim) { return claims_.contains(codec::digest(claim)); });
}

bool reading::lacks_state(const basis& known) const {
  const auto& found = accounts_.at(known.account);
  return !found.is_read && !known.is_current(found.last, server_.repair);
}

void reading::ask_heads() {
  expect(db_.ask(query::survey{}), [this](survey found) { server_ = std::move(found); });
  auto ids = accounts_of(jobs_);
  // A page can be of an account that no job names, once the call that asked for it has left its round.
  for (const auto& work : jobs_) {
    for (const auto& page : questions_of(work->request).pages) ids.push_back(&page.account);
  }
  std::erase_if(ids, [this](const std::string* id) { return !accounts_.try_emplace(*id).second; });
  expect(db_.ask(query::by_owner<account_row>{ids}), [this](auto rows) {
    for (auto& row : rows) accounts_.at(row.account).last = std::move(row);
  });
}

void reading::ask_facts() {
  std::vector<account_key> keys;
  std::vector<codec::position> places;
  std::vector<std::string> claims;
  std::vector<std::string> offers;
  bool wants_all_stock = false;
  for (const auto& work : jobs_) {
    const auto& asked = questions_of(work->request);
    for (const auto& [account, key] : asked.keys) keys.push_back({account, codec::stored_key(key)});
    places.insert(places.end(), asked.rows.begin(), asked.rows.end());
    for (const auto& claim : asked.claims) claims.push_back(codec::digest(claim));
    for (const auto& offer : asked.stock) offers.insert(offers.end(), {offer, economy::restored_key(offer)});
    wants_all_stock = wants_all_stock || asked.all_stock;
  }
  expect(db_.ask(query::keys{keys}), [this](auto rows) {
    for (auto& row : rows) keys_[{row.account, row.key}] = std::move(row);
  });
  ask_rows(std::move(places));
  expect(db_.ask(query::by_key<claim_row>{each_once(std::move(claims))}), [this](const auto& rows) {
    for (const auto& claim : rows) claims_[claim.name] = claim.made_by;
  });
  expect(db_.ask(query::stock{each_once(std::move(offers))}),
         [this](auto sold) { stock_ = std::move(sold); });
  if (!wants_all_stock) return;
  expect(db_.ask(query::all_stock{stock_scope::without_tallies}),
         [this](auto sold) { all_stock_ = std::make_shared<const stock_counts>(std::move(sold)); });
}

void reading::ask_rows(std::vector<codec::position> places) {
  expect(db_.ask(query::rows{each_once(std::move(places))}), [this](auto rows) {
    for (auto& row : rows) rows_[{row.account, row.sequence}] = std::move(row);
  });
}

void reading::ask_pages(const job_request& work) {
  const auto& asked = questions_of(work);
  for (const auto& page : asked.pages) {
    const auto last = last_sequence_of(work, page.account);
    if (last == 0 || !pages_.try_emplace(page).second) continue;
    expect(read_recent_history(db_, last, page), [this, &page, last](auto found) {
      if (accounts_.at(page.account).last.head.sequence == last) pages_.at(page) = std::move(found);
    });
  }
  ask_each<query::hold_page>(asked.hold_pages, hold_pages_);
}

void reading::ask_items() {
  std::vector<std::string> ids;
  for (const auto& work : jobs_) {
    const auto& asked = questions_of(work->request);
    for (const auto& id : asked.items) {
      if (items_.try_emplace(id).second) ids.push_back(id);
    }
    ask_each<query::item_page>(asked.item_pages, item_pages_);
  }
  expect(db_.ask(query::by_key<item_row>{ids}), [this](auto rows) {
    for (auto& row : rows) items_.at(row.last.item.id) = std::move(row);
  });
}

void reading::ask_lots() {
  std::vector<economy::lot_key> keys;
  for (const auto& work : jobs_) {
    const auto& asked = questions_of(work->request);
    keys.insert(keys.end(), asked.lots.begin(), asked.lots.end());
    ask_each<query::lot_page>(asked.lot_pages, lot_pages_);
  }
  expect(db_.ask(query::by_key<lot_row>{each_once(std::move(keys))}), [this](const auto& rows) {
    for (const auto& row : rows) lots_.emplace(row.key, row);
  });
}

void reading::ask_archive() {
  std::vector<account_key> keys;
  bool wants_summary = false;
  for (const auto& work : jobs_) {
    const auto& asked = questions_of(work->request);
    for (const auto& [account, key] : asked.archived_keys) keys.push_back({account, codec::stored_key(key)});
    wants_summary = wants_summary || asked.archived_before;
  }
  expect(ask_archived_keys(db_, std::move(keys)), [this](auto found) { archived_keys_ = std::move(found); });
  if (wants_summary)
    expect(ask_archive_summary(db_), [this](const auto& found) { archived_before_ = found.before; });
}

verdict reading::answer(const job_request& work) const {
  if (auto fault = work.clock ? clock_fault(*work.clock, server_.clock) : std::nullopt)
    return verdicts::failed{std::move(*fault)};
  verdicts::loaded found{.states = {},
                         .facts = std::make_unique<economy::facts>(),
                         .catalog = catalog_,
                         .repair = server_.repair};
  std::optional<std::string_view> in_hand;
  row_decoder entries;
  try {
    for (const auto& known : work.accounts) {
      in_hand = known.account;
      const auto& rows = accounts_.at(known.account);
      if (!known.is_current(rows.last, server_.repair))
        found.states.emplace(known.account, to_state(rows.last, rows.balances, rows.marks));
    }
    const auto& asked = questions_of(work);
    for (const auto& key : asked.keys) {
      in_hand = key.account;
      entries.answer(key, find(keys_, account_key{key.account, codec::stored_key(key.key)}),
                     found.facts->keys);
    }
    const auto add_row = [&](const codec::position& place) {
      in_hand = place.account;
      entries.answer(place, find(rows_, place), found.facts->rows);
    };
    std::ranges::for_each(asked.rows, add_row);
    for (const auto& page : asked.hold_pages)
      std::ranges::for_each(found.facts->hold_pages[page] = hold_pages_.at(page), add_row, &hold_row::at);
    for (const auto& page : asked.due_pages) {
      const auto [listed, is_new] = found.facts->due_pages.try_emplace(page, due_pages_.at(page));
      if (is_new && !listed->second.empty()) add_row(listed->second.front().at);
    }
    for (const auto& page : asked.pages) {
      in_hand = page.account;
      entries.answer(page, pages_.at(page).value(), *found.facts);
    }
    for (const auto& claim : asked.claims) {
      const auto* made_by = find(claims_, codec::digest(claim));
      const auto* row = made_by != nullptr ? find(rows_, *made_by) : nullptr;
      if (made_by != nullptr) in_hand = made_by->account;
      if (made_by != nullptr && row == nullptr) {
        throw codec::decode_error{fmt::format("row {} of account {} made a claim, and is missing",
                                              made_by->sequence, economy::in_quotes(made_by->account))};
      }
      entries.answer(claim, row, found.facts->claims);
    }
    for (const auto& key : asked.lots) {
      in_hand = key.account;
      const auto* row = find(lots_, key);
      found.facts->lots.try_emplace(key, row != nullptr ? checked(*row) : economy::paid_lot{});
    }
    for (const auto& page : asked.lot_pages) {
      in_hand = page.after.account;
      const auto [listed, is_new] = found.facts->lot_pages.try_emplace(page);
      if (is_new) std::ranges::transform(lot_pages_.at(page), std::back_inserter(listed->second), checked);
    }
    for (const auto& offer : asked.stock) found.facts->stock[offer] = economy::net_sold(stock_, offer);
    for (const auto& key : asked.archived_keys) {
      const auto* first = find(archived_keys_, account_key{key.account, codec::stored_key(key.key)});
      found.facts->archived_keys[key] = first != nullptr ? std::optional{*first} : std::nullopt;
    }
    found.facts->archived_before = archived_before_;
    if (asked.all_stock) found.facts->all_stock = all_stock_;
    for (const auto& id : asked.items) found.facts->items.try_emplace(id, items_.at(id));
    for (const auto& page : asked.item_pages) found.facts->item_pages.try_emplace(page, item_pages_.at(page));
  } catch (const codec::decode_error& cause) {
    return verdicts::failed{.cause = cause.what(),
                            .account = in_hand ? std::optional{std::string{*in_hand}} : std::nullopt,
                            .is_damage = true};
  }
  found.bytes_left_out = entries.bytes_left_out();
  return found;
}

stored_account to_state(const account_row& last, std::span<const balance_row> balances,
                        std::span<const mark_row> marks) {
  economy::account_state state{last.head, last.version, {}, {}, {}, last.time, last.archived};
  if (state.head.sequence == 0) return {std::move(state)};
  try {
    state.balances = codec::decode_recent(last.recent_balances);
    for (const auto& [asset, count] : codec::decode_recent_made(last.recent_made))
      state.marks.emplace(economy::id_of<economy::marks::made>(asset), count);
  } catch (const codec::decode_error& cause) {
    throw codec::decode_error{
        fmt::format("account {}: {}; run an audit", economy::in_quotes(last.account), cause.what())};
  }
  std::vector<std::pair<std::string, amount>> saved;
  for (const auto& row : balances) {
    if (row.units > max_amount) {
      throw codec::decode_error{fmt::format("account {} holds more {} than a balance can be",
                                            economy::in_quotes(last.account), economy::in_quotes(row.asset))};
    }
    // Only an edit could have made one negative.
    if (row.units >= 0) saved.emplace_back(row.asset, row.units);
  }
  state.balances.insert(saved.begin(), saved.end());
  for (const auto& row : marks) state.marks.emplace(row.id, row.decoded());
  return {std::move(state), last.recent_balances, last.recent_made};
}

}  // namespace bursar::persistence
