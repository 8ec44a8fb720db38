// Sums over all accounts, which follow from the log alone: each entry adds to the hour that it is dated in.
#pragma once

#include <map>
#include <tuple>

#include <absl/numeric/int128.h>

#include "economy/catalog/calendar.hpp"
#include "economy/log/entry.hpp"

namespace bursar::economy {

/// For a sum over all accounts.
using wide_amount = absl::int128;

/// What a total is about. The names are stored, so they never change.
namespace book {
/// Units in balances and holds, by cause.
inline constexpr std::string_view supply = "supply";
/// Lots and their money, by currency and store. The cause is the `lot_flow`.
inline constexpr std::string_view paid = "paid";
/// What that would have said of an entry that has no lots, in case its asset becomes paid.
inline constexpr std::string_view unpaid = "unpaid";
/// Every payment, also for goods that have no lots, by currency and store. It has no asset.
inline constexpr std::string_view payments = "payments";
/// Refusals at a ceiling, with what they would have made. The cause is the account.
inline constexpr std::string_view ceilings = "ceilings";

inline constexpr std::array all{ceilings, paid, payments, supply, unpaid};
}  // namespace book

/// How much time a total covers. The numbers are stored.
enum class time_span : std::int64_t {
  /// An hour of UTC, or the part of one that lies in one day.
  hour,
  /// By the calendar of each entry's own catalog, so a new calendar moves no day that has passed.
  day,
  /// `days_in_a_stretch` of them, so that what came before a day takes few rows to add up. Only the books of
  /// lots keep its causes apart.
  stretch,
};

inline constexpr std::array time_spans{time_span::hour, time_span::day, time_span::stretch};

inline constexpr day_number days_in_a_stretch = 32;

constexpr day_number stretch_of(day_number day) {
  return day & ~(days_in_a_stretch - 1);
}

struct total_key {
  std::string book{};
  time_span span{};
  /// For a stretch, its first.
  day_number day = 0;
  std::string asset{};
  /// Only for an hour.
  timestamp from{};
  timestamp until{};
  std::string cause{};
  std::string currency{};
  std::string store{};
  auto operator<=>(const total_key&) const = default;
};

/// The totals of the day and the stretch that an hour's is part of.
std::array<total_key, 2> wider_keys(const total_key& hour);

struct total_sums {
  std::int64_t entries = 0;
  wide_amount made = 0;
  wide_amount destroyed = 0;
  /// What came to lots, less what left.
  wide_amount money = 0;

  total_sums& operator+=(const total_sums&);
  total_sums operator-() const { return {-entries, -made, -destroyed, -money}; }
  bool operator==(const total_sums&) const = default;
};

/// A few accounts, each with the least that was made for it. It is the summary of Misra and Gries: one that
/// got over a fifth is among them, whether in one transaction or in many.
class recipients {
 public:
  using list = std::vector<std::pair<std::string, amount>>;

  /// Units below zero take back what was added.
  void add(const std::string& account, amount units);
  [[nodiscard]] const list& all() const { return counts_; }

 private:
  static constexpr std::ptrdiff_t capacity = 4;

  list counts_;
};

struct total {
  total_sums sums{};
  /// Only in `book::supply`, and not for a stretch. It depends on the order of the sums, so no audit checks
  /// it.
  recipients largest{};

  total& operator+=(const total&);
  total operator-() const;
};

using total_map = std::map<total_key, total>;

/// Those of hours, with the days and the stretches that follow from them.
total_map with_wider_totals(total_map hours);

/// The op, with its offer or its reward.
std::string cause_of(const request&);

/// As a total's cause. Moves between accounts have none.
constexpr std::string_view cause_of(lot_flow flow) {
  if (flow == lot_flow::migrated) return "moved";
  return flow == lot_flow::bought ? "bought" : flow == lot_flow::spent ? "spent" : "refunded";
}

/// Adds entries to the totals of their hours.
class hourly_count {
 public:
  /// The calendar is that of the entry's catalog.
  void add(const entry&, const calendar&);

  [[nodiscard]] std::size_t size() const { return hours_.size(); }
  total_map take() { return std::exchange(hours_, {}); }

 private:
  void turn_to(timestamp, const calendar&);
  total& count(std::string_view book, const std::string& asset, wide_amount units);
  void count_supply(const entry&, const std::string& asset, wide_amount units, const debt_record&);
  void count_unpaid(const entry&, const std::string& asset, wide_amount units, const debt_record&);
  void count_overflow(const entry&, const overflow_record&);
  void count_payment(const payment&);
  void count_lots(const paid_record&);

  total_map hours_;
  /// The next to be counted. It is kept for its buffers, and the day for the time that it takes to find.
  total_key key_;
  calendar calendar_;
  calendar_day day_;
};

}  // namespace bursar::economy
