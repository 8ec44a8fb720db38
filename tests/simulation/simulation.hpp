#pragma once

#include "persistence/memory/memory_store.hpp"
#include "tests/support/process.hpp"

namespace bursar::test {

struct attempt {
  request asked;
  std::vector<result> answers{};
  /// Its engine crashed before it answered.
  bool unheard = false;
};

struct read_attempt {
  request asked;
  /// The newest version of the account that any caller had been told of.
  std::int64_t known_version = 0;
  std::vector<result> answers{};
};

template <class Row>
std::vector<Row> all_rows(const persistence::memory_tables& tables) {
  std::vector<Row> all;
  for (const auto& owner : tables.rows<Row>().owners())
    std::ranges::copy(tables.rows<Row>().of(owner), std::back_inserter(all));
  return all;
}

struct simulation_record {
  /// Without what some seeds add for the run itself.
  std::string catalog;
  /// The catalog has `workload::season`.
  bool has_a_season = false;
  std::vector<attempt> attempts;
  std::vector<read_attempt> reads;
  std::vector<event> events;
  /// As the engines logged them.
  std::vector<std::string> broken_invariants;
  std::shared_ptr<persistence::memory_database> database;
  /// The folder of its archive.
  std::shared_ptr<temporary_directory> archive = std::make_shared<temporary_directory>();
  /// What audits found while the game and the archivers went on.
  std::vector<std::string> false_alarms;
  /// The database went back to an earlier state, as after a failover to a replica that lagged.
  bool lost_tail = false;
  /// How often each kind of fault fired.
  std::map<std::string, int> faults;
};

/// Runs three engines on one faulty database in virtual time, on one thread. The seed decides everything: the
/// requests, the order of messages, and the faults.
simulation_record simulate(std::uint64_t seed);

}  // namespace bursar::test
