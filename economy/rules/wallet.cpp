#include "economy/rules/posting.hpp"
#include "economy/rules/rules.hpp"

namespace bursar::economy {

outcome rule(const grant& op, const situation& s) {
  if (auto invalid = check_declared(op.assets, s)) return *invalid;
  if (auto refused = check_version(s)) return *refused;
  posting wallet{s};
  effects made;
  made.remarks.discarded = wallet.give_or_discard(op.assets);
  return wallet.finish(std::move(made));
}

outcome rule(const spend& op, const situation& s) {
  if (auto invalid = check_declared(op.assets, s, pools::allowed)) return *invalid;
  if (auto refused = check_not_frozen(s.owner(), s)) return *refused;
  if (auto refused = check_version(s)) return *refused;
  posting wallet{s};
  if (auto refused = wallet.pay(op.assets)) return *refused;
  return wallet.finish();
}

}  // namespace bursar::economy
