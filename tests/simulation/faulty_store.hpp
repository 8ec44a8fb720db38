// A `memory:` database that fails as a real one can.
#pragma once

#include <random>

#include "persistence/memory/memory_store.hpp"

namespace bursar::test {

/// For one thread.
class faulty_database {
 public:
  /// `run_others` lets the other actors work for a while. It is called wherever a real server could let
  /// another session commit: before a transaction, and between reads that have no snapshot.
  faulty_database(std::mt19937_64& random, std::function<void()> run_others)
      : random_(random), run_others_(std::move(run_others)) {}

  /// Once `*crashed` is set, nothing gets through this connection.
  std::unique_ptr<persistence::store> connect(std::shared_ptr<const bool> crashed);

  /// Lets a COMMIT that is on its way arrive, or ends its session.
  void resolve_late_commit();

  std::shared_ptr<persistence::memory_database> memory = std::make_shared<persistence::memory_database>();
  /// In a thousand.
  unsigned fault_rate = 0;
  /// How often each kind of fault fired.
  std::map<std::string, int> faults;

 private:
  class connection;
  using writes = std::vector<persistence::change_set>;

  bool strikes(const std::string& fault, unsigned weight = 1);
  void let_others_run();

  std::mt19937_64& random_;
  std::function<void()> run_others_;
  bool are_others_running_ = false;
  /// The transaction of a lost connection, whose COMMIT hasn't arrived yet. It stands for a lock on
  /// everything.
  writes late_commit_;
};

}  // namespace bursar::test
