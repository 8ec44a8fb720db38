// What an account asks of the database, and what comes back.
#pragma once

#include <variant>

#include "economy/draft.hpp"
#include "persistence/catalogs.hpp"
#include "persistence/jobs/gate.hpp"

namespace bursar::persistence {

/// An account, and its last row as the asker knows it.
struct basis {
  std::string account;
  /// Empty if the asker knows nothing.
  std::optional<economy::head> head;
};

/// A read of one moment.
struct load {
  /// The questions are about the first account.
  economy::questions questions{};

  /// The answers. A state is there only if the asker's head wasn't the last.
  std::vector<std::optional<economy::account_state>> states{};
  economy::facts facts{};
  catalog_cache::entry catalog{};
};

/// Units of an offer, and the stock that they must fit in.
struct stock_sale {
  std::string offer;
  amount units = 0;
  amount stock = 0;
};

/// A draft's rows, to be committed all or none.
struct submission {
  catalog_stamp catalog{};
  std::vector<codec::row> rows;
  std::vector<balance_row> balances;
  std::vector<mark_row> marks;
  std::vector<mark_row> deleted_marks;
  std::vector<claim_row> claims;
  std::vector<stock_sale> sales;
};

submission to_submission(const economy::draft&, const published_catalog&);

/// Gives up a turn that no commit will use.
struct turn_release {};

enum class verdict {
  done,
  /// Another owner wrote first, or is due to.
  stale,
  /// A guess about a key, a claim, a stock or the catalog was wrong.
  misinformed,
  /// One of its requests has been answered already, or is too near its deadline.
  expired,
  /// It never will be done, for the reason in `fault`.
  failed,
};

/// One thread has it at a time.
struct job {
  std::variant<load, submission, turn_release> task;
  std::vector<basis> accounts;
  /// Of the requests that wait for it.
  std::vector<std::shared_ptr<gate>> gates;
  /// The first of their deadlines, and the sum of their weights.
  std::chrono::steady_clock::time_point due = std::chrono::steady_clock::time_point::max();
  std::size_t weight = 0;
  /// A load takes a turn at the accounts under this id. A submission uses it up.
  holder_id turn = holder_id::none;
  /// Its accounts were locked when last tried, so it must not share a group.
  bool alone = false;
  /// Its group has waited for a lock, so from now on it tests for one first.
  bool met_lock = false;

  /// Empty until it is finished.
  std::optional<persistence::verdict> verdict;
  std::string fault;
  int failures = 0;
  /// How many of those left its COMMIT in doubt.
  int doubts = 0;
};

using job_ptr = std::shared_ptr<job>;

/// Jobs of one kind for one transaction. An empty group keeps the connection and the catalog fresh.
struct group {
  std::vector<job_ptr> jobs{};
  /// Since when its COMMIT has been in doubt.
  std::optional<std::chrono::steady_clock::time_point> in_doubt_since{};
};

/// Names a job in a log line.
std::string describe(const job&);

}  // namespace bursar::persistence
