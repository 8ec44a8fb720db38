#include "persistence/store/memory_store.hpp"

#include <algorithm>

#include "economy/catalog/stock.hpp"
#include "persistence/store/undo_log.hpp"

namespace bursar::persistence {
namespace {

using economy::find;

template <class Key, class Row, class Order>
std::vector<Row> rows_at(const std::map<Key, Row, Order>& table, std::span<const Key> keys) {
  std::vector<Row> found;
  for (const auto& key : keys) {
    if (const auto* row = find(table, key)) found.push_back(*row);
  }
  return found;
}

template <class Key, class Row, class Order>
std::vector<Row> rows_after(const std::map<Key, Row, Order>& table, const Key& after, std::size_t max_rows) {
  std::vector<Row> found;
  for (auto at = table.upper_bound(after); at != table.end() && found.size() < max_rows; ++at)
    found.push_back(at->second);
  return found;
}

memory_tables::packed_row packed(const codec::row& row) {
  return {economy::nonce_of(row.transaction), codec::pack(row)};
}

codec::row unpacked(const memory_tables::packed_row& row) {
  return codec::unpack_row(row.bytes);
}

bool passes(const codec::row& row, const row_sieve& sieve) {
  const auto has = [&](const std::string& text) {
    return row.lines.find(text) != std::string::npos || row.records.find(text) != std::string::npos;
  };
  return (sieve.rows == row_sieve::kind::any || row.is_applied()) &&
         (row.request + row.remarks).find(sieve.naming) != std::string::npos && row.time >= sieve.from &&
         row.time < sieve.to && (sieve.op.empty() || row.op == sieve.op) &&
         (sieve.texts.empty() || std::ranges::any_of(sieve.texts, has));
}

class memory_store final : public store {
 public:
  explicit memory_store(std::shared_ptr<memory_database> db)
      : db_(std::move(db)), tables_(db_->tables), lock_(db_->mutex, std::defer_lock) {}

  void begin(isolation) override { lock_.lock(); }

  void make_durable() override { undo_.keep(); }

  void end() noexcept override {
    undo_.roll_back();
    lock_.unlock();
  }

  acknowledgement acknowledge() override { return {}; }

  void expect_end() override {}

  later<survey> read_survey(list<std::string> accounts) override {
    survey found;
    for (const auto* id : accounts) {
      auto& last = found.heads.emplace_back();
      if (const auto& rows = account(*id).rows; !rows.empty()) {
        auto row = unpacked(rows.rbegin()->second);
        last = {{row.sequence, rows.rbegin()->second.nonce}, row.version, std::move(row.unsaved), row.time};
      }
    }
    if (!tables_.catalogs.empty()) found.catalog = tables_.catalogs.rbegin()->second.stamp;
    found.repair = tables_.repair;
    for (const auto& [turn, since] : tables_.turns) {
      found.turns.push_back({turn.first, turn.second, db_->clock() - since});
    }
    return found;
  }

  later<bool> confirm(const expectation& expected) override {
    const auto found = read_survey({}).get();
    const auto is_live = [&](const turn_row& turn) { return turn.age < expected.no_turn_within; };
    const auto is_stored = [this](const expected_head& each) {
      const auto* row = find(account(each.account).rows, each.last.sequence);
      return row != nullptr && row->nonce == each.last.nonce;
    };
    return found.catalog == expected.catalog && found.repair == expected.repair &&
           std::ranges::none_of(found.turns, is_live) && std::ranges::all_of(expected.heads, is_stored);
  }

  later<std::vector<balance_row>> read_balances(list<std::string> accounts) override {
    std::vector<balance_row> found;
    for (const auto* id : accounts) {
      for (const auto& [asset, held] : account(*id).balances) {
        if (held >= 0) found.push_back({*id, asset, held});
      }
    }
    return found;
  }

  later<std::vector<mark_row>> read_marks(list<std::string> accounts) override {
    std::vector<mark_row> found;
    for (const auto* id : accounts) {
      for (const auto& [mark, value] : account(*id).marks) found.push_back({*id, mark, value});
    }
    return found;
  }

  later<std::vector<codec::row>> read_rows(std::span<const codec::position> positions) override {
    std::vector<codec::row> found;
    for (const auto& [id, sequence] : positions) {
      if (const auto* row = find(account(id).rows, sequence)) found.push_back(unpacked(*row));
    }
    return found;
  }

  later<std::vector<codec::row>> read_keys(std::span<const account_key> keys) override {
    std::vector<codec::position> positions;
    for (const auto& [id, key] : keys) {
      if (const auto* sequence = find(account(id).keys, key)) positions.push_back({id, *sequence});
    }
    return read_rows(positions);
  }

  later<std::vector<codec::row>> read_page(const economy::page& page, std::int64_t after) override {
    std::vector<codec::row> found;
    const auto& rows = account(page.account).rows;
    for (auto at = rows.lower_bound(page.before); at != rows.begin() && std::ssize(found) < page.count;) {
      if ((--at)->first <= after) break;
      auto row = unpacked(at->second);
      if (!page.filter.admits(row.op, row.time, row.version)) continue;
      if (!page.filter.assets.empty() && !page.filter.passes(codec::decode(row))) continue;
      if (row.is_applied() || (page.include_refused && row.kind() == economy::entry_kind::refusal))
        found.push_back(std::move(row));
    }
    return found;
  }

  versions_by_sequence read_versions(const std::string& id,
                                     std::span<const std::int64_t> sequences) override {
    versions_by_sequence found;
    for (const auto sequence : sequences) {
      if (const auto* row = find(account(id).rows, sequence)) found[sequence] = unpacked(*row).version;
    }
    return found;
  }

  later<std::vector<claim_row>> read_claims(std::span<const std::string> names) override {
    std::vector<claim_row> found;
    for (const auto& name : names) {
      if (const auto* made_by = find(tables_.claims, name)) found.push_back({name, *made_by});
    }
    return found;
  }

  later<stock_counts> read_stock(std::span<const std::string> offers) override {
    stock_counts found;
    for (const auto& offer : offers) {
      if (const auto* sold = find(tables_.stock, offer)) found[offer] = *sold;
    }
    return found;
  }

  later<std::vector<item_row>> read_items(std::span<const std::string> ids) override {
    return rows_at(tables_.items, ids);
  }

  later<std::vector<item_row>> read_item_page(const economy::item_page& page) override {
    std::vector<item_row> found;
    const auto& slots = account(page.account).slots;
    for (auto at = slots.upper_bound({page.asset, page.after_slot});
         at != slots.end() && at->first.first == page.asset && std::ssize(found) < page.count; ++at)
      found.push_back(tables_.items.at(at->second));
    return found;
  }

  std::vector<hold_row> read_holds(std::span<const codec::position> places) override {
    return rows_at(tables_.holds, places);
  }

  later<std::vector<hold_row>> read_hold_page(const economy::hold_page& page) override {
    return holds_in(tables_.inboxes, {page.account, page.after_number}, static_cast<std::size_t>(page.count));
  }

  due_pages read_due_pages(const std::set<economy::due_page>& pages) override {
    due_pages found;
    for (const auto& page : pages)
      found[page] = holds_in(tables_.due, {page.account, timestamp::min(), {}}, page.count);
    return found;
  }

  std::vector<hold_row> read_lapsed_holds(const lapsed_page& page) override {
    const auto& [time, account] = page.after;
    auto found = holds_in(tables_.due, {"", time, {account, max_amount}}, page.count);
    std::erase_if(found, [&](const hold_row& row) { return row.until > page.by; });
    return found;
  }

  later<std::vector<lot_row>> read_lots(std::span<const economy::lot_key> keys) override {
    return rows_at(tables_.lots, keys);
  }

  later<std::vector<lot_row>> read_lot_page(const economy::lot_page& page) override {
    const auto& after = page.after;
    return lots_before({after.account, after.asset, after.hold + 1}, after, page.count);
  }

  std::optional<catalog_row> read_catalog(std::int64_t before) override {
    const auto next = tables_.catalogs.lower_bound(before);
    if (next == tables_.catalogs.begin()) return std::nullopt;
    return std::prev(next)->second;
  }

  std::string read_catalog_source(std::int64_t version) override {
    return tables_.catalog_sources.at(version);
  }

  std::string read_secret() override { return tables_.secret; }

  property_map read_properties() override { return tables_.properties; }

  std::set<std::string> find_locked(std::span<const codec::position>) override { return {}; }

  later<stock_counts> lock_stock(std::span<const std::string> offers) override { return read_stock(offers); }

  void add_stock(const stock_counts& sales) override {
    for (const auto& [offer, units] : sales) {
      const auto* sold = find(tables_.stock, offer);
      undo_.put(tables_.stock, offer, units + (sold != nullptr ? *sold : 0));
    }
  }

  void insert_rows(list<codec::row> rows) override {
    for (const auto* row : rows) {
      auto& owner = edited(row->account);
      if (owner.rows.contains(row->sequence) ||
          (!row->key.empty() && !owner.keys.try_emplace(row->key, row->sequence).second))
        throw store_error{failure::duplicate, "duplicate key"};
      owner.rows.emplace_hint(owner.rows.end(), row->sequence, packed(*row));
      // Small enough to need no allocation, unlike a copy of the key.
      undo_.note([&owner, sequence = row->sequence] {
        owner.keys.erase(unpacked(owner.rows.at(sequence)).key);
        owner.rows.erase(sequence);
      });
    }
  }

  void delete_rows(list<codec::row> rows) override {
    for (const auto* row : rows) {
      auto& owner = tables_.accounts.at(row->account);
      undo_.erase(owner.keys, row->key);
      undo_.erase(owner.rows, row->sequence);
    }
  }

  void edit_notes(std::span<const notes_edit> edits) override {
    for (const auto& edit : edits) {
      for (auto& row : read_rows({&edit.at, 1}).get()) {
        if (std::exchange(row.notes, edit.notes) == edit.was)
          undo_.put(edited(row.account).rows, row.sequence, packed(row));
      }
    }
  }

  void edit_unsaved(const unsaved_edit& edit) override {
    for (auto& row : read_rows({&edit.at, 1}).get()) {
      row.unsaved = edit.unsaved;
      undo_.put(edited(row.account).rows, row.sequence, packed(row));
    }
  }

  void put_balances(list<balance_row> rows) override {
    for (const auto* row : rows) {
      if (row->held < 0) throw store_error{failure::other, "a balance can't be negative"};
      undo_.put_balance(edited(row->account).balances, row->asset, row->held);
    }
  }

  void put_marks(list<mark_row> rows) override {
    for (const auto* row : rows) undo_.put(edited(row->account).marks, row->id, row->value);
  }

  void delete_marks(list<mark_row> rows) override {
    for (const auto* row : rows) undo_.erase(edited(row->account).marks, row->id);
  }

  void insert_claims(list<claim_row> rows) override {
    for (const auto* row : rows) undo_.insert(tables_.claims, row->name, row->made_by);
  }

  void delete_claims(list<claim_row> rows) override {
    for (const auto* row : rows) undo_.erase(tables_.claims, row->name);
  }

  void put_items(list<item_row> rows) override {
    delete_items(rows);
    for (const auto* row : rows) {
      const auto& [item, place, step, slot] = row->last;
      undo_.insert(tables_.items, item.id, *row);
      if (place != economy::item_place::held) continue;
      for (const auto& asset : {item.asset, std::string{}})
        undo_.put(edited(row->at.account).slots, {asset, slot}, item.id);
    }
  }

  void delete_items(list<item_row> rows) override {
    for (const auto* row : rows) {
      const auto* old = find(tables_.items, row->last.item.id);
      if (old == nullptr) continue;
      for (const auto& asset : {old->last.item.asset, std::string{}})
        undo_.erase(edited(old->at.account).slots, {asset, old->last.slot});
      undo_.erase(tables_.items, row->last.item.id);
    }
  }

  void insert_holds(list<hold_row> rows) override {
    for (const auto* listed : rows) {
      auto row = *listed;
      row.number = ++tables_.last_hold_number;
      undo_.insert(tables_.holds, row.at, row);
      for_each_index_of(row, [&](auto& index, const auto& key) { undo_.insert(index, key, row.at); });
    }
  }

  void delete_holds(list<hold_row> rows) override {
    for (const auto* named : rows) {
      const auto* row = find(tables_.holds, named->at);
      if (row == nullptr) continue;
      for_each_index_of(*row, [&](auto& index, const auto& key) { undo_.erase(index, key); });
      undo_.erase(tables_.holds, named->at);
    }
  }

  void put_lots(list<lot_row> rows) override {
    for (const auto* row : rows) undo_.put(tables_.lots, row->key, *row);
  }

  void delete_lots(list<lot_row> rows) override {
    for (const auto* row : rows) undo_.erase(tables_.lots, row->key);
  }

  void insert_outbox(std::span<const outbox_row> rows) override {
    for (const auto& row : rows) {
      const auto id = ++tables_.last_outbox_id;
      undo_.insert(tables_.outbox, id, {{id, row.events, row.positions}, db_->clock()});
    }
  }

  void insert_catalog(const catalog_row& row, std::string_view source) override {
    undo_.insert(tables_.catalogs, row.version, row);
    undo_.insert(tables_.catalog_sources, row.version, std::string{source});
  }

  void insert_secret(const std::string& secret) override { undo_.assign(tables_.secret, secret); }

  void insert_property(const std::string& name, const std::string& value) override {
    undo_.insert(tables_.properties, name, value);
  }

  void insert_turns(std::span<const turn_row> rows) override {
    for (const auto& row : rows) undo_.insert(tables_.turns, {row.holder, row.account}, db_->clock());
  }

  void delete_turns(std::span<const holder_id> holders) override {
    for (const auto& [turn, since] : std::map{tables_.turns}) {
      if (std::ranges::count(holders, turn.first) != 0) undo_.erase(tables_.turns, turn);
    }
  }

  lease_row lock_lease(const std::string& name) override {
    const auto* found = find(tables_.leases, name);
    if (found == nullptr) return {};
    return {found->row.holder, found->row.token, found->written + found->row.left - db_->clock()};
  }

  void put_lease(const std::string& name, const lease_row& row) override {
    undo_.put(tables_.leases, name, {row, db_->clock()});
  }

  std::vector<outbox_row> read_outbox(std::int64_t after, std::size_t max_rows) override {
    std::vector<outbox_row> found;
    for (auto at = tables_.outbox.upper_bound(after); at != tables_.outbox.end() && found.size() < max_rows;
         ++at) {
      found.push_back(at->second.row);
    }
    return found;
  }

  void delete_outbox(std::span<const std::int64_t> ids) override {
    for (const auto id : ids) undo_.erase(tables_.outbox, id);
  }

  backlog read_backlog(std::size_t max_rows) override {
    backlog found;
    for (const auto& row : read_outbox(0, max_rows)) found.events += row.events;
    if (!tables_.outbox.empty()) found.oldest_age = db_->clock() - tables_.outbox.begin()->second.written;
    return found;
  }

  std::vector<codec::row> scan_rows(const codec::position& after, std::size_t max_rows) override {
    return scan<codec::row>(&memory_tables::account::rows, after.account, after.sequence, {}, max_rows,
                            [](const auto&, const auto& row) { return unpacked(row.second); });
  }

  std::vector<balance_row> scan_balances(const balance_row& after, const account_bound& end,
                                         std::size_t max_rows) override {
    return scan<balance_row>(&memory_tables::account::balances, after.account, after.asset, end, max_rows,
                             [](const auto& id, const auto& row) {
                               return balance_row{id, row.first, row.second};
                             });
  }

  std::vector<mark_row> scan_marks(const mark_row& after, const account_bound& end,
                                   std::size_t max_rows) override {
    return scan<mark_row>(&memory_tables::account::marks, after.account, after.id, end, max_rows,
                          [](const auto& id, const auto& row) {
                            return mark_row{id, row.first, row.second};
                          });
  }

  std::vector<claim_row> scan_claims(const std::string& after, std::size_t max_rows) override {
    std::vector<claim_row> found;
    for (auto at = tables_.claims.upper_bound(after); at != tables_.claims.end() && found.size() < max_rows;
         ++at)
      found.push_back({at->first, at->second});
    return found;
  }

  std::vector<item_row> scan_items(const std::string& after, std::size_t max_rows) override {
    return rows_after(tables_.items, after, max_rows);
  }

  std::vector<hold_row> scan_holds(const codec::position& after, std::size_t max_rows) override {
    return rows_after(tables_.holds, after, max_rows);
  }

  std::vector<lot_row> scan_lots(const economy::lot_key& after, const account_bound& end,
                                 std::size_t max_rows) override {
    return end ? lots_before({*end, ""}, after, max_rows) : rows_after(tables_.lots, after, max_rows);
  }

  later<stock_counts> scan_stock(stock_scope scope) override {
    auto found = tables_.stock;
    if (scope != stock_scope::all)
      std::erase_if(found, [](const auto& each) { return economy::is_tally(each.first); });
    return found;
  }

  std::optional<codec::position> skip_rows(const codec::position& after, std::size_t rows) override {
    const auto places = scan<codec::position>(&memory_tables::account::rows, after.account, after.sequence,
                                              {}, rows, [](const auto& id, const auto& row) {
                                                return codec::position{id, row.first};
                                              });
    return places.size() == rows ? std::optional{places.back()} : std::nullopt;
  }

  std::vector<codec::row> sift_rows(const codec::position& after, const std::optional<codec::position>& last,
                                    const row_sieve& sieve, std::size_t max_rows) override {
    std::vector<codec::row> found;
    for (auto at = skip_rows(after, 1); at && (!last || *at <= *last) && found.size() < max_rows;
         at = skip_rows(*at, 1)) {
      auto row = unpacked(account(at->account).rows.at(at->sequence));
      if (passes(row, sieve)) found.push_back(std::move(row));
    }
    return found;
  }

  std::int64_t estimate_rows() override {
    std::int64_t rows = 0;
    for (const auto& [id, held] : tables_.accounts) rows += std::ssize(held.rows);
    return rows;
  }

  std::optional<audit_row> read_audit() override {
    if (!tables_.audit) return std::nullopt;
    return audit_row{tables_.audit->written, db_->clock() - tables_.audit->written, tables_.audit->row};
  }

  void put_audit(std::int64_t mismatches) override {
    undo_.assign(tables_.audit, {{mismatches, db_->clock()}});
  }

  void put_repair(repair_stamp stamp) override { undo_.assign(tables_.repair, stamp); }

 private:
  [[nodiscard]] const memory_tables::account& account(std::string_view id) const {
    static const memory_tables::account empty;
    const auto found = tables_.accounts.find(absl::string_view{id.data(), id.size()});
    return found != tables_.accounts.end() ? found->second : empty;
  }

  memory_tables::account& edited(const std::string& id) {
    const auto [found, is_new] = tables_.accounts.try_emplace(id);
    if (is_new) tables_.ids.insert(id);
    return found->second;
  }

  [[nodiscard]] std::vector<lot_row> lots_before(const economy::lot_key& end, const economy::lot_key& after,
                                                 std::size_t max_rows) const {
    std::vector<lot_row> found;
    for (auto at = tables_.lots.upper_bound(after);
         at != tables_.lots.end() && at->first < end && found.size() < max_rows; ++at)
      found.push_back(at->second);
    return found;
  }

  template <class Visit>
  void for_each_index_of(const hold_row& row, const Visit& visit) {
    visit(tables_.inboxes, std::pair{row.at.account, row.number});
    if (!row.to.empty()) visit(tables_.inboxes, std::pair{row.to, row.number});
    if (!row.until) return;
    for (const auto& owner : {row.at.account, std::string{}})
      visit(tables_.due, std::tuple{owner, *row.until, row.at});
  }

  /// Those past `after` that have its account.
  template <class Index>
  std::vector<hold_row> holds_in(const Index& index, const typename Index::key_type& after,
                                 std::size_t count) const {
    std::vector<hold_row> found;
    for (auto at = index.upper_bound(after);
         at != index.end() && std::get<0>(at->first) == std::get<0>(after) && found.size() < count; ++at)
      found.push_back(tables_.holds.at(at->second));
    return found;
  }

  template <class Row>
  std::vector<Row> scan(auto table, const std::string& first_account, const auto& after,
                        const account_bound& end, std::size_t max_rows, const auto& make_row) const {
    std::vector<Row> found;
    for (auto id = tables_.ids.lower_bound(first_account); id != tables_.ids.end(); ++id) {
      if (end && *id >= *end) break;
      const auto& rows = account(*id).*table;
      for (auto at = *id == first_account ? rows.upper_bound(after) : rows.begin(); at != rows.end(); ++at) {
        if (found.size() == max_rows) return found;
        found.push_back(make_row(*id, *at));
      }
    }
    return found;
  }

  std::shared_ptr<memory_database> db_;
  memory_tables& tables_;
  std::unique_lock<std::recursive_mutex> lock_;
  undo_log undo_;
};

}  // namespace

std::unique_ptr<store> open_memory_store(std::shared_ptr<memory_database> db) {
  return std::make_unique<memory_store>(std::move(db));
}

}  // namespace bursar::persistence
