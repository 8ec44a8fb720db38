// Everything that a group of loads asks for, read from one snapshot.
#pragma once

#include <unordered_map>

#include "persistence/archive/keys.hpp"
#include "persistence/jobs/jobs.hpp"

namespace bursar::persistence {

/// From one account's rows. Throws `decode_error`.
stored_account to_state(const account_row&, std::span<const balance_row>, std::span<const mark_row>);

/// It has a statement for each kind of question and each page, and takes them in two steps.
class reading {
 public:
  /// Inside a unit of work that lasts until the last step. It sends nothing yet.
  reading(store&, std::span<const job_ptr>);
  reading(const reading&) = delete;
  reading& operator=(const reading&) = delete;
  ~reading() = default;

  /// In one round trip: all that can be asked without knowing another answer.
  void read_first(const catalog_cache&);
  /// What those answers lead to.
  void read_the_rest(catalog_cache&);

  /// Whether the job shows that the first step won't do.
  static bool needs_the_rest(const job_request&);
  /// Whether the first step did.
  [[nodiscard]] bool is_enough_for(const job_request&) const;

  [[nodiscard]] verdict answer(const job_request&) const;

 private:
  struct rows_of_account {
    account_row last;
    bool is_read = false;
    std::vector<balance_row> balances;
    std::vector<mark_row> marks;
  };

  /// `keep` gets the answer at the next `await`.
  template <class Answer>
  void expect(later<Answer>, const auto& keep);
  /// Those that nobody has asked for yet.
  template <class Query>
  void ask_each(const auto& pages, auto& answers);
  void await();

  void ask_heads();
  /// Of the accounts whose basis is `wanted`.
  void ask_states(const auto& wanted);
  void ask_facts();
  void ask_rows(std::vector<codec::position>);
  void ask_pages(const job_request&);
  void ask_items();
  void ask_lots();
  void ask_archive();
  void read_large_rows(const load&);

  [[nodiscard]] bool lacks_state(const basis&) const;

  store& db_;
  std::span<const job_ptr> jobs_;
  std::vector<std::function<void()>> expected_;

  survey server_;
  /// Null while it has yet to be read.
  catalog_cache::entry catalog_;
  std::unordered_map<std::string_view, rows_of_account> accounts_;
  std::map<account_key, codec::row> keys_;
  std::map<codec::position, codec::row> rows_;
  /// Empty if the first step wasn't enough for it.
  std::map<economy::page, std::optional<economy::page_of<codec::row>>> pages_;
  std::map<std::string, codec::position> claims_;
  std::map<std::string, std::optional<item_row>> items_;
  std::map<economy::item_page, std::vector<item_row>> item_pages_;
  std::map<economy::hold_page, std::vector<hold_row>> hold_pages_;
  due_pages due_pages_;
  std::map<economy::lot_key, lot_row> lots_;
  std::map<economy::lot_page, std::vector<lot_row>> lot_pages_;
  stock_counts stock_;
  std::shared_ptr<const stock_counts> all_stock_;
  archived_key_map archived_keys_;
  std::optional<timestamp> archived_before_;
};

}  // namespace bursar::persistence
