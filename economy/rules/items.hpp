// What the rules that make or take items share.
#pragma once

#include "economy/rules/rules.hpp"

namespace bursar::economy {

/// The items that a request names in one account.
struct found_items {
  /// Of those that the account has, each one's last step.
  std::vector<item_record> items{};
  /// `item_not_held`, or else `item_changed`.
  std::optional<refusal> refused{};
};

/// Ends a page of entries early once it has `max_page_bytes`.
class page_room {
 public:
  void add(const entry&);
  [[nodiscard]] bool is_full() const { return bytes_ >= max_page_bytes; }

 private:
  std::size_t bytes_ = 0;
};

/// Call it before any refusal, so that one load brings the items with their account.
found_items find_in_inventory(const std::string& account, std::span<const item_ref>, const situation&);

/// `not_tradable` unless all these may leave `account` for another.
std::optional<refusal> check_tradable(const std::string& account, const amounts&,
                                      std::span<const item_record>, const situation&);

/// `invalid` if so many more would take the request past the items that it may make.
std::optional<result> check_room_for_items(amount wanted, const situation&);

/// `unavailable` if a step that these effects take has been taken, so that `item_state` is behind the log.
std::optional<result> check_steps_are_new(const effects&, const situation&);

}  // namespace bursar::economy
