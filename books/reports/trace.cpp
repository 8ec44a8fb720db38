#include "books/reports/trace.hpp"

#include <fmt/format.h>

#include "books/archive/reading.hpp"
#include "codec/time.hpp"
#include "economy/log/places.hpp"
#include "economy/request/requests.hpp"
#include "economy/totals/totals.hpp"
#include "persistence/catalogs.hpp"

namespace bursar::books {
namespace {

using entry_list = std::vector<economy::entry>;

/// Each takes about 350 bytes.
constexpr std::size_t max_traced_movements = 5'000'000;

void require_unarchived(store& db, std::span<const codec::position> places) {
  for (const auto& place : archived_among(db, places)) {
    throw error{
        fmt::format("the trace needs transactions of account {} that have been archived, "
                    "and a trace can't read the archive: start from later ones",
                    economy::in_quotes(place.account))};
  }
}

/// In the order asked for.
entry_list entries_at(store& db, std::span<const codec::position> places) {
  std::map<codec::position, codec::row> rows;
  for_each_row(db, places, [&](codec::row&& row) { rows[{row.account, row.sequence}] = std::move(row); });
  entry_list found;
  for (const auto& place : places) {
    const auto* row = economy::find(rows, place);
    if (row == nullptr) {
      require_unarchived(db, {&place, 1});
      throw error{fmt::format("row {} of account {} is missing; run `bursar audit`", place.sequence,
                              economy::in_quotes(place.account))};
    }
    found.push_back(decode_for_report(*row));
  }
  return found;
}

entry_list all_sides(store& db, const economy::entry& one) {
  return entries_at(db, economy::places_of(entries_at(db, std::array{economy::own_place(one)}).front()));
}

/// Those of the transaction or, for a batch, of its steps.
entry_list applied_entries(store& db, const economy::entry& one) {
  if (!one.remarks.batch) return one.is_applied() ? all_sides(db, one) : entry_list{};
  auto places = one.remarks.batch->steps;
  std::erase_if(places, [](const codec::position& place) { return place.sequence == 0; });
  entry_list found;
  for (const auto& step : entries_at(db, places))
    std::ranges::move(applied_entries(db, step), std::back_inserter(found));
  return found;
}

economy::entry named_entry(store& db, const std::string& account, const std::string& transaction) {
  std::set<codec::position> places;
  for (const auto sequence :
       economy::parse_transaction_id(transaction).value_or(economy::transaction_id{}).sequences)
    places.insert({account, sequence});
  for (auto& row : db.read(query::rows{std::vector(places.begin(), places.end())})) {
    if (row.transaction != transaction) continue;
    make_whole(db, std::array{&row});
    return decode_for_report(row);
  }
  require_unarchived(db, std::vector(places.begin(), places.end()));
  throw error{fmt::format("account {} has no transaction {}", economy::in_quotes(account),
                          economy::in_quotes(transaction))};
}

/// What a transaction made. If it only moved goods: those that the account got or, failing that, gave away.
entry_list giving_entries(store& db, const std::string& account, const std::string& transaction) {
  auto gaining = applied_entries(db, named_entry(db, account, transaction));
  std::erase_if(gaining, [](const economy::entry& each) { return economy::gains_of(each).empty(); });
  if (gaining.empty())
    throw error{fmt::format("transaction {} gave nothing, so there is nothing to follow", transaction)};
  const auto prefer = [&](const auto& is_wanted) {
    return std::ranges::any_of(gaining, is_wanted) && (std::erase_if(gaining, std::not_fn(is_wanted)), true);
  };
  if (!prefer([](const economy::entry& each) { return economy::changes_supply(each); }))
    prefer([&](const economy::entry& each) { return each.account == account; });
  return gaining;
}

void lapse(economy::traced_share& share, amount units) {
  units = std::min(units, share.in_hand.units);
  share.in_hand.units -= units;
  share.spent += units;
}

/// Adds debts, refunds of other assets, and what has lapsed, which time writes only with an account's next
/// write.
void bring_up_to_date(store& db, const economy::catalog& current, economy::traced_shares& shares,
                      timestamp now) {
  for (auto& [asset, accounts] : shares) {
    const auto& terms = current.terms_of(asset);
    std::vector<const std::string*> ids;
    for (auto& [account, share] : accounts) {
      if (share.left().units != 0) ids.push_back(&account);
      share.is_due_to_convert = terms.has_converted(now);
      if (!terms.has_expired(now) || share.is_due_to_convert) continue;
      share.in_hand = share.left();
      share.on_hold.clear();
      lapse(share, max_amount);
    }
    for (const auto& row : db.read(query::by_owner<mark_row>{ids})) {
      auto& share = accounts.at(row.account);
      if (row.id == economy::id_of<economy::marks::refunds>())
        share.last = std::max(share.last, std::get<economy::marks::refunds>(row.decoded()).sequence);
      if (row.id == economy::id_of<economy::marks::debt>(asset))
        share.owed = std::get<economy::marks::debt>(row.decoded()).owed;
      if (row.id != economy::id_of<economy::marks::expiries>(asset)) continue;
      auto lots = std::get<economy::marks::expiries>(row.decoded()).lots;
      lapse(share, economy::units_in(economy::take_lapsed(lots, now)));
    }
  }
}

/// The account's applied rows between two sequences, newest first, until `visit` returns false for a page.
void visit_history(store& db, row_pager& pager, const std::string& account, std::int64_t after,
                   std::int64_t before, const std::function<bool(std::span<const codec::row>)>& visit) {
  while (true) {
    const auto [rows, is_last] = pager.next(db, [&](std::size_t count) {
      return db.read(query::history_page{{account, before, static_cast<std::int64_t>(count)}, after});
    });
    if (!visit(rows) || is_last) return;
    before = rows.back().sequence;
  }
}

/// Empty if it has had to add to the `goods` that it follows.
std::optional<economy::traced_shares> follow_origins(store& db, const economy::catalog& current,
                                                     const entry_list& origins, std::set<std::string>& goods,
                                                     const std::function<void(std::size_t)>& reached) {
  row_pager pager{1024};
  economy::unit_flow flow{
      [&](const std::string& account, std::int64_t after, std::int64_t before) {
        require_unarchived(db, std::array{codec::position{account, after + 1}});
        visit_history(db, pager, account, after, before, [&](std::span<const codec::row> rows) {
          for (const auto& row : rows) {
            const auto stored = decode_for_report(row);
            flow.note(stored, economy::needs_sides(stored) ? all_sides(db, stored) : entry_list{});
          }
          if (flow.movements_noted() > max_traced_movements) {
            throw error{
                fmt::format("a trace takes at most {} movements, and this one passes that in account {}",
                            max_traced_movements, economy::in_quotes(account))};
          }
          reached(flow.accounts_reached());
          return true;
        });
      },
      current, goods};
  flow.follow(origins);
  goods.insert(flow.assets_missed().begin(), flow.assets_missed().end());
  return flow.assets_missed().empty() ? std::optional{flow.shares()} : std::nullopt;
}

/// Adds the origins of each plan that took marked units. False if it had them all.
bool add_origins_of_plans(store& db, traced_exploit& traced, entry_list& origins) {
  std::set<std::pair<std::string, std::string>> known;
  for (const auto& each : origins) known.insert({each.account, each.transaction});
  const auto before = origins.size();
  const auto add = [&](const plan_basis& plan) {
    if (!traced.plans_met.insert(plan.id).second) return;
    for (const auto& [account, transactions] : plan.origins) {
      for (const auto& [id, links] : transactions) {
        if (known.insert({account, id}).second) origins.push_back(named_entry(db, account, id));
      }
    }
  };
  for (const auto& [asset, accounts] : traced.shares) {
    for (const auto& [account, share] : accounts) {
      if (share.recovered == 0) continue;
      for (const auto& line : share.plan_lines) add(std::get<adjust>(line->op).plan.value());
    }
  }
  traced.transactions_added += origins.size() - before;
  return origins.size() != before;
}

}  // namespace

std::set<std::string> transactions_of_cause(store& db, const std::string& account, const std::string& cause,
                                            persistence::report_period period) {
  constexpr std::size_t max_found = 20'000;
  std::set<std::string> found;
  row_pager pager{1024};
  const auto end = std::numeric_limits<std::int64_t>::max();
  const auto archived = read_account(db, account).archived;
  if (archived.sequence != 0 && period.from < archived.before) {
    throw error{fmt::format("account {} is archived before {}: give a later --since",
                            economy::in_quotes(account), codec::format_time(archived.before))};
  }
  visit_history(db, pager, account, archived.sequence, end, [&](std::span<const codec::row> rows) {
    for (const auto& row : rows) {
      if (row.time < period.from || row.time >= period.to) continue;
      const auto stored = decode_for_report(row);
      if (stored.is_applied() && economy::cause_of(*stored.request) == cause &&
          !economy::gains_of(stored).empty())
        found.insert(stored.transaction);
    }
    if (found.size() > max_found)
      throw error{fmt::format("over {} transactions match: trace a shorter period at a time", max_found)};
    return !rows.empty() && rows.back().time >= period.from;
  });
  if (!found.empty()) return found;
  throw error{fmt::format("account {} got nothing from {} in that period", economy::in_quotes(account),
                          economy::in_quotes(cause))};
}

traced_exploit trace_units(store& db, const trace_origin& origin, timestamp now,
                           const std::function<void(std::size_t)>& reached) {
  traced_exploit traced;
  std::set<codec::position> places;
  for (const auto& id : origin.transactions) {
    // A batch and one of its steps may both be named.
    for (auto& each : giving_entries(db, origin.account, id)) {
      if (places.insert({each.account, each.sequence}).second) traced.origins.push_back(std::move(each));
    }
  }
  auto origins = traced.origins;
  const auto catalog = catalog_cache{}.follow(db);
  std::set<std::string> goods;
  do {
    std::optional<economy::traced_shares> shares;
    while (!shares) shares = follow_origins(db, catalog->terms, origins, goods, reached);
    traced.shares = std::move(*shares);
  } while (add_origins_of_plans(db, traced, origins));
  bring_up_to_date(db, catalog->terms, traced.shares, now);
  return traced;
}

}  // namespace bursar::books
