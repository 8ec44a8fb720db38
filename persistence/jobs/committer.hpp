// Group commit.
#pragma once

#include "persistence/jobs/jobs.hpp"
#include "persistence/store/accounts.hpp"

namespace bursar::persistence {

enum class commit_outcome {
  durable,
  rolled_back,
  /// Nothing can tell any more. The jobs fail with their gates locked, so their callers hear `unknown`.
  archived,
};

/// The lock that was awaited is a stock's, and no account's.
struct stock_locked : store_error {
  explicit stock_locked(const store_error& cause) : store_error(cause) {}
};

class committer {
 public:
  committer(store& db, catalog_cache& catalogs, bool events)
      : db_(db), catalogs_(catalogs), events_(events) {}

  /// Writes the submissions in one transaction, less those that it sends back, and gives each its verdict.
  ///
  /// A gate that closes during the write rolls it back, and the other jobs are left without a verdict. More
  /// of them are likely to be near their deadlines, and would each roll back another try.
  ///
  /// If it throws, those that have no verdict weren't written. After `failure::in_doubt` they may have been,
  /// and their gates stay locked until `settle`.
  void write(std::vector<job_ptr>);

  /// After `write`: finds out which of the locks in the jobs' verdicts are from outside.
  void trace_locks(std::span<const job_ptr>);

  /// Finds out what became of a COMMIT in doubt. If it throws `store_error`, that is still open.
  commit_outcome settle(std::span<const job_ptr>);

 private:
  void try_write(std::vector<job_ptr>&);
  [[nodiscard]] bool needs_precheck(std::span<const job_ptr>) const;
  void precheck_heads_after(std::size_t group_size);
  void precheck(std::vector<job_ptr>&);
  /// In one round trip. False if a check failed, so that what is written mustn't be committed.
  bool write_and_check(std::vector<job_ptr>&, bool was_prechecked);
  void check_bases(std::vector<job_ptr>&, const survey&, std::span<const turn_row>, account_rows);
  void send_back_locked(std::vector<job_ptr>&);
  bool check_keys_and_claims(std::vector<job_ptr>&);
  void write_rows(std::span<const job_ptr>);

  store& db_;
  catalog_cache& catalogs_;
  bool events_;
  /// For this many more groups, read the accounts' rows and the stock before any write. That
  /// costs a round trip, which is less than a group that is written twice.
  std::size_t head_prechecks_left_ = 0;
  /// Likewise, look for keys and claims.
  int key_prechecks_left_ = 0;
};

}  // namespace bursar::persistence
