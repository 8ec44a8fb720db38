#include "persistence/background/lease.hpp"

namespace bursar::persistence {

lease::lease(std::string name, std::chrono::milliseconds term, const environment& shared)
    : name_(std::move(name)), term_(term), shared_(shared), holder_(random_id<holder_id>(shared.random)) {}

bool lease::keep(store& db) {
  const auto asked_at = shared_.now();
  if (token_ && asked_at < renew_at_) return true;
  const unit_of_work transaction{db, isolation::latest};
  const auto current = db.read(query::lock_lease{name_});
  const bool ours = current.holder == holder_;
  if (!ours) token_.reset();
  if (!ours && current.left.count() > 0) return false;
  const auto token = ours ? current.token : current.token + 1;
  db.apply(change::put_lease{name_, {holder_, token, term_}});
  db.make_durable();
  token_ = token;
  renew_at_ = asked_at + term_ / 3;
  return true;
}

bool lease::fenced(store& db, const std::function<void()>& writes) {
  if (!token_) return false;
  const unit_of_work transaction{db, isolation::latest};
  const auto current = db.read(query::lock_lease{name_});
  if (current.holder != holder_ || current.token != token_) {
    token_.reset();
    return false;
  }
  writes();
  db.make_durable();
  return true;
}

void lease::release(store& db) {
  fenced(db, [&] { db.apply(change::put_lease{name_, {holder_id::none, token_.value_or(0), {}}}); });
  token_.reset();
}

}  // namespace bursar::persistence
