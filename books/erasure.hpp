#pragma once

#include "books/archive/text.hpp"

namespace bursar::books {

struct erasure_order {
  std::set<std::string, std::less<>> accounts;
  /// Spares the text of writes that have an operator.
  bool keeps_staff_text = false;
};

/// What one row would lose.
struct doomed_text {
  const economy::entry& row;
  bool is_open_hold = false;
};

/// Removes the reason and the metadata from every copy of every transaction that involves some accounts, or
/// one that was merged into them. It is safe beside engines, and can be run again. Each call throws `error`.
class erasure {
 public:
  /// Finds the rows, and changes nothing. `passed` hears how many rows of the table it has searched.
  /// It needs the archive's folder if there is an archive. That must outlive it.
  erasure(const store_factory&, erasure_order, const std::function<void(std::int64_t)>& passed,
          const archive_folder* = nullptr);

  /// The order's, and those that were merged into them.
  [[nodiscard]] const auto& accounts() const { return order_.accounts; }

  /// Those of the order's accounts that have no row.
  [[nodiscard]] const std::vector<std::string>& unused() const { return unused_; }

  /// What is wrong with the files that it can't read. It erases the rest.
  [[nodiscard]] std::vector<std::string> unreachable() const {
    return archived_ ? archived_->bad_files() : std::vector<std::string>{};
  }

  /// Tells of each row that would change, once.
  void preview(store&, const std::function<void(const doomed_text&)>& tell);

  /// Returns how many rows it changed, in any account. It stops short of an open hold, whose text may be its
  /// terms. With a folder, it needs the custody of that from before its search.
  std::int64_t carry_out(const store_factory&, archive_custody* = nullptr);

 private:
  void find_own_rows(store&);
  void search_archive(const store_factory&, const archive_folder&);
  archived_text* archived() { return archived_ ? &*archived_ : nullptr; }
  void for_each_stretch(const std::function<void(std::span<const economy::position>)>&) const;

  erasure_order order_;
  std::vector<std::string> unused_;
  /// The accounts' own rows that aren't archived.
  std::vector<row_range> own_;
  /// The other rows that involve them.
  std::vector<economy::position> others_;
  /// As its search began.
  std::int64_t archive_commits_ = 0;
  std::optional<archived_text> archived_;
};

}  // namespace bursar::books
