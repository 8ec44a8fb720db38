// What the rules remember about an account. A mark is found by its type's `kind`, which is stored and never
// changes, and by a name, which is an asset unless the type says otherwise. In each, `at` and `sequence` are
// the time and the place of the entry that set it. The draft fills in `sequence`. `fields` gives the stored
// form.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <variant>

#include "economy/log/lots.hpp"
#include "economy/log/paid_lots.hpp"

namespace bursar::economy {

/// What a freeze bars. Each bars more than the one before. In schema 1, an unfreeze left the mark with
/// `none`.
enum class freeze_reach : amount { none, outgoings, all };

/// Units in the day, the week and the month that hold a limit's time, and in all.
struct period_counts {
  amount day = 0;
  amount week = 0;
  amount month = 0;
  amount ever = 0;
  bool operator==(const period_counts&) const = default;
};

namespace marks {

/// Every mark is stored with these three. What `count` means is up to its type.
void first_fields(auto& v, auto&& count, auto& at, auto& sequence) {
  v.required("count", count);
  v.required("at", at);
  v.required("sequence", sequence);
}

/// It has no name.
struct freeze {
  static constexpr std::string_view kind = "frozen";
  freeze_reach reach = freeze_reach::none;
  timestamp at{};
  sequence_number sequence = 0;
  bool operator==(const freeze&) const = default;
  static void fields(auto& v, auto& x) {
    auto reach = static_cast<amount>(x.reach);
    first_fields(v, reach, x.at, x.sequence);
    if constexpr (!std::is_const_v<std::remove_reference_t<decltype(x)>>) x.reach = freeze_reach{reach};
  }
};

/// Purchases towards a limit. It has the name of an offer or, under `shared_kind`, of a counter.
struct limit {
  static constexpr std::string_view kind = "limit";
  static constexpr std::string_view shared_kind = "counter";
  /// In the limit's cycle.
  amount bought = 0;
  timestamp at{};
  sequence_number sequence = 0;
  /// When that cycle ends, by the catalog of the time.
  std::optional<timestamp> until{};
  /// Since a later catalog may give the limit another period. Schema 1 has none.
  std::optional<period_counts> counts{};
  /// For a cycle that is a duration: its first purchase.
  std::optional<timestamp> since{};
  /// No earlier entry is among those that it counts.
  sequence_number first = 0;
  /// A reset has cut it off from the counts that it follows: see `count_names`.
  bool stands_alone = false;
  bool operator==(const limit&) const = default;
  static void fields(auto& v, auto& x) {
    first_fields(v, x.bought, x.at, x.sequence);
    v.optional("until", x.until);
    v.optional("counts", x.counts);
    v.optional("since", x.since);
    v.optional("first", x.first);
    v.optional("alone", x.stands_alone);
  }
};

/// The last claim of the periodic reward that names it.
struct periodic_claim {
  static constexpr std::string_view kind = "reward";
  timestamp at{};
  sequence_number sequence = 0;
  /// When its period ends, by the catalog of the time.
  std::optional<timestamp> until{};
  bool operator==(const periodic_claim&) const = default;
  static void fields(auto& v, auto& x) {
    first_fields(v, amount{1}, x.at, x.sequence);
    v.optional("until", x.until);
  }
};

/// It has the name of a table. See `draw_counts`.
struct draws {
  static constexpr std::string_view kind = "draws";
  /// Nothing ever lowers it.
  amount made = 0;
  timestamp at{};
  sequence_number sequence = 0;
  /// By counter.
  amounts pity{};
  /// Under a box's first id: what has come since it was last full, by the first ids of its entries.
  amounts drawn{};
  bool operator==(const draws&) const = default;
  static void fields(auto& v, auto& x) {
    first_fields(v, x.made, x.at, x.sequence);
    v.optional("pity", x.pity);
    v.optional("drawn", x.drawn);
  }
};

/// What the open holds have set aside.
struct on_hold {
  static constexpr std::string_view kind = "on_hold";
  amount units = 0;
  timestamp at{};
  sequence_number sequence = 0;
  bool operator==(const on_hold&) const = default;
  static void fields(auto& v, auto& x) { first_fields(v, x.units, x.at, x.sequence); }
};

/// Units that were on hold when their asset became others. The account has had those, so these only lapse.
struct converted {
  static constexpr std::string_view kind = "converted";
  amount units = 0;
  timestamp at{};
  sequence_number sequence = 0;
  bool operator==(const converted&) const = default;
  static void fields(auto& v, auto& x) { first_fields(v, x.units, x.at, x.sequence); }
};

struct debt {
  static constexpr std::string_view kind = "debt";
  amount owed = 0;
  timestamp at{};
  sequence_number sequence = 0;
  bool operator==(const debt&) const = default;
  static void fields(auto& v, auto& x) { first_fields(v, x.owed, x.at, x.sequence); }
};

struct regen {
  static constexpr std::string_view kind = "regen";
  /// The asset has regenerated up to this time.
  timestamp counted_to{};
  sequence_number sequence = 0;
  bool operator==(const regen&) const = default;
  static void fields(auto& v, auto& x) { first_fields(v, amount{0}, x.counted_to, x.sequence); }
};

/// When the units of a balance lapse.
struct expiries {
  static constexpr std::string_view kind = "lots";
  lot_list lots{};
  timestamp at{};
  sequence_number sequence = 0;
  bool operator==(const expiries&) const = default;
  static void fields(auto& v, auto& x) {
    first_fields(v, amount{0}, x.at, x.sequence);
    v.optional("lots", x.lots);
  }
};

/// A balance's rows of `paid_lots`: their units, and a copy of the first few. So most writes read none of
/// them.
struct paid {
  static constexpr std::string_view kind = "paid";
  amount units = 0;
  timestamp at{};
  sequence_number sequence = 0;
  paid_lots oldest{};
  bool operator==(const paid&) const = default;
  static void fields(auto& v, auto& x) {
    first_fields(v, x.units, x.at, x.sequence);
    v.optional("oldest", x.oldest);
  }
};

/// The last parts of lots that paid the account's debts, oldest first, for a reversal to return.
struct repayments {
  static constexpr std::string_view kind = "repaid";
  paid_lots parts{};
  timestamp at{};
  sequence_number sequence = 0;
  bool operator==(const repayments&) const = default;
  static void fields(auto& v, auto& x) {
    first_fields(v, amount{0}, x.at, x.sequence);
    v.optional("parts", x.parts);
  }
};

/// Of the account's entries of schema 2, only those from `first` to `sequence` may have been refunded. A
/// batch's own entry may have been all the same. It has no name.
struct refunds {
  static constexpr std::string_view kind = "refunds";
  sequence_number first = 0;
  timestamp at{};
  sequence_number sequence = 0;
  bool operator==(const refunds&) const = default;
  static void fields(auto& v, auto& x) { first_fields(v, x.first, x.at, x.sequence); }
};

/// The last plan that took some of the asset.
struct plan {
  static constexpr std::string_view kind = "plan";
  std::int64_t id = 0;
  timestamp at{};
  sequence_number sequence = 0;
  bool operator==(const plan&) const = default;
  static void fields(auto& v, auto& x) { first_fields(v, x.id, x.at, x.sequence); }
};

/// When the first of the open holds lapses, or of the rented items in hand.
struct first_lapse {
  static constexpr std::string_view kind = "due";
  // Its names.
  static constexpr const char* of_holds = "";
  static constexpr const char* of_rentals = "rentals";
  std::optional<timestamp> due{};
  timestamp at{};
  sequence_number sequence = 0;
  bool operator==(const first_lapse&) const = default;
  static void fields(auto& v, auto& x) {
    first_fields(v, amount{0}, x.at, x.sequence);
    v.optional("until", x.due);
  }
};

/// How many of the account's items are rented, in hand or on hold.
struct rented {
  static constexpr std::string_view kind = "rented";
  amount units = 0;
  timestamp at{};
  sequence_number sequence = 0;
  bool operator==(const rented&) const = default;
  static void fields(auto& v, auto& x) { first_fields(v, x.units, x.at, x.sequence); }
};

/// Only time has written between these two versions. It has no name.
struct idle_span {
  static constexpr std::string_view kind = "time";
  std::int64_t from_version = 0;
  std::int64_t to_version = 0;
  timestamp at{};
  sequence_number sequence = 0;
  bool operator==(const idle_span&) const = default;
  static void fields(auto& v, auto& x) {
    first_fields(v, x.from_version, x.at, x.sequence);
    v.optional("version", x.to_version);
  }
};

/// The last few writes that staff made. It has no name.
struct staff_writes {
  static constexpr std::string_view kind = "staff";
  /// Of the latest.
  std::int64_t version = 0;
  timestamp at{};
  sequence_number sequence = 0;
  /// Those before it, newest first.
  std::vector<sequence_number> earlier{};
  bool operator==(const staff_writes&) const = default;
  static void fields(auto& v, auto& x) {
    first_fields(v, x.version, x.at, x.sequence);
    v.optional("earlier", x.earlier);
  }
};

/// What has been made towards the asset's ceiling, in the period of the first of those units.
struct made {
  static constexpr std::string_view kind = "made";
  amount units = 0;
  timestamp since{};
  sequence_number sequence = 0;
  bool operator==(const made&) const = default;
  static void fields(auto& v, auto& x) { first_fields(v, x.units, x.since, x.sequence); }
};

/// The account takes no more writes. It has no name.
struct closed {
  static constexpr std::string_view kind = "closed";
  /// After a merge: the account that took its goods and, unless that was in another database, its entry.
  std::string into{};
  sequence_number into_sequence = 0;
  std::int64_t into_version = 0;
  /// See `move_out`.
  bool with_all = false;
  timestamp at{};
  sequence_number sequence = 0;
  bool operator==(const closed&) const = default;
  static void fields(auto& v, auto& x) {
    first_fields(v, x.into_sequence, x.at, x.sequence);
    v.optional("into", x.into);
    v.optional("version", x.into_version);
    v.optional("with_all", x.with_all);
  }
};

/// It has the name of an account that was merged into this one, or into one that was.
struct merged {
  static constexpr std::string_view kind = "merged";
  timestamp at{};
  sequence_number sequence = 0;
  bool operator==(const merged&) const = default;
  static void fields(auto& v, auto& x) { first_fields(v, amount{0}, x.at, x.sequence); }
};

/// An import opened the account, with an entry for each of its parts. It has no name.
struct imported {
  static constexpr std::string_view kind = "imported";
  /// A digest of all that the import brings.
  std::int64_t id = 0;
  /// The sequences of the first part and of the last. Until it has reached that, the account can't be used.
  sequence_number first = 0;
  sequence_number last = 0;
  bool has_keys = false;
  timestamp at{};
  sequence_number sequence = 0;

  [[nodiscard]] bool is_finished() const { return sequence == last; }
  bool operator==(const imported&) const = default;
  static void fields(auto& v, auto& x) {
    first_fields(v, x.id, x.at, x.sequence);
    v.required("first", x.first);
    v.required("last", x.last);
    v.optional("keys", x.has_keys);
  }
};

/// The `initial` amounts that the account has had, as time has left them. No asset here gets one, even if it
/// has 0. It has no name.
struct initial {
  static constexpr std::string_view kind = "initial";
  amounts given{};
  timestamp at{};
  sequence_number sequence = 0;
  bool operator==(const initial&) const = default;
  static void fields(auto& v, auto& x) {
    first_fields(v, amount{0}, x.at, x.sequence);
    v.optional("given", x.given);
  }
};

/// Of a kind that only an edit of the table could have made. No rule reads it.
struct unknown {
  static constexpr std::string_view kind{};
  amount count = 0;
  timestamp at{};
  sequence_number sequence = 0;
  bool operator==(const unknown&) const = default;
  static void fields(auto& v, auto& x) { first_fields(v, x.count, x.at, x.sequence); }
};

}  // namespace marks

using mark = std::variant<marks::unknown, marks::freeze, marks::limit, marks::periodic_claim, marks::draws,
                          marks::on_hold, marks::debt, marks::regen, marks::expiries, marks::paid,
                          marks::refunds, marks::plan, marks::first_lapse, marks::idle_span,
                          marks::staff_writes, marks::repayments, marks::made, marks::closed, marks::merged,
                          marks::imported, marks::converted, marks::initial, marks::rented>;

/// An empty mark of the type that is stored under this kind.
inline mark blank_mark(std::string_view kind) {
  if (kind == marks::limit::shared_kind) return marks::limit{};
  return [&]<class... Marks>(std::variant<Marks...> found) {
    ((kind == Marks::kind ? void(found = Marks{}) : void()), ...);
    return found;
  }(mark{});
}

struct mark_id {
  std::string kind;
  std::string name;
  auto operator<=>(const mark_id&) const = default;
};

template <class Mark>
mark_id id_of(std::string name = "") {
  return {std::string{Mark::kind}, std::move(name)};
}

inline mark_id id_of_counter(std::string name) {
  return {std::string{marks::limit::shared_kind}, std::move(name)};
}

}  // namespace bursar::economy
