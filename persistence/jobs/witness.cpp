#include "persistence/jobs/witness.hpp"

namespace bursar::persistence {
namespace {

bool is_stored(store& db, const codec::row& witness) {
  require_writer(db.read(query::survey{}).read_only);
  const auto found = db.read(query::rows{std::array{codec::position{witness.account, witness.sequence}}});
  // Another process may have put the same request in the same place, but not under this nonce.
  return !found.empty() && found.front().transaction == witness.transaction;
}

}  // namespace

bool has_landed(store& db, const codec::row& witness) {
  try {
    const unit_of_work transaction{db, isolation::latest};
    if (is_stored(db, witness)) return true;
    // The COMMIT may still be on its way. On its own server, this insert waits for it. In a cluster it may be
    // on another member, and of two commits that write one row, only the first is let through.
    db.write({.fences = {witness}});
    db.make_durable();
    return false;
  } catch (const store_error& cause) {
    if (cause.kind() != failure::duplicate) throw;
  }
  const unit_of_work transaction{db, isolation::latest};
  return is_stored(db, witness);
}

}  // namespace bursar::persistence
