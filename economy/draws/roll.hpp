#pragma once

#include <functional>

#include "economy/catalog/catalog.hpp"
#include "economy/log/records.hpp"

namespace bursar::economy {

class account_view;

/// One account's counts, and changes to them.
///
/// A table's mark has how often the account has drawn from it, and also its rules' counts or a box's, since
/// each further row would slow a draw. A count that tables share moves to the mark of the one that used it
/// last.
class draw_counts {
 public:
  using by_table = std::map<std::string, const marks::draws*>;

  /// Each gives marks as they were before: that of one table or null, and all.
  draw_counts(std::function<const marks::draws*(const std::string& table)> one, std::function<by_table()> all,
              const catalog& terms)
      : one_(std::move(one)),
        all_(std::move(all)),
        names_(terms.lineage.pity),
        boxes_(terms.lineage.tables) {}
  /// Both must outlive it.
  draw_counts(const account_view&, const catalog&);

  amount& draws(const std::string& table) { return open(table).made; }
  amount& pity(const std::string& table, const std::string& counter);
  amounts& drawn_from(const std::string& box) { return open(boxes_.of(box)).drawn; }

  /// A counter that has yet to count for the account has the highest of those that it follows.
  [[nodiscard]] amount pity(const std::string& counter) const;

  /// Sets a count to 0.
  void forget(const std::string& counter);

  /// The marks of the tables that the calls above have touched.
  [[nodiscard]] std::vector<mark_record> changes(timestamp now) const;

 private:
  marks::draws& open(const std::string& table);
  /// The table whose mark has the count with this stored name, and the count.
  [[nodiscard]] std::optional<std::pair<std::string, amount>> find_count(const std::string& stored) const;
  void erase_count(const std::string& stored);

  std::function<const marks::draws*(const std::string& table)> one_;
  std::function<by_table()> all_;
  const count_names& names_;
  const first_ids& boxes_;
  std::map<std::string, marks::draws> opened_;
};

void refill(const deal_terms&, draw_counts&);

/// An account's next draws, for a rule and for the audit alike: `quantity` times so many from each table, one
/// table after another. A draw from an empty box has no entry.
std::vector<draw> roll(const amounts& draws, amount quantity, const catalog&, const std::string& secret,
                       const std::string& account, draw_counts&);

}  // namespace bursar::economy
