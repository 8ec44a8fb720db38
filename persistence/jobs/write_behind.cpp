#include "persistence/jobs/write_behind.hpp"

#include <boost/crc.hpp>

#include "codec/unsaved.hpp"

namespace bursar::persistence {
namespace {

/// Past this, carrying them in each row costs more than saving them.
constexpr std::size_t max_unsaved_bytes = 512;

/// It depends on the sequences alone, so the bound holds whichever engines have written. The offset keeps
/// accounts that advance in step from all saving in one commit.
bool is_save_due(const economy::account_view& account) {
  boost::crc_32_type offset;
  offset.process_bytes(account.id().data(), account.id().size());
  const auto period_of = [&](const economy::head& last) {
    return (static_cast<std::uint64_t>(last.sequence) + offset.checksum()) / rows_between_saves;
  };
  return period_of(account.changes().head) != period_of(account.basis());
}

}  // namespace

void add_balances(submission& made, const economy::account_view& account, std::string_view unsaved,
                  saving policy) {
  const auto last_entry = account.last_entry();
  if (!last_entry) return;
  auto waiting = codec::decode_unsaved(unsaved);
  const bool defers = policy == saving::now_and_then && !is_save_due(account);
  for (const auto& [asset, units] : account.changes().balances) {
    // A new asset gets its row at once, so that `current_balances` has only amounts to replace.
    if (waiting.contains(asset) || (defers && account.had_before(asset))) {
      waiting[asset] = units;
    } else {
      made.changes.put(balance_row{account.id(), asset, units});
    }
  }
  if (defers) {
    auto carried = codec::encode_unsaved(waiting);
    if (carried.size() <= max_unsaved_bytes) {
      made.changes.rows.at(*last_entry).unsaved = std::move(carried);
      return;
    }
  }
  for (const auto& [asset, units] : waiting) made.changes.put(balance_row{account.id(), asset, units});
}

job_request to_save(const basis& known, std::string_view unsaved, const published_catalog& catalog) {
  submission made{.catalog = catalog.stamp,
                  .changes = {.fences = {fence_after({known.account, known.head.value().sequence})}}};
  for (const auto& [asset, units] : codec::decode_unsaved(unsaved))
    made.changes.put(balance_row{known.account, asset, units});
  // It lacks `inserts_in_each_account`, and so is checked first: an idle account has often changed engines.
  return {.task = std::move(made), .accounts = {known}};
}

}  // namespace bursar::persistence
