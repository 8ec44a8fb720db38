#include "economy/log/places.hpp"

namespace bursar::economy {
namespace {

/// No row is at sequence 0, so that stands for one which a damaged id doesn't tell.
std::vector<sequence_number> sequences_in(const std::string& transaction) {
  return parse_transaction_id(transaction).value_or(transaction_id{{}, {0}}).sequences;
}

}  // namespace

position own_place(const entry& any_side) {
  return {any_side.request->account, sequences_in(any_side.transaction).front()};
}

std::vector<position> places_of(const entry& own) {
  const auto sequences = sequences_in(own.transaction);
  std::vector<position> places{{own.request->account, sequences.front()}};
  for (auto& account : other_sides(own)) {
    // A refusal has no other side.
    if (places.size() < sequences.size()) places.push_back({std::move(account), sequences[places.size()]});
  }
  return places;
}

std::optional<position> batch_place(const entry& step) {
  if (step.batch.empty()) return std::nullopt;
  const auto& owner = step.remarks.batch_account;
  return position{owner.empty() ? step.account : owner, sequences_in(step.batch).front()};
}

}  // namespace bursar::economy
