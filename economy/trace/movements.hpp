// How an entry moved its account's goods, in the terms that a trace needs.
#pragma once

#include <memory>

#include "economy/log/entry.hpp"

namespace bursar::economy {

/// A counted asset, or one item.
struct good {
  std::string asset;
  std::string item{};
  auto operator<=>(const good&) const = default;
};

/// What a purchase, its refund or a conversion took from its account and gave it.
struct exchanged_goods {
  std::map<good, amount> taken;
  std::map<good, amount> given;
};

/// What left, or came back. What came from another account is in that account's movement.
struct movement {
  struct delivery {
    position to;
    amount units = 0;
    /// The receiver gave something for them.
    bool is_sale = false;
  };

  /// In order. They leave the balance or, with `ended_hold`, that hold.
  std::vector<delivery> deliveries{};
  /// Spent, taken or lapsed.
  amount used = 0;
  /// It was a plan that took them.
  bool by_plan = false;
  /// With that: the entry after which the plan found them. The account may have sent as many away since, and
  /// those were then its own.
  sequence_number found_after = 0;
  /// What the refund of a traced transaction took, or made the account owe, marked or not.
  amount undone = 0;
  /// What came and paid a debt.
  amount repaid = 0;

  amount set_aside = 0;
  /// With `set_aside`: the hold's transaction.
  std::string hold{};
  sequence_number ended_hold = 0;
  /// Of that hold. The rest returned.
  amount captured = 0;
  /// All that is on hold becomes the goods of `exchange`. The holds then return nothing that counts.
  bool converts_holds = false;

  /// Where `refunded` and `returned_to` are, if that is an account that was merged into this one.
  std::string refunded_in{};
  /// The entry of whose `used` so many came back.
  sequence_number refunded = 0;
  amount given_back = 0;

  /// Where a purchase or a refund has taken this good, and given others.
  std::shared_ptr<const exchanged_goods> exchange{};
  /// For a refund: the entry whose goods it takes back.
  sequence_number returned_to = 0;
};

/// Whether `movements_of` needs all the transaction's entries.
bool needs_sides(const entry&);

std::map<good, movement> movements_of(const entry&, std::span<const entry> sides);

/// For the refund of a transaction that gave the account this good: what leaves is taken back, and goes
/// nowhere.
void count_as_undone(const entry& refund, const good&, movement&);

/// The accounts whose transfer or capture brought the entry's account something.
std::set<std::string> givers_to(const entry&);

/// What the entry added to what its account owns.
std::map<good, amount> gains_of(const entry&);

}  // namespace bursar::economy
