// What players have paid for and not yet spent.
#pragma once

#include <absl/numeric/int128.h>

#include "books/archive/folder.hpp"
#include "persistence/sifting.hpp"

namespace bursar::books {

/// Wide, since it sums all accounts.
struct paid_total {
  absl::int128 units = 0;
  absl::int128 money = 0;
  bool operator==(const paid_total&) const = default;
};

struct paid_line_id {
  std::string asset;
  std::string currency{};
  std::string store{};
  auto operator<=>(const paid_line_id&) const = default;
};

struct paid_line {
  paid_total opening{};
  paid_total bought{};
  paid_total spent{};
  paid_total refunded{};
  /// What imports brought, less what closing exports took.
  paid_total moved{};

  [[nodiscard]] paid_total closing() const {
    return {opening.units + bought.units - spent.units - refunded.units + moved.units,
            opening.money + bought.money - spent.money - refunded.money + moved.money};
  }
  bool operator==(const paid_line&) const = default;
};

/// Without the lines that are all zeros. It reads the totals in one snapshot, and takes no lock. For a period
/// that starts or ends within an hour that has such transactions, it searches the log for that
/// hour, and tells `on_progress` how many rows it has passed. Throws `error`, also if it then lacks the
/// archive.
std::map<paid_line_id, paid_line> report_paid(store&, report_period,
                                              const std::function<void(std::int64_t)>& on_progress = {},
                                              const archive_folder* = nullptr);

}  // namespace bursar::books
