#include "codec/recent_balances.hpp"
#include "economy/catalog/stock.hpp"
#include "persistence/memory/memory_store.hpp"

namespace bursar::persistence {
namespace {

using economy::find;

bool is_of_kind(const codec::row& row, row_sieve::kind wanted) {
  using enum row_sieve::kind;
  if (wanted == applied || wanted == any) return wanted == any || row.is_applied();
  return !row.notes.empty() || row.op == "hold" || row.op == "move_in" ||
         (wanted == linked_or_noted && (!row.batch.empty() || row.op == "refund"));
}

bool passes(const codec::row& row, const row_sieve& sieve) {
  const auto has = [&](const std::string& text) {
    return row.lines.find(text) != std::string::npos || row.records.find(text) != std::string::npos;
  };
  return is_of_kind(row, sieve.rows) && (row.request + row.remarks).find(sieve.naming) != std::string::npos &&
         row.time >= sieve.from && row.time < sieve.to &&
         (sieve.ops.empty() || std::ranges::count(sieve.ops, row.op) != 0) &&
         (sieve.texts.empty() || std::ranges::any_of(sieve.texts, has));
}

class memory_reader {
 public:
  explicit memory_reader(const memory_database& db) : db_(db), tables_(db.tables) {}

  template <class Row>
  std::vector<Row> read(const query::by_key<Row>& asked) {
    std::vector<Row> found;
    for (const auto& key : asked.keys) {
      if (const auto* row = row_at(key)) found.push_back(*row);
    }
    return found;
  }

  template <class Row>
  std::vector<Row> read(const query::by_owner<Row>& asked) {
    std::vector<Row> found;
    for (const auto* owner : asked.owners)
      std::ranges::copy(tables_.rows<Row>().of(*owner), std::back_inserter(found));
    return found;
  }

  template <class Row>
  std::vector<Row> read(const query::scan<Row>& asked) {
    std::vector<Row> found;
    const auto& all = tables_.rows<Row>();
    for (auto owner = all.owners().lower_bound(owner_of(asked.after)); owner != all.owners().end(); ++owner) {
      if (asked.end && *owner >= *asked.end) break;
      const auto& rows = all.of(*owner);
      for (auto at = rows.upper_bound(asked.after); at != rows.end(); ++at) {
        if (found.size() == asked.max_rows) return found;
        found.push_back(*at);
      }
    }
    return found;
  }

  survey read(query::survey /*asked*/) {
    survey found{.repair = tables_.repair};
    const auto newest = std::find_if(tables_.publications.rbegin(), tables_.publications.rend(),
                                     [](const auto& each) { return !each.second.cancelled; });
    if (newest != tables_.publications.rend()) found.catalog = newest->second.stamp;
    if (const auto turns = read(query::turns{}); !turns.empty())
      found.last_turn_age = std::ranges::min(turns, {}, &turn_row::age).age;
    return found;
  }

  std::vector<turn_row> read(query::turns /*asked*/) {
    std::vector<turn_row> found;
    found.reserve(tables_.turns.size());
    for (const auto& [turn, since] : tables_.turns)
      found.push_back({turn.first, turn.second, db_.clock() - since});
    return found;
  }

  // No other transaction is ever open.
  static query::account_writes::answer read(const query::account_writes& /*asked*/) { return {}; }
  static std::set<std::string> read(const query::locked_accounts& /*asked*/) { return {}; }

  std::vector<codec::row> read(const query::rows& asked) {
    std::vector<codec::row> found;
    for (const auto& [id, sequence] : asked.places) {
      if (const auto* row = find(rows_of(id), sequence)) found.push_back(codec::unpack_row(*row));
    }
    return asked.is_clipped ? clipped(std::move(found)) : found;
  }

  std::vector<codec::row> read(const query::keys& asked) {
    std::vector<codec::position> places;
    for (const auto& [id, key] : asked.wanted) {
      if (const auto* sequence = find(tables_.logs.of(id).keys, key)) places.push_back({id, *sequence});
    }
    return read(query::rows{places});
  }

  std::vector<codec::row> read(const query::history_page& asked) {
    const auto& page = asked.page;
    std::vector<codec::row> found;
    const auto& rows = rows_of(page.account);
    for (auto at = rows.lower_bound(page.before); at != rows.begin() && std::ssize(found) < page.count;) {
      if ((--at)->first <= asked.after) break;
      auto row = codec::unpack_row(at->second);
      if (!page.filter.admits(row.op, row.time, row.version)) continue;
      if (!page.filter.assets.empty() && !page.filter.passes(codec::decode(row))) continue;
      if (row.is_applied() || (page.include_refused && row.kind() == economy::entry_kind::refusal))
        found.push_back(std::move(row));
    }
    return clipped(std::move(found));
  }

  query::versions::answer read(const query::versions& asked) {
    query::versions::answer found;
    for (const auto& row : read(query::rows{asked.places})) found[{row.account, row.sequence}] = row.version;
    return found;
  }

  query::stamps::answer read(const query::stamps& asked) {
    query::stamps::answer found;
    for (const auto& row : read(query::rows{asked.places}))
      found[{row.account, row.sequence}] = {row.transaction, row.time};
    return found;
  }

  std::vector<codec::row> read(const query::row_ranges& asked) {
    std::vector<codec::row> found;
    for (const auto& [id, after, last] : asked.ranges) {
      const auto& rows = rows_of(id);
      for (auto at = rows.upper_bound(after); at != rows.end() && at->first <= last; ++at)
        found.push_back(codec::unpack_row(at->second));
    }
    return clipped(std::move(found));
  }

  std::vector<codec::row> read(const query::scan_rows& asked) {
    const auto last = asked.end ? std::optional{codec::position{*asked.end, 0}} : std::nullopt;
    return read(query::sift_rows{asked.after, last, {.rows = row_sieve::kind::any}, asked.max_rows});
  }

  std::optional<codec::position> read(const query::skip_rows& asked) {
    std::optional at = asked.after;
    for (auto left = asked.count; at && left != 0; --left) at = next_after(*at);
    return at;
  }

  std::vector<codec::row> read(const query::sift_rows& asked) {
    std::vector<codec::row> found;
    for (auto at = next_after(asked.after);
         at && (!asked.last || *at <= *asked.last) && found.size() < asked.max_rows; at = next_after(*at)) {
      auto row = codec::unpack_row(rows_of(at->account).at(at->sequence));
      if (passes(row, asked.sieve)) found.push_back(std::move(row));
    }
    return clipped(std::move(found));
  }

  std::int64_t read(query::row_estimate /*asked*/) {
    std::int64_t rows = 0;
    for (const auto& id : tables_.logs.owners()) rows += std::ssize(rows_of(id));
    return rows;
  }

  std::vector<item_row> read(const query::item_page& asked) {
    const auto& page = asked.page;
    const auto& slots = tables_.indexes.slots;
    if (page.order == economy::item_order::first_to_lapse) {
      const auto& rentals = tables_.indexes.rentals;
      return listed_in<item_row>(rentals.lower_bound({page.account, timestamp::min(), ""}),
                                 rentals.lower_bound({page.account, timestamp::max(), ""}),
                                 static_cast<std::size_t>(page.count));
    }
    if (page.order == economy::item_order::newest_first) {
      return listed_in<item_row>(
          std::reverse_iterator{slots.lower_bound({page.account, page.asset, page.after_slot})},
          std::reverse_iterator{slots.lower_bound({page.account, page.asset, 0})},
          static_cast<std::size_t>(page.count));
    }
    return listed_in<item_row>(
        slots.upper_bound({page.account, page.asset, page.after_slot}),
        slots.upper_bound({page.account, page.asset, std::numeric_limits<std::int64_t>::max()}),
        static_cast<std::size_t>(page.count));
  }

  std::vector<item_row> read(const query::items_of& asked) {
    std::vector<item_row> found;
    for (const auto* account : asked.accounts) {
      const economy::item_page all{*account, "", 0, std::numeric_limits<std::int32_t>::max()};
      std::ranges::move(read(query::item_page{all}), std::back_inserter(found));
    }
    return found;
  }

  std::vector<hold_row> read(const query::hold_page& asked) {
    const auto& page = asked.page;
    const auto& inboxes = tables_.indexes.inboxes;
    return listed_in<hold_row>(inboxes.upper_bound({page.account, page.after_number}),
                               inboxes.lower_bound({page.account + '\0', 0}),
                               static_cast<std::size_t>(page.count));
  }

  due_pages read(const query::due_pages& asked) {
    due_pages found;
    for (const auto& page : asked.pages)
      found[page] = due_after({page.account, timestamp::min(), {}}, page.count);
    return found;
  }

  std::vector<hold_row> read(const query::lapsed_holds& asked) {
    const auto& [time, account] = asked.after;
    auto found = due_after({"", time, {account, max_amount}}, asked.count);
    std::erase_if(found, [&](const hold_row& row) { return row.until > asked.by; });
    return found;
  }

  std::vector<lot_row> read(const query::lot_page& asked) {
    const auto& after = asked.page.after;
    auto found = read(query::scan<lot_row>{{after}, asked.page.count, after.account + '\0'});
    std::erase_if(found, [&](const lot_row& row) {
      return row.key.asset != after.asset || row.key.hold != after.hold;
    });
    return found;
  }

  std::vector<total_row> read(const query::total_page& asked) {
    const auto& range = asked.range;
    const auto& rows = tables_.rows<total_row>().of(range.book);
    auto at = asked.after ? rows.upper_bound({*asked.after})
                          : rows.lower_bound({{std::string{range.book}, range.span, range.first}});
    std::vector<total_row> found;
    for (; at != rows.end() && at->key.span == range.span && at->key.day <= range.last; ++at) {
      if (found.size() == asked.max_rows) break;
      if (range.contains(at->key)) found.push_back(*at);
    }
    return found;
  }

  account_bound read(const query::skip_accounts& asked) {
    const auto rows = read(query::scan<account_row>{{asked.after}, asked.count});
    return rows.size() == asked.count ? account_bound{rows.back().account} : std::nullopt;
  }

  std::vector<holder_row> read(const query::holders& asked) {
    const auto end = asked.last ? account_bound{*asked.last + '\0'} : std::nullopt;
    std::vector<holder_row> found;
    for (const auto& row : read(query::scan<account_row>{{asked.after}, SIZE_MAX, end})) {
      auto recent = codec::decode_recent(row.recent_balances);
      if (const auto* saved = row_at(balance_row{row.account, asked.asset}))
        recent.emplace(asked.asset, saved->units);
      const auto* held = row_at(mark_row{row.account, economy::id_of<economy::marks::on_hold>(asked.asset)});
      if (held != nullptr || recent[asked.asset] >= asked.least)
        found.push_back({row.account, recent[asked.asset], held != nullptr ? held->value : ""});
    }
    return found;
  }

  stock_counts read(const query::stock& asked) {
    stock_counts found;
    for (const auto& offer : asked.offers) {
      if (const auto* sold = find(tables_.stock, offer)) found[offer] = *sold;
    }
    return found;
  }

  stock_counts read(const query::lock_stock& asked) { return read(query::stock{asked.offers}); }

  stock_counts read(query::all_stock asked) {
    auto found = tables_.stock;
    if (asked.scope != stock_scope::all)
      std::erase_if(found, [](const auto& each) { return economy::is_tally(each.first); });
    return found;
  }

  lease_row read(const query::lock_lease& asked) { return read(query::lease{asked.name}); }

  lease_row read(const query::lease& asked) {
    const auto* found = find(tables_.leases, asked.name);
    if (found == nullptr) return {};
    return {found->row.holder, found->row.token, found->written + found->row.left - db_.clock()};
  }

  std::optional<catalog_row> read(query::catalog asked) {
    const auto next = tables_.catalogs.lower_bound(asked.before);
    if (next == tables_.catalogs.begin()) return std::nullopt;
    return std::prev(next)->second;
  }

  std::string read(query::catalog_source asked) { return tables_.catalog_sources.at(asked.version); }

  std::string read(query::secret /*asked*/) { return tables_.secret; }

  property_map read(query::properties /*asked*/) { return tables_.properties; }

  std::vector<publication_row> read(query::publications asked) {
    std::vector<publication_row> found;
    for (const auto& [version, row] : tables_.publications) {
      const bool is_in_effect = !row.cancelled && row.release.at <= asked.in_effect_by;
      if (version < asked.before && (is_in_effect || !asked.in_effect_by)) found.push_back(row);
    }
    std::ranges::reverse(found);
    found.resize(std::min(found.size(), asked.max_rows));
    return found;
  }

  std::set<std::string> read(query::consumers /*asked*/) {
    std::set<std::string> names;
    for (const auto& each : tables_.consumers) names.insert(each.first);
    return names;
  }

  std::vector<outbox_row> read(const query::events& asked) {
    std::vector<outbox_row> found;
    for (auto at = tables_.queues.upper_bound({asked.consumer, asked.after});
         at != tables_.queues.end() && at->first.first == asked.consumer && found.size() < asked.max_rows;
         ++at)
      found.push_back(at->second.row);
    return found;
  }

  std::vector<outbox_row> read(query::unsorted asked) {
    return read(query::events{"", asked.after, asked.max_rows});
  }

  backlog read(const query::backlog& asked) {
    backlog found;
    for (const auto& row : read(query::events{asked.consumer, 0, asked.max_rows})) {
      if (found.events == 0 && row.events != 0)
        found.oldest_age = db_.clock() - tables_.queues.at({asked.consumer, row.id}).written;
      ++found.rows;
      found.events += row.events;
    }
    return found;
  }

  std::optional<audit_row> read(query::last_audit /*asked*/) {
    if (!tables_.audit) return std::nullopt;
    return audit_row{tables_.audit->written, db_.clock() - tables_.audit->written, tables_.audit->row};
  }

 private:
  [[nodiscard]] std::vector<codec::row> clipped(std::vector<codec::row> rows) const {
    for (auto& row : rows) {
      const auto whole = row.bytes();
      for (const auto column : codec::row::long_columns) {
        if (auto& bytes = row.*column; bytes.size() > db_.clipped_column_bytes)
          bytes = bytes.substr(0, db_.clipped_column_bytes);
      }
      row.bytes_clipped = whole - row.bytes();
    }
    return rows;
  }

  const decltype(memory_tables::account_log::rows)& rows_of(std::string_view account) {
    return tables_.logs.of(account).rows;
  }

  std::optional<codec::position> next_after(const codec::position& place) {
    const auto& ids = tables_.logs.owners();
    for (auto id = ids.lower_bound(place.account); id != ids.end(); ++id) {
      const auto& rows = rows_of(*id);
      const auto at = *id == place.account ? rows.upper_bound(place.sequence) : rows.begin();
      if (at != rows.end()) return codec::position{*id, at->first};
    }
    return std::nullopt;
  }

  template <class Row>
  const Row* row_at(const Row& key) {
    const auto& rows = tables_.rows<Row>().of(owner_of(key));
    const auto found = rows.find(key);
    return found != rows.end() ? &*found : nullptr;
  }

  /// The first rows in a range of an index.
  template <class Row>
  std::vector<Row> listed_in(auto at, auto end, std::size_t count) {
    std::vector<Row> found;
    for (; at != end && found.size() < count; ++at) found.push_back(*row_at(table<Row>::at(at->second)));
    return found;
  }

  std::vector<hold_row> due_after(const std::tuple<std::string, timestamp, codec::position>& after,
                                  std::size_t count) {
    const auto& due = tables_.indexes.due;
    return listed_in<hold_row>(due.upper_bound(after),
                               due.lower_bound({std::get<0>(after) + '\0', timestamp::min(), {}}), count);
  }

  const memory_database& db_;
  const memory_tables& tables_;
};

}  // namespace

void answer_from_memory(const memory_database& db, const any_query& any) {
  std::visit([&](const auto& each) { each.answer = memory_reader{db}.read(each.query); }, any);
}

}  // namespace bursar::persistence
