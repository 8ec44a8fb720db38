#include "persistence/audit/audit.hpp"

#include <fmt/format.h>

#include "economy/request/requests.hpp"

namespace bursar::persistence {
namespace {

using economy::quoted;

/// Tampered amounts may be anything, and a sum that wraps is as wrong as any other.
amount wrapping_sum(amount a, amount b) {
  return static_cast<amount>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
}

/// Where the id and the request of a transfer say that its rows are.
std::vector<codec::position> sides_of(const economy::entry& side) {
  auto parties = economy::other_parties(*side.request);
  parties.insert(parties.begin(), side.request->account);
  auto sequences =
      economy::parse_transaction_id(side.transaction).value_or(economy::transaction_id{}).sequences;
  sequences.resize(parties.size());
  std::vector<codec::position> sides;
  for (std::size_t party = 0; party < parties.size(); ++party)
    sides.push_back({parties[party], sequences[party]});
  return sides;
}

economy::fault transfer_fault(const economy::entry& side,
                              const std::map<codec::position, economy::entry>& found) {
  amounts net;
  for (const auto& position : sides_of(side)) {
    const auto* other = economy::find(found, position);
    if (other == nullptr || other->transaction != side.transaction) {
      return fmt::format("lacks the row of account {}", quoted(position.account));
    }
    for (const auto& line : other->lines) net[line.asset] = wrapping_sum(net[line.asset], line.change);
  }
  for (const auto& [asset, sum] : net) {
    if (sum != 0) return fmt::format("nets to {} {}, not to zero", sum, quoted(asset));
  }
  return std::nullopt;
}

}  // namespace

bool audit::step(store& db) {
  const unit_of_work transaction{db, isolation::snapshot};
  if (!sold_before_) sold_before_ = db.scan_stock();
  const auto first = current_.last.account;
  const auto page = db.scan_rows(current_.last, page_rows_);
  std::vector<economy::entry> transfers;
  for (const auto& row : page) add_row(row, transfers);
  check_transfers(db, transfers);

  const bool more = page.size() == page_rows_;
  if (!more) ended_[current_.last.account] = std::move(current_.sums);
  check_balances(db, first, more ? std::optional{current_.last.account} : std::nullopt);
  if (!more) check_stock(db.scan_stock());
  return more;
}

void audit::add_row(const codec::row& row, std::vector<economy::entry>& transfers) {
  ++rows_;
  if (row.account != current_.last.account) {
    ++accounts_;
    ended_[current_.last.account] = std::move(current_.sums);
    current_ = {{row.account, 0}, 0, {}, {}};
  }
  if (row.sequence != wrapping_sum(current_.last.sequence, 1)) {
    report(row.account,
           fmt::format("has a gap: row {} follows row {}", row.sequence, current_.last.sequence));
  } else if (const auto due = wrapping_sum(current_.version, row.is_applied() ? 1 : 0); row.version != due) {
    report(row.account, fmt::format("row {} has version {}, not {}", row.sequence, row.version, due));
  }
  current_.last.sequence = row.sequence;
  current_.version = row.version;
  try {
    auto entry = codec::decode(row);
    add_lines(entry);
    if (entry.remarks.stock_units != 0) {
      const auto* bought = std::get_if<purchase>(&entry.request->op);
      auto& sold = sold_in_ledger_[bought != nullptr ? bought->offer : ""];
      sold = wrapping_sum(sold, entry.remarks.stock_units);
    }
    entry.for_each<economy::sale_record>([&](const economy::sale_record& sale) {
      sold_in_ledger_[sale.offer] = wrapping_sum(sold_in_ledger_[sale.offer], sale.units);
    });
    if (row.is_applied() && economy::is_any_of<transfer>(*entry.request))
      transfers.push_back(std::move(entry));
  } catch (const codec::decode_error& cause) {
    report(row.account, cause.what());
  }
}

void audit::add_lines(const economy::entry& entry) {
  for (const auto& line : entry.lines) {
    auto& before = current_.balances_after[line.asset];
    if (wrapping_sum(before, line.change) != line.balance_after || line.balance_after < 0) {
      report(entry.account,
             fmt::format("row {} breaks the chain of {}: {} {:+} gives a balance_after of {}", entry.sequence,
                         quoted(line.asset), before, line.change, line.balance_after));
    }
    before = line.balance_after;
    auto& sum = current_.sums[line.asset];
    sum = wrapping_sum(sum, line.change);
  }
}

void audit::check_transfers(store& db, const std::vector<economy::entry>& transfers) {
  std::vector<codec::position> positions;
  for (const auto& side : transfers) {
    for (auto& position : sides_of(side)) positions.push_back(std::move(position));
  }
  std::map<codec::position, economy::entry> found;
  for (const auto& row : db.read_rows(positions)) {
    try {
      found.try_emplace({row.account, row.sequence}, codec::decode(row));
    } catch (const codec::decode_error&) {
      // It counts as missing here, and is named when the scan reaches it.
    }
  }
  for (const auto& side : transfers) {
    if (const auto fault = transfer_fault(side, found)) {
      report(side.account, fmt::format("transfer {} {}", quoted(side.transaction), *fault));
    }
  }
}

void audit::check_balances(store& db, const std::string& first, const std::optional<std::string>& end) {
  balance_row after{first, "", 0};
  for (bool more = first != end; more;) {
    auto page = db.scan_balances(after, page_rows_);
    more = page.size() == page_rows_ && (!end || page.back().account < *end);
    for (const auto& row : page) {
      if (end && row.account >= *end) break;
      const auto owner = ended_.find(row.account);
      const auto sum = owner != ended_.end() ? owner->second.extract(row.asset) : amounts::node_type{};
      if (sum.empty() && row.held != 0) {
        report(row.account, fmt::format("holds {} {} with no ledger", row.held, quoted(row.asset)));
      } else if (!sum.empty() && sum.mapped() != row.held) {
        report(row.account, fmt::format("holds {} {}, but its ledger sums to {}", row.held, quoted(row.asset),
                                        sum.mapped()));
      }
    }
    if (more) after = std::move(page.back());
  }
  for (const auto& [account, sums] : std::exchange(ended_, {})) {
    for (const auto& [asset, sum] : sums) {
      if (sum != 0)
        report(account, fmt::format("has no balance of {}, but its ledger sums to {}", quoted(asset), sum));
    }
  }
}

void audit::check_stock(const stock_counts& sold_after) {
  for (const auto& [offer, sold] : sold_after) sold_in_ledger_.try_emplace(offer);
  for (const auto& [offer, units] : sold_in_ledger_) {
    // Sales during the scan may or may not have been seen by it.
    const auto* at_least = sold_before_ ? economy::find(*sold_before_, offer) : nullptr;
    const auto* at_most = economy::find(sold_after, offer);
    if (at_most != nullptr && units <= *at_most && (at_least == nullptr || units >= *at_least)) continue;
    ++mismatches_;
    on_mismatch_(fmt::format("offer {}: its stock counts {} sold, but the ledger has {}", quoted(offer),
                             at_most != nullptr ? *at_most : 0, units));
  }
}

void audit::report(const std::string& account, std::string_view fault) {
  ++mismatches_;
  on_mismatch_(fmt::format("account {}: {}", quoted(account), fault));
}

}  // namespace bursar::persistence
