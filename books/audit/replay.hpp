#pragma once

#include "books/audit/findings.hpp"
#include "books/audit/money.hpp"
#include "books/audit/schema_1.hpp"
#include "persistence/archive/state.hpp"

namespace bursar::books {

/// What one account's rows add up to so far, and what is wrong with the rows themselves. No repair can mend
/// such damage, but a later row can accept it.
class account_replay {
 public:
  explicit account_replay(std::string account) : account_(std::move(account)) {}

  /// From the account's checkpoint, which is null if it has none. `listed` is what its row in `accounts`
  /// says.
  account_replay(store&, std::string account, const economy::archive_end& listed, const archived_bytes*);
  /// The same, reading both.
  static account_replay from_checkpoint(store&, const std::string& account);

  /// Says what else is wrong with an entry, given the state before it.
  using entry_check = std::function<economy::fault(const economy::entry&, const economy::account_changes&)>;

  /// Returns the next row as an entry, unless it can't be decoded. One that was edited has no records. One
  /// that `is_archived` is only checked by itself, and counted.
  std::optional<economy::entry> add(const codec::row&, store&, old_records&, const entry_check& also = {});

  [[nodiscard]] bool is_archived(const codec::row& row) const {
    return row.sequence >= 1 && row.sequence <= start_.end.sequence;
  }
  /// Once all the archived rows that are kept have been added. The first later row does this too.
  void check_kept_rows();
  /// For a replay that isn't given those.
  void trust_kept_rows() { has_checked_kept_ = true; }
  /// An archiver has since moved the account's end to here. False if that is past the rows added, so that the
  /// replay must start again.
  bool follow_archive(const economy::archive_end&);

  /// Adds the account's later rows. False if the last that it had is no longer there.
  bool catch_up(store&, old_records&);

  void note_damage(economy::sequence_number row, std::string fault);
  /// Something outside the account shows that its rows up to this one may be wrong, or missing from its end.
  void suspect(economy::sequence_number row) { suspect_row_ = row; }
  void report_damage(findings&) const;

  [[nodiscard]] const std::string& account() const { return account_; }
  /// The sequence of the last row that was added.
  [[nodiscard]] economy::sequence_number last_row() const { return last_row_; }
  [[nodiscard]] const economy::archive_end& archived() const { return archived_; }
  /// Where it started, without the state.
  [[nodiscard]] const economy::checkpoint& start() const { return start_; }
  /// Makes it count the archived rows that were added as the ones that are kept.
  void take_kept_rows_as_found(economy::checkpoint& next) const {
    next.kept_rows = kept_rows_;
    next.kept_sum = kept_sum_;
  }
  /// Sets the fields that follow from the rows so far. The others are the archiver's.
  void fill_in(economy::checkpoint&) const;
  /// Its balances are the last `balance_after` of each asset.
  [[nodiscard]] const economy::account_changes& state() const { return state_; }
  [[nodiscard]] amount sum_of(const std::string& asset) const;
  [[nodiscard]] const std::map<economy::lot_key, economy::paid_lot>& lots() const { return lots_.lots(); }
  [[nodiscard]] auto unrecorded_lots() const { return lots_.unrecorded(); }

  /// Whether rows are missing, edited or unreadable, and that hasn't been accepted.
  [[nodiscard]] bool has_lost_rows() const { return has_lost_rows_; }
  [[nodiscard]] bool has_damage() const { return !damage_.empty(); }
  /// Whether the tables may be rebuilt from the rows.
  [[nodiscard]] bool is_whole() const { return !has_lost_rows_ && suspect_row_ <= accepted_at_; }
  [[nodiscard]] bool vouches_for(const std::string& asset) const {
    return is_whole() && !drift_.contains(asset);
  }
  /// False if a row of schema 1 has lost its catalog.
  [[nodiscard]] bool knows_marks() const { return knows_marks_; }

 private:
  static constexpr std::size_t max_damage_named = 20;

  void start_from(economy::checkpoint);
  std::optional<economy::entry> add_kept(const codec::row&, store&, old_records&);
  void note_loss(economy::sequence_number row, std::string fault);
  void forgive_earlier_rows(economy::sequence_number row);
  void check_place(const codec::row&);
  void check_columns(const codec::row&, const economy::entry&);
  void check_lines(const economy::entry&);
  void check_items(const economy::entry&);
  void check_periods(const economy::entry&);

  std::string account_;
  economy::checkpoint start_{};
  economy::archive_end archived_{};
  std::int64_t kept_rows_ = 0;
  std::int64_t kept_sum_ = 0;
  bool has_checked_kept_ = false;
  economy::sequence_number last_row_ = 0;
  economy::account_changes state_{};
  lot_replay lots_;
  /// For each asset whose chain is broken: the sum of its changes, less its last `balance_after`.
  amounts drift_;
  /// Those of which its rows have had items.
  std::set<std::string> unique_assets_;
  std::vector<std::string> damage_;
  std::int64_t damage_not_named_ = 0;
  economy::sequence_number accepted_at_ = 0;
  economy::sequence_number suspect_row_ = 0;
  /// That of the last row, and the first row of the run that has it.
  std::int64_t catalog_version_ = 0;
  economy::sequence_number catalog_since_ = 0;
  bool has_lost_rows_ = false;
  bool knows_marks_ = true;
};

}  // namespace bursar::books
