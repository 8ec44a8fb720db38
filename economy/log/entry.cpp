#include "economy/log/entry.hpp"

#include <charconv>

#include <fmt/compile.h>

#include "economy/request/limits.hpp"
#include "economy/request/requests.hpp"

namespace bursar::economy {
namespace {

/// Those that neither its ledger lines nor its remarks show.
void add_effects_of_records(const entry& stored, result& reply) {
  stored.for_each<item_record>([&](const item_record& each) { reply.items.push_back(each.item); });
  stored.for_each<debt_record>([&](const debt_record& each) {
    if (each.owed != 0) reply.owed[each.asset] = each.owed;
  });
  stored.for_each<hold_record>([&](const hold_record& opened) { reply.set_aside = opened.assets; });
  stored.for_each<hold_end_record>([&](const hold_end_record& end) {
    for (const auto& [asset, units] : end.assets) reply.set_aside[asset] = -units;
  });
  stored.for_each<carried_record>([&](const carried_record& each) {
    if (each.early_notice) reply.early_notice = *each.early_notice;
  });
  if (!is_any_of<expire>(*stored.request)) return;
  stored.for_each<lot_record>(
      [&](const lot_record& each) { reply.lapsed[each.asset] = expiries_of(each.taken); });
}

}  // namespace

amounts entry::repaid() const {
  if (remarks.batch) return remarks.batch->repaid;
  amounts paid;
  for_each<debt_record>([&](const debt_record& each) {
    if (each.repaid != 0) paid[each.asset] = each.repaid;
  });
  return paid;
}

std::vector<std::string> other_sides(const entry& own) {
  auto accounts = other_sides(*own.request);
  for (const auto& [account, shortfall] : own.remarks.sides) accounts.push_back(account);
  return accounts;
}

const std::string* original_of(const entry& stored) {
  if (const auto* op = std::get_if<refund>(&stored.request->op)) return &op->of;
  const auto* done = stored.last<receipt_record>();
  return done != nullptr ? &done->of : nullptr;
}

const std::string& account_of_original(const entry& stored) {
  const auto* adopted = stored.last<adopted_record>();
  return adopted != nullptr ? adopted->account : stored.account;
}

bool changes_supply(const entry& stored) {
  return stored.account == stored.request->account && stored.remarks.sides.empty() &&
         changes_supply(*stored.request);
}

std::string unique_key(const entry& stored) {
  if (stored.account != stored.request->account) return "";
  return stored.remarks.refusal ? stored.request->key : unique_key(*stored.request);
}

result to_result(const entry& stored) {
  auto reply = reply_to(*stored.request);
  if (stored.account != stored.request->account) {
    reply.account = stored.account;
    reply.key.clear();
  }
  if (const auto& refusal = stored.remarks.refusal) {
    reply.status = status::refused;
    reply.error = refusal->error;
    reply.message = refusal->message;
    reply.details = refusal->details;
  }
  reply.transaction = stored.transaction;
  reply.version = stored.version;
  reply.time = stored.time;
  reply.catalog_version = stored.catalog_version;
  for (const auto& line : stored.remarks.batch ? stored.remarks.batch->net : stored.lines) {
    reply.changes.emplace(line.asset, line.change);
    reply.balances.emplace(line.asset, line.balance_after);
  }
  if (stored.remarks.batch) reply.items = stored.remarks.batch->net_items;
  add_effects_of_records(stored, reply);
  reply.discarded = stored.remarks.discarded;
  reply.shortfall = stored.remarks.shortfall;
  if (!stored.remarks.sides.empty()) {
    reply.shortfall_by_account = stored.remarks.sides;
    reply.shortfall_by_account[stored.account] = stored.remarks.shortfall;
    std::erase_if(reply.shortfall_by_account, [](const auto& side) { return side.second.empty(); });
  }
  reply.quantity_left = stored.remarks.units_left;
  reply.repaid = stored.repaid();
  reply.converted = stored.remarks.converted;
  reply.draws = stored.remarks.draws;
  reply.batch = stored.batch;
  reply.batch_account = stored.remarks.batch_account;
  return reply;
}

transaction to_transaction(const entry& stored) {
  transaction shown{to_result(stored), *stored.request};
  if (summary_of(shown.request).follows_its_source) shown.request.account.clear();
  return shown;
}

std::string format_transaction_id(nonce drawn, std::span<const sequence_number> sequences) {
  fmt::memory_buffer text;
  fmt::format_to(fmt::appender(text), FMT_COMPILE("{:016x}"), static_cast<std::uint64_t>(drawn));
  for (const auto sequence : sequences) fmt::format_to(fmt::appender(text), FMT_COMPILE("-{}"), sequence);
  return fmt::to_string(text);
}

std::optional<transaction_id> parse_transaction_id(std::string_view text) {
  transaction_id id{nonce_of(text), {}};
  for (auto dash = text.find('-'); dash != std::string_view::npos; dash = text.find('-', dash + 1)) {
    std::from_chars(text.begin() + dash + 1, text.end(), id.sequences.emplace_back());
    if (!is_amount(id.sequences.back()) || id.sequences.size() > 2 * max_moves) return std::nullopt;
  }
  if (id.sequences.empty() || format_transaction_id(id.nonce, id.sequences) != text) return std::nullopt;
  return id;
}

nonce nonce_of(std::string_view transaction) {
  std::uint64_t value = 0;
  std::from_chars(transaction.begin(), transaction.end(), value, 16);
  return nonce{value};
}

}  // namespace bursar::economy
