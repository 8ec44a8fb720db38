// One account's record of one outcome.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "economy/log/account.hpp"

namespace bursar::economy {

struct ledger_line {
  std::string asset;
  amount change = 0;
  amount balance_after = 0;
  bool operator==(const ledger_line&) const = default;
};

struct refusal {
  error_code error = error_code::none;
  std::string message;
  refusal_details details;
  bool operator==(const refusal&) const = default;
};

/// What there is to say of an outcome beside its ledger lines. For most there is nothing.
struct remarks {
  std::optional<economy::refusal> refusal{};
  amounts discarded{};
  amounts shortfall{};
  /// Units counted against the offer's stock.
  amount stock_units = 0;
  bool operator==(const remarks&) const = default;
};

struct entry {
  std::string account;
  sequence_number sequence = 0;
  std::string transaction;
  std::int64_t version = 0;
  timestamp time{};
  std::int64_t catalog_version = 0;
  /// Never null. For the other party of a transfer, its account is not this entry's.
  std::shared_ptr<const bursar::request> request;
  std::vector<ledger_line> lines;
  economy::remarks remarks;
};

result to_result(const entry&);
transaction to_transaction(const entry&);

/// What a transaction's id is made of, so that its rows can be found with no index.
struct transaction_id {
  commit_id commit{};
  /// Its place in the request's account, then in each of `other_parties`.
  std::vector<sequence_number> sequences;
};

std::string format_transaction_id(commit_id, std::span<const sequence_number>);

/// Empty unless Bursar could have made `text`.
std::optional<transaction_id> parse_transaction_id(std::string_view text);

/// The commit alone, or zero if `transaction` names none.
commit_id commit_of(std::string_view transaction);

}  // namespace bursar::economy
