#pragma once

#include <functional>
#include <limits>
#include <span>
#include <utility>

#include "economy/account_view.hpp"
#include "economy/facts.hpp"

namespace bursar::economy {

/// What a write changes in one account.
struct side {
  std::string account;
  std::vector<ledger_line> lines{};
  /// The draft fills in a mark's `sequence`, and an item's `id` and `slot`.
  std::vector<record> records{};
  amounts shortfall{};
};

/// Some of a balance's lots, in order. It has no other up to the slot `last`.
struct lot_stretch {
  paid_lots lots{};
  lot_slot last = std::numeric_limits<lot_slot>::max();
};

/// Why a request has no outcome to store, as found where no rule can return it.
struct obstacle {
  error_code error = error_code::none;
  std::string message;
};

/// A point that a draft can go back to.
struct savepoint {
  std::size_t entries = 0;
};

/// A write that the rules allow.
struct effects {
  /// Of the request's own account.
  std::vector<ledger_line> lines{};
  std::vector<record> records{};
  economy::remarks remarks{};
  /// In ascending order of their accounts.
  std::vector<side> others{};
  /// With `remarks.batch`: the entries since this point are its steps.
  savepoint steps_began{};
};

/// What a draft is built on. All of it must outlive the draft.
struct draft_sources {
  /// Null for an account that isn't loaded.
  std::function<const account_state*(const std::string& account)> committed;
  const facts& known;
  /// For nonces.
  const std::function<std::uint64_t()>& random;
  /// For a request whose key is archived.
  fingerprint (*fingerprint_of)(const request&) = nullptr;
};

/// Outcomes that are decided and not yet committed, and the world as it will be with them: what the rules
/// read.
///
/// A fact that hasn't been read is guessed not to exist, and the question is kept.
class draft {
 public:
  using account_map = std::map<std::string, account_view>;

  explicit draft(draft_sources sources) : sources_(std::move(sources)) {}

  /// Any account. The view lasts as long as the draft.
  const account_view& account(const std::string& id) { return view_of(id); }

  // Each pointer lasts until the next `record` or `roll_back`.
  const entry* find_key(const owned_key&);
  /// For a key that `find_key` lacks.
  const archived_key* find_archived_key(const owned_key&);
  /// The same without reading the account, whose keys can no longer change.
  const archived_key* find_archived_key_of_closed(const owned_key&);
  const entry* find_row(const position&);
  const entry* find_claim(const std::string& claim);
  /// The entries that made the claims `name(1)`, `name(2)` and so on, as far as they go.
  std::vector<const entry*> find_chain(const std::function<std::string(std::size_t)>& name);
  page_of<const entry*> find_page(const page&);
  const placed_item* find_item(const std::string& id);
  /// Null unless the item is in this account: in hand, on hold or destroyed there.
  const item_record* find_item_in(const std::string& account, const std::string& id);
  /// These two may postpone the request if an earlier one has changed the page.
  std::vector<const placed_item*> find_items(const item_page&);
  std::span<const listed_hold> find_holds(const hold_page&);
  std::vector<listed_hold> find_due_holds(const due_page&);
  /// It has no units if there is none.
  paid_lot find_lot(const lot_key&);
  /// The next few lots of a balance.
  lot_stretch find_lots(const lot_key& after);
  /// Less those restored.
  amount units_sold(const std::string& offer);
  /// Asks for `units_sold` of every offer, as one question. False if that has yet to be read.
  bool knows_all_stock();
  /// The latest of any account. Empty if nothing is archived.
  std::optional<timestamp> find_archived_before();

  [[nodiscard]] bool repeats(const archived_key& first, const request& again) const;

  /// Adds a transaction, with an entry for each of its accounts, and returns that of the request's own. No
  /// entry is dated before the one that it follows. Throws `broken_invariant`.
  const entry& record(const std::shared_ptr<const request>&, effects&&, timestamp now,
                      std::int64_t catalog_version);

  /// Whether the entry is one of its own. Ask nothing by such an entry's id: the next draft has another, so
  /// no load would ever answer.
  [[nodiscard]] bool is_pending(const entry&) const;

  [[nodiscard]] savepoint save() const { return {entries_.size()}; }
  /// Drops the later entries. The questions stay, since the decision to drop them rests on their answers.
  void roll_back(savepoint);
  [[nodiscard]] std::span<const entry> entries_since(savepoint) const;
  [[nodiscard]] std::int64_t version_at(savepoint, const account_view&) const;

  /// Whether it has taken all the work that one commit should. A request's weight can't foresee this.
  [[nodiscard]] bool is_full() const {
    return items_.size() >= max_items || draws_ >= max_draws_made || work_of_time_ >= max_work_of_time ||
           lots_.size() >= max_lots_changed || links_read_ >= max_links_read;
  }

  /// Says that time has more to write to the account than this draft takes.
  void note_behind(const std::string& account);
  [[nodiscard]] bool is_behind(const std::string& account) const { return behind_.contains(account); }
  /// Says that the answer depends on all that time has to write to the account. If that is behind, the
  /// request is postponed.
  void await_time(const std::string& account) { is_postponed_ = is_postponed_ || is_behind(account); }

  /// The first one stands until it is taken, or the next request begins.
  void note_obstacle(obstacle met) {
    if (!obstacle_) obstacle_ = std::move(met);
  }
  std::optional<obstacle> take_obstacle() { return std::exchange(obstacle_, std::nullopt); }

  /// The next eight speak of what has happened since this call.
  savepoint begin_request();
  /// Notes that the request takes from one more lot, and returns their number.
  std::size_t count_lot_taken() { return ++lots_taken_; }
  /// The entries that time has made, also if they were rolled back. One with several items or lots counts as
  /// more.
  [[nodiscard]] std::size_t work_of_time() const { return work_of_time_ - earlier_work_of_time_; }
  /// The first account that was noted as behind, even if that was rolled back. Empty for none.
  [[nodiscard]] const std::string& fell_behind() const { return fell_behind_; }
  /// Whether the request can be decided only after a commit.
  [[nodiscard]] bool is_postponed() const { return is_postponed_; }
  [[nodiscard]] std::span<account_view* const> accounts_read() const { return {read_.data(), read_.size()}; }
  [[nodiscard]] std::size_t guesses_made() const { return guesses_.size(); }
  /// Whether it made a guess that committing its entries wouldn't test.
  [[nodiscard]] bool has_untested_guess() const;

  /// Every account that was read.
  [[nodiscard]] const account_map& accounts() const { return accounts_; }
  [[nodiscard]] const std::vector<entry>& entries() const { return entries_; }
  /// Each item that the entries change, as they leave it.
  [[nodiscard]] std::vector<placed_item> changed_items() const;
  /// The same for lots. One that is used up has no units.
  [[nodiscard]] std::vector<std::pair<lot_key, paid_lot>> changed_lots() const;
  /// Every question that the draft's own entries didn't answer.
  [[nodiscard]] const questions& asked() const { return asked_; }

  /// All that is needed of a draft once it has been submitted.
  struct remains {
    std::vector<entry> entries{};
    questions asked{};
  };
  remains close() && { return {std::move(entries_), std::move(asked_)}; }

 private:
  static constexpr std::size_t max_items = 1024;
  static constexpr std::size_t max_lots_changed = 8192;
  static constexpr std::size_t max_draws_made = 8192;
  /// Each request reads its chain from the start, so many for one source would take the square of their
  /// number.
  static constexpr std::size_t max_links_read = 16384;
  /// Past what one request may do, so that others can join an account that is behind.
  static constexpr std::size_t max_work_of_time = 4096;

  enum class topic { key, archived_key, claim, stock, other };

  struct guess {
    topic about = topic::other;
    /// Among the questions of its topic.
    std::size_t question = 0;
  };

  template <class Question, class Answer>
  const Answer& ask(topic about, const Question& question, std::vector<Question>& log,
                    const std::map<Question, Answer>& answers) {
    static const Answer nothing{};
    log.push_back(question);
    if (const auto answer = answers.find(question); answer != answers.end()) return answer->second;
    guesses_.push_back({about, log.size() - 1});
    return nothing;
  }
  [[nodiscard]] bool is_tested(const guess&) const;
  [[nodiscard]] const entry* pending_at(const position&) const;
  account_view& view_of(const std::string& id);
  void add(entry&&);

  draft_sources sources_;
  account_map accounts_;
  std::vector<entry> entries_;
  /// Each with the index of its entry.
  std::map<owned_key, std::size_t> keys_;
  std::map<std::string, std::size_t> claims_;
  amounts sales_;
  /// Each one's steps, oldest first.
  std::map<std::string, std::vector<placed_item>> items_;
  /// Each one's states, oldest first.
  std::map<lot_key, boost::container::small_vector<paid_lot, 1>> lots_;
  std::size_t draws_ = 0;
  std::size_t links_read_ = 0;
  std::size_t work_of_time_ = 0;
  /// Each with the point at which it was noted.
  std::map<std::string, savepoint> behind_;
  questions asked_;

  savepoint request_began_;
  boost::container::small_vector<account_view*, 2> read_;
  boost::container::small_vector<guess, 2> guesses_;
  std::size_t earlier_work_of_time_ = 0;
  std::string fell_behind_;
  bool is_postponed_ = false;
  std::size_t lots_taken_ = 0;
  std::optional<obstacle> obstacle_;
};

}  // namespace bursar::economy
