#pragma once

#include <gmock/gmock.h>

#include "books/audit/account_tables.hpp"
#include "codec/catalog_file.hpp"
#include "economy/decide.hpp"
#include "persistence/jobs/jobs.hpp"
#include "persistence/jobs/write_behind.hpp"
#include "persistence/memory/memory_store.hpp"

namespace bursar::books {

using texts = std::vector<std::string>;

/// True entries from the rules, with no engine, for a test to damage. It is inside a unit of work on
/// `memory:`.
class Books : public testing::Test {
 protected:
  /// Returns the entry of the request's own account.
  economy::entry run(const std::string& account, operation op) {
    const bool has_key = !std::holds_alternative<reward>(op);
    const request asked{account, has_key ? "key-" + std::to_string(entries.size()) : "", std::move(op)};
    economy::decide(std::make_shared<request>(asked), draft, terms, {});
    entries.assign(draft.entries().begin(), draft.entries().end());
    const auto own = std::find_if(entries.rbegin(), entries.rend(),
                                  [&](const auto& each) { return each.account == account; });
    EXPECT_FALSE(own->remarks.refusal) << own->remarks.refusal->message;
    return *own;
  }

  /// What a commit of all the entries would write, but for the accounts' rows, balances and stock.
  [[nodiscard]] change_set changes() const {
    auto all = to_submission(draft, {.terms = terms}).changes;
    for (const auto& [id, account] : draft.accounts()) add_account(all, account, "", "");
    all.accounts.clear();
    return all;
  }

  /// Of `entries`, which a test may have changed.
  account_replay replay(const std::string& account) {
    account_replay log{account};
    for (const auto& each : entries) {
      if (each.account == account) log.add(codec::encode(each), *db, old);
    }
    return log;
  }

  static texts damage_in(const account_replay& log) {
    texts told;
    findings found{[&](const std::string& mismatch) { told.push_back(mismatch); }};
    log.report_damage(found);
    return told;
  }

  const economy::catalog terms = codec::parse_catalog(R"(
    assets.gold.tradable = true
    assets.gems.paid = true
    assets.blade = { unique = true, tradable = true }
    offers.rare = { price.gold = 5, grants.blade = 1, stock = 9 }
    rewards.pack = { grants.gems = 10, exclusive = true }
    rewards.daily = { grants.gold = 1, every = "day" })",
                                                      "catalog");
  const economy::account_state new_account{};
  const economy::facts no_facts{};
  std::function<std::uint64_t()> random = [next = std::uint64_t{0}]() mutable { return ++next; };
  economy::draft draft{{[this](const std::string& /*account*/) { return &new_account; }, no_facts, random}};
  std::vector<economy::entry> entries;
  std::unique_ptr<store> db = open_memory_store(std::make_shared<memory_database>());
  unit_of_work transaction{*db, isolation::latest};
  old_records old;
};

template <class Record>
Record& first_record(economy::entry& of) {
  const auto is_wanted = [](const economy::record& each) { return std::holds_alternative<Record>(each); };
  return std::get<Record>(*std::ranges::find_if(of.records.value(), is_wanted));
}

}  // namespace bursar::books
