#pragma once

#include <optional>
#include <string>
#include <vector>

#include "economy/facts.hpp"

namespace bursar::economy {

/// An account as it will be if the draft is committed. The name and the state must outlive it.
class account_view {
 public:
  account_view(const std::string& id, const account_state& committed);

  [[nodiscard]] const std::string& id() const { return *id_; }
  [[nodiscard]] std::int64_t version() const { return changes_.version; }
  [[nodiscard]] amount held(const std::string& asset) const;
  [[nodiscard]] amounts holdings() const;
  [[nodiscard]] const mark* find_mark(const mark_id&) const;

  [[nodiscard]] const account_changes& changes() const { return changes_; }

 private:
  friend class draft;

  const std::string* id_;
  const account_state* committed_;
  account_changes changes_;
};

/// A write that the rules allow.
struct effects {
  /// The request's own account, then each of `other_parties`.
  std::vector<std::vector<ledger_line>> lines{1};
  economy::remarks remarks{};
  /// Of the request's own account. The draft fills in a mark's `sequence`.
  std::vector<economy::record> records{};
};

/// Outcomes that are decided and not yet committed, and the world as it will be with them: what the rules
/// read.
///
/// A fact that hasn't been read is guessed not to exist, and the question is kept. The database rejects a
/// write that rests on a wrong guess. Any other outcome must wait until the question is answered.
class draft {
 public:
  /// The first account is the requests' own; any others are in the order of `other_parties`.
  draft(std::vector<account_view> accounts, const facts& known, commit_id);

  [[nodiscard]] const std::vector<account_view>& accounts() const { return accounts_; }
  [[nodiscard]] const account_view& owner() const { return accounts_.front(); }

  // Each pointer lasts until the next `record`.
  const entry* find_key(const std::string& unique_key);
  const entry* find_sequence(sequence_number);
  const entry* find_claim(const std::string& claim);
  std::vector<const entry*> find_page(const page&);
  amount units_sold(const std::string& offer);
  /// Asks for `units_sold` of every offer, as one question. False if that has yet to be read.
  bool knows_all_stock();

  /// Adds an entry for each account that `effects` has lines for, and returns the owner's.
  const entry& record(const std::shared_ptr<const request>&, effects, timestamp now,
                      std::int64_t catalog_version);

  [[nodiscard]] const std::vector<entry>& entries() const { return entries_; }
  /// Each claim, with the index of its entry.
  [[nodiscard]] const std::map<std::string, std::size_t>& claims() const { return claims_; }
  [[nodiscard]] const amounts& sales() const { return sales_; }

  /// Every question that the draft's own entries didn't answer.
  [[nodiscard]] const questions& asked() const { return asked_; }
  /// How many of them were guessed at.
  [[nodiscard]] std::size_t guesses() const { return guesses_; }

 private:
  template <class Question, class Answer>
  const Answer& ask(const Question&, std::vector<Question>& log, const std::map<Question, Answer>& answers);

  std::vector<account_view> accounts_;
  const facts* known_;
  commit_id commit_;
  std::vector<entry> entries_;
  std::map<std::string, std::size_t> keys_;
  std::map<std::string, std::size_t> claims_;
  amounts sales_;
  questions asked_;
  std::size_t guesses_ = 0;
};

}  // namespace bursar::economy
