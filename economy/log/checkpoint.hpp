// What archived entries leave in the database in their place, so that every other table still follows from
// the log. `kind` and `fields` give the stored form.
#pragma once

#include "economy/log/records.hpp"

namespace bursar::economy {

/// An account as its archived entries leave it. A replay starts here.
struct checkpoint {
  static constexpr const char* kind = "account:";
  archive_end end{};
  timestamp time{};
  /// With a zero for each asset that it once had.
  amounts balances{};
  std::vector<mark_record> marks{};
  /// Each change has only a lot as it is left, and its hold.
  std::vector<paid_record> lots{};
  /// Of the archived rows that the database keeps: their number, and the sum of their sequences.
  std::int64_t kept_rows = 0;
  std::int64_t kept_sum = 0;
  /// By asset: the latest expiry of the units that receipts gave, or the least time if none has one.
  std::map<std::string, timestamp> receipt_expiries{};

  // The rest is what the audit's checks carry from row to row.
  amounts drift{};
  std::vector<std::string> unique_assets{};
  sequence_number accepted_at = 0;
  std::int64_t catalog_version = 0;
  sequence_number catalog_since = 0;
  bool lacks_marks = false;

  bool operator==(const checkpoint&) const = default;
  static void fields(auto& v, auto& x) {
    v.required("sequence", x.end.sequence);
    v.required("version", x.end.version);
    v.required("before", x.end.before);
    v.required("time", x.time);
    v.optional("balances", x.balances);
    v.optional("marks", x.marks);
    v.optional("lots", x.lots);
    v.optional("kept_rows", x.kept_rows);
    v.optional("kept_sum", x.kept_sum);
    v.optional("receipts", x.receipt_expiries);
    v.optional("drift", x.drift);
    v.optional("unique", x.unique_assets);
    v.optional("accepted_at", x.accepted_at);
    v.optional("catalog", x.catalog_version);
    v.optional("since", x.catalog_since);
    v.optional("lacks_marks", x.lacks_marks);
  }
};

/// An item as the last of its archived steps leaves it.
struct item_checkpoint {
  static constexpr const char* kind = "item:";
  placed_item placed{};
  /// How many are archived. Another account may still have an earlier one.
  std::int64_t steps = 0;
  /// The database keeps the entry of that step, so a reversal may yet undo it.
  bool is_kept = false;

  static void fields(auto& v, auto& x) {
    v.required("at", x.placed.at);
    v.required("last", x.placed.last);
    v.required("steps", x.steps);
    v.optional("kept", x.is_kept);
  }
};

/// What archived entries have added to one row of `stock`.
struct sales_checkpoint {
  static constexpr const char* kind = "sales:";
  amount units = 0;

  static void fields(auto& v, auto& x) { v.required("units", x.units); }
};

/// One file of the archive. It has rows in key order, and only those that have `moved` count.
struct archive_file {
  static constexpr const char* kind = "file:";
  std::string name{};
  std::int64_t rows = 0;
  std::int64_t moved = 0;
  /// The sum of `codec::digest_without_notes` over the rows that have moved.
  std::int64_t digest = 0;
  std::string first_account{};
  std::string last_account{};
  timestamp earliest = timestamp::max();
  timestamp latest = timestamp::min();
  bool keeps_keys = true;

  static void fields(auto& v, auto& x) {
    v.required("name", x.name);
    v.required("rows", x.rows);
    v.required("moved", x.moved);
    v.required("digest", x.digest);
    v.required("first_account", x.first_account);
    v.required("last_account", x.last_account);
    v.required("earliest", x.earliest);
    v.required("latest", x.latest);
    v.required("keeps_keys", x.keeps_keys);
  }
};

/// The whole archive.
struct archive_summary {
  static constexpr const char* kind = "summary";
  /// Rises with each change to the archive's tables.
  std::int64_t commits = 0;
  /// How many have been begun, and the name of the last if its rows haven't all moved.
  std::int64_t files = 0;
  std::string unfinished{};
  /// The sum of every account's `archive_end::sequence`, and the latest of their times.
  std::int64_t sequences = 0;
  timestamp before = timestamp::min();

  static void fields(auto& v, auto& x) {
    v.required("commits", x.commits);
    v.required("files", x.files);
    v.optional("unfinished", x.unfinished);
    v.required("sequences", x.sequences);
    v.required("before", x.before);
  }
};

}  // namespace bursar::economy
