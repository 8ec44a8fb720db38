#include "economy/rules/posting.hpp"
#include "economy/rules/rules.hpp"

namespace bursar::economy {

outcome rule(const grant& op, const situation& s) {
  if (auto invalid = check_declared(op.assets, s)) return *invalid;
  if (auto refused = check_version(s)) return *refused;
  posting wallet{s.books.owner(), s.catalog};
  effects made;
  made.remarks.discarded = wallet.give_or_discard(op.assets);
  if (auto refused = wallet.finish(made.lines.front())) return *refused;
  return made;
}

outcome rule(const spend& op, const situation& s) {
  if (auto invalid = check_declared(op.assets, s, pools::allowed)) return *invalid;
  if (auto refused = check_not_frozen(s)) return *refused;
  if (auto refused = check_version(s)) return *refused;
  posting wallet{s.books.owner(), s.catalog};
  effects made;
  if (auto refused = wallet.pay(op.assets)) return *refused;
  if (auto refused = wallet.finish(made.lines.front())) return *refused;
  return made;
}

}  // namespace bursar::economy
