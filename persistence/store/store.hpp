// The statements that the protocol is built from. MySQL and `memory:` differ only below this interface.
#pragma once

#include <functional>
#include <memory>

#include "persistence/store/changes.hpp"
#include "persistence/store/queries.hpp"
#include "persistence/store/store_error.hpp"

namespace bursar::persistence {

enum class isolation {
  /// Each statement sees what has been committed by then.
  latest,
  /// Every statement sees the same moment.
  snapshot,
  /// The same, for a reader that takes no lock. The server waits minutes for it, in this unit and until the
  /// next.
  patient_snapshot,
  /// Each statement also sees what open transactions have written. Nothing may be built on it.
  uncommitted,
};

/// One connection, for one thread at a time. Each call may block, and may throw `store_error`.
///
/// Reads and writes belong inside a `unit_of_work`, and run in their order. They may wait to be sent until an
/// answer is needed. So a failure may be thrown by a later call, at the latest by `make_durable`, and nothing
/// after it is run.
///
/// With nothing to read or write, a call costs nothing.
class store {
 public:
  store() = default;
  store(const store&) = delete;
  store& operator=(const store&) = delete;
  virtual ~store() = default;

  /// Connects if need be.
  virtual void begin(isolation) = 0;
  /// Returns only once the commit is durable. It fails on a server that is `read_only` or has a `risk`.
  virtual void make_durable() = 0;
  /// Rolls back what isn't durable.
  virtual void end() noexcept = 0;
  /// For all statements so far.
  virtual acknowledgement acknowledge() = 0;
  /// Says that no statement follows, so that the end needs no round trip of its own.
  virtual void expect_end() = 0;

  virtual void answer(const any_query&) = 0;
  /// Writes them as one change set.
  virtual void write_all(list_of<change_set>) = 0;

  template <class Query>
  later<typename Query::answer> ask(const Query& query) {
    later<typename Query::answer> found;
    answer(asked<Query>{query, found});
    return found;
  }

  template <class Query>
  typename Query::answer read(const Query& query) {
    return ask(query).get();
  }

  void write(const change_set& changes) { write_all(std::array{&changes}); }

  void apply(other_change one) {
    change_set changes;
    changes.others.push_back(std::move(one));
    write(changes);
  }
};

/// Opens another connection to one database. It is thread-safe, and doesn't block.
using store_factory = std::function<std::unique_ptr<store>()>;

/// A transaction. It is rolled back unless it was made durable.
class unit_of_work {
 public:
  unit_of_work(store& db, isolation level) : db_(db) { db.begin(level); }
  unit_of_work(const unit_of_work&) = delete;
  unit_of_work& operator=(const unit_of_work&) = delete;
  ~unit_of_work() { db_.end(); }

 private:
  store& db_;
};

}  // namespace bursar::persistence
