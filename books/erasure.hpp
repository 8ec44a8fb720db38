#pragma once

#include "books/store.hpp"

namespace bursar::books {

struct erasure_order {
  std::string account;
  /// Spares the text of writes that have an operator.
  bool keeps_staff_text = false;
};

/// What one row would lose.
struct doomed_text {
  const economy::entry& row;
  bool is_open_hold = false;
};

/// Removes the reason and the metadata from every copy of every transaction that involves an account. It is
/// safe beside engines, and can be run again. Each call throws `error`.
class erasure {
 public:
  /// Finds the rows, and changes nothing. `passed` hears how many rows of the table it has searched.
  erasure(store&, erasure_order, const std::function<void(std::int64_t)>& passed);

  [[nodiscard]] bool has_own_rows() const { return own_rows_ != 0; }

  /// Tells of each row that would change, once.
  void preview(store&, const std::function<void(const doomed_text&)>& tell) const;

  /// Returns how many rows it changed, in any account. It stops short of an open hold, whose text may be its
  /// terms.
  std::int64_t carry_out(store&) const;

 private:
  void for_each_stretch(const std::function<void(std::span<const economy::position>)>&) const;

  erasure_order order_;
  std::int64_t own_rows_ = 0;
  /// The rows of other accounts that involve it.
  std::vector<economy::position> others_;
};

}  // namespace bursar::books
