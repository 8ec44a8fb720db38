#pragma once

#include "tests/support/game.hpp"

namespace bursar::test {

/// The plain catalog, with gems that are paid and tradable, and any more lines.
inline std::string paid_catalog(std::string_view more = {}) {
  return plain_catalog_with("[assets.gems_paid]", "[assets.gems_paid]\npaid = true\ntradable = true")
      .append(more);
}

inline amounts gems(amount units) {
  return {{"gems_paid", units}};
}

class Money : public Game {
 protected:
  Money() : Game(paid_catalog()) {}

  /// Packs of 100 gems.
  result claim(const std::string& account, const std::string& receipt, amount packs = 1) {
    return send(account, reward{"gem_pack", receipt, packs, payment{"JPY", 1000 * packs, "apple"}});
  }

  result charge_back(const result& claimed) {
    return send(claimed.account, refund{.of = claimed.transaction, .debt = true});
  }

  result pay(const std::string& from, const std::string& to, const amounts& assets) {
    return send(from, transfer{{{from, to, assets}}});
  }

  amounts debts(const std::string& account) { return send(account, balance{}).debts; }
};

}  // namespace bursar::test
