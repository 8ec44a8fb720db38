// What a round asks of the database, and what comes back.
#pragma once

#include <variant>

#include "economy/draft.hpp"
#include "economy/work.hpp"
#include "persistence/catalogs.hpp"
#include "persistence/jobs/gate.hpp"
#include "persistence/randomness.hpp"

namespace bursar::persistence {

/// An account, and its head as the asker knows it.
struct basis {
  std::string account;
  /// Empty if the asker knows nothing.
  std::optional<economy::head> head;
  /// The last repair before the asker loaded it.
  repair_stamp repair{};

  [[nodiscard]] bool is_current(const account_row& last, repair_stamp latest) const {
    return head == last.head && repair == latest;
  }
};

/// A read of one moment: the job's accounts, and these.
struct load {
  economy::questions questions{};
  /// It reads large rows whole, in the order of their questions, until they have this many bytes. A question
  /// that needs another gets no answer.
  std::size_t room_bytes = 0;
};

/// Units to add to a count of `stock`, and what its `net_sold` may reach.
struct stock_sale {
  std::string offer;
  amount units = 0;
  amount stock = 0;
  /// The first sale makes its row. The lock of another row of the same sale stands in for it, unless it is a
  /// tally.
  bool may_have_no_row = false;
};

/// A draft's rows, to be committed all or none.
struct submission {
  catalog_stamp catalog{};
  /// It writes the row of each account that the draft has read, if only to compare and lock it.
  change_set changes{};
  std::vector<stock_sale> sales{};
  /// Those of the rows, and their catalog's calendar, for the totals.
  std::vector<economy::entry> entries{};
  economy::calendar calendar{};
  /// The keys of the rows whose accounts have archived some, which no unique index tests.
  std::vector<account_key> keys_to_test{};
};

/// All but the entries, and what is for `add_account`.
submission to_submission(const economy::draft&, const published_catalog&);

/// Gives up a turn that no commit will use.
struct turn_release {};

/// A place in the line for some contended accounts. A load takes it, and a submission uses it up.
struct turn {
  holder_id holder = holder_id::none;
  std::vector<std::string> accounts{};
};

/// Waits for a share of the engine. It needs no connection: see `heavy_line`.
struct share_request {
  economy::work_share share;
};

struct job_request {
  std::variant<load, submission, turn_release, share_request> task;
  std::vector<basis> accounts{};
  /// Of the requests that wait for it.
  std::vector<std::shared_ptr<gate>> gates{};
  /// The first of their deadlines.
  std::chrono::steady_clock::time_point due = std::chrono::steady_clock::time_point::max();
  /// What the reads among them weigh, with one for each write.
  std::size_t weight = 0;
  /// Its round has a large share of the engine.
  bool is_large = false;
  persistence::turn turn{};
  /// One of its accounts was locked when last tried, so it tests for locks first, and shares no group.
  bool expects_lock = false;
  /// Of the clock that its requests were decided by. Empty if it has none.
  std::optional<clock_offset> clock{};
};

struct stored_account {
  economy::account_state state;
  /// As in its row.
  std::string recent_balances{};
  std::string recent_made{};
};

namespace verdicts {

/// The submission is committed, the turn is given up, or the share is granted.
struct done {};

struct loaded {
  /// Of the accounts whose basis wasn't current.
  std::map<std::string, stored_account> states;
  /// Apart, since every job has room for the largest verdict.
  std::unique_ptr<economy::facts> facts;
  catalog_cache::entry catalog;
  repair_stamp repair{};
  /// Of the rows that it had no room for.
  std::size_t bytes_left_out = 0;
};

/// The load wasn't made, since its turn hasn't come.
struct waiting {};

/// Another owner has written these accounts, or is due to.
struct stale {
  std::vector<std::string> accounts{};
  /// That owner has a turn.
  bool stood_back = false;
};

/// A guess about a key, a claim, a stock or the catalog was wrong.
struct misinformed {};

/// Another session holds a lock that the submission needs.
struct locked {
  /// Empty if the lock can't be traced to an account.
  std::vector<std::string> accounts{};
  /// Those of them that no engine was seen to be writing. An engine's lock ends by itself; these may not.
  std::vector<std::string> from_outside{};
};

/// One of its requests has been answered already, or is too near its deadline.
struct expired {};

/// It never will be done.
struct failed {
  std::string cause;
  /// If the rows of one account are at fault.
  std::optional<std::string> account{};
  /// Damage to a row that only some of the requests may need.
  bool is_damage = false;
};

}  // namespace verdicts

using verdict = std::variant<verdicts::done, verdicts::loaded, verdicts::waiting, verdicts::stale,
                             verdicts::misinformed, verdicts::locked, verdicts::expired, verdicts::failed>;

/// What the workers remember between their attempts at a job.
struct attempts {
  int failures = 0;
  /// How many of those left its COMMIT in doubt.
  int doubts = 0;
  /// Its group has waited for a lock.
  bool met_lock = false;
};

/// One thread has it at a time.
struct job {
  job_request request;
  attempts tried{};
  /// Empty until it is finished.
  std::optional<persistence::verdict> verdict{};

  [[nodiscard]] bool tests_for_locks() const { return request.expects_lock || tried.met_lock; }

  template <class Verdict>
  [[nodiscard]] bool ended_as() const {
    return verdict && std::holds_alternative<Verdict>(*verdict);
  }
};

using job_ptr = std::shared_ptr<job>;

/// Jobs of one kind for one transaction. An empty group keeps the connection and the catalog fresh.
struct group {
  std::vector<job_ptr> jobs{};
  /// Since when its COMMIT has been in doubt.
  std::optional<std::chrono::steady_clock::time_point> in_doubt_since{};
};

std::vector<const std::string*> accounts_of(std::span<const job_ptr>);

/// Names a job in a log line.
std::string describe(const job&);

}  // namespace bursar::persistence
