#include "persistence/memory/memory_store.hpp"

namespace bursar::persistence {
namespace {

void for_each_index_entry(memory_tables::secondary_indexes& /*all*/, const auto& /*row*/,
                          const auto& /*visit*/) {}

void for_each_index_entry(memory_tables::secondary_indexes& all, const item_row& row, const auto& visit) {
  if (row.last.place != economy::item_place::inventory) return;
  for (const auto& asset : {row.last.item.asset, std::string{}})
    visit(all.slots, std::tuple{row.at.account, asset, row.last.slot}, row.last.item.id);
  if (const auto& item = row.last.item; item.until)
    visit(all.rentals, std::tuple{row.at.account, *item.until, item.id}, item.id);
}

void for_each_index_entry(memory_tables::secondary_indexes& all, const hold_row& row, const auto& visit) {
  visit(all.inboxes, std::pair{row.at.account, row.number}, row.at);
  if (!row.to.empty()) visit(all.inboxes, std::pair{row.to, row.number}, row.at);
  if (!row.until) return;
  for (const auto& owner : {row.at.account, std::string{}})
    visit(all.due, std::tuple{owner, *row.until, row.at}, row.at);
}

/// A transaction's writes, which it can take back.
class memory_writer {
 public:
  explicit memory_writer(memory_database& db) : db_(db), tables_(db.tables) {}

  void keep() { undo_.clear(); }

  void roll_back() {
    for (; !undo_.empty(); undo_.pop_back()) undo_.back()();
  }

  void compare_and_set(list_of<account_write> writes) {
    for (const auto* each : writes) {
      auto next = each->row;
      for (const auto& row : tables_.rows<account_row>().of(next.account)) next.archived = row.archived;
      const auto old = change_row(each->row, std::optional{std::move(next)});
      if ((old ? old->head : economy::head{}) != each->basis)
        throw store_error{failure::stale, "an account's row has changed"};
    }
  }

  void insert_entries(list_of<codec::row> rows) {
    for (const auto* row : rows) {
      auto& log = tables_.logs.edit(row->account);
      if (log.rows.contains(row->sequence) ||
          (!row->key.empty() && !log.keys.try_emplace(row->key, row->sequence).second))
        throw store_error{failure::duplicate, "duplicate key"};
      log.rows.emplace_hint(log.rows.end(), row->sequence, codec::pack(*row));
      // Small enough to need no allocation, unlike a copy of the key.
      undo_.emplace_back([&log, sequence = row->sequence] {
        log.keys.erase(codec::unpack_row(log.rows.at(sequence)).key);
        log.rows.erase(sequence);
      });
    }
  }

  template <class Row>
  void put(list_of<Row> rows) {
    for (const auto* given : rows) {
      auto row = *given;
      if constexpr (table<Row>::numbers_rows) row.number = ++tables_.last_row_number;
      if constexpr (std::is_same_v<Row, balance_row>) {
        if (row.units < 0) throw store_error{failure::other, "a balance can't be negative"};
      }
      if (change_row(*given, std::optional{std::move(row)}) && !table<Row>::replaces_rows)
        throw store_error{failure::duplicate, "duplicate key"};
    }
  }

  template <class Row>
  void erase(list_of<Row> rows) {
    for (const auto* row : rows) change_row(*row, {});
  }

  /// A unit of work has the whole database to itself.
  static void apply(const change::lock_accounts& /*made*/) {}

  void apply(const change::add_stock& made) {
    for (const auto& [offer, units] : made.sales) {
      const auto* sold = economy::find(tables_.stock, offer);
      replace(tables_.stock, offer, units + (sold != nullptr ? *sold : 0));
    }
  }

  void apply(const change::edit_notes& made) {
    for (const auto& each : made.edits) {
      auto& rows = tables_.logs.edit(each.at.account).rows;
      if (!rows.contains(each.at.sequence)) continue;
      auto row = codec::unpack_row(rows.at(each.at.sequence));
      if (std::exchange(row.notes, each.notes) == each.was) replace(rows, each.at.sequence, codec::pack(row));
    }
  }

  void apply(const change::delete_rows& made) {
    for (const auto& [id, after, last] : made.ranges) {
      auto& log = tables_.logs.edit(id);
      for (auto at = log.rows.upper_bound(after); at != log.rows.end() && at->first <= last;
           at = log.rows.upper_bound(after)) {
        remove(log.keys, codec::unpack_row(at->second).key);
        remove(log.rows, economy::sequence_number{at->first});
      }
    }
  }

  void apply(const change::insert_outbox& made) {
    for (const auto& row : made.rows) enqueue("", {row, db_.clock()});
  }

  void apply(const change::queue_events& made) {
    for (const auto id : made.ids) {
      auto moved = tables_.queues.at({"", id});
      remove(tables_.queues, {"", id});
      moved.row.totals.clear();
      if (moved.row.events == 0) continue;
      for (const auto& each : tables_.consumers) enqueue(each.first, moved);
    }
  }

  void apply(const change::delete_queued& made) {
    for (const auto& each : tables_.consumers) {
      for (const auto id : made.ids) remove(tables_.queues, {each.first, id});
    }
  }

  void apply(const change::insert_consumer& made) { add(tables_.consumers, made.name, {}); }
  void apply(const change::delete_consumer& made) { remove(tables_.consumers, made.name); }

  void apply(const change::insert_turns& made) {
    for (const auto& row : made.rows) add(tables_.turns, {row.holder, row.account}, db_.clock());
  }

  void apply(const change::delete_turns& made) {
    for (const auto& [turn, since] : std::map{tables_.turns}) {
      if (std::ranges::count(made.holders, turn.first) != 0) remove(tables_.turns, turn);
    }
  }

  void apply(const change::insert_catalog& made) {
    add(tables_.catalogs, made.row.version, made.row);
    add(tables_.catalog_sources, made.row.version, made.source);
    replace(tables_.publications, made.row.version,
            {made.row.version, made.row.stamp, made.time.value_or(db_.clock()), made.release});
  }

  void apply(const change::cancel_catalog& made) {
    auto row = tables_.publications.at(made.version);
    row.cancelled = made.cancelled;
    replace(tables_.publications, made.version, std::move(row));
  }

  void apply(const change::insert_secret& made) { assign(tables_.secret, made.secret); }
  void apply(const change::insert_property& made) { add(tables_.properties, made.name, made.value); }
  void apply(const change::put_lease& made) { replace(tables_.leases, made.name, {made.row, db_.clock()}); }
  void apply(change::put_audit made) { assign(tables_.audit, {{made.mismatches, db_.clock()}}); }
  void apply(change::put_repair made) { assign(tables_.repair, made.stamp); }

 private:
  void enqueue(const std::string& consumer, memory_tables::dated<outbox_row> next) {
    const auto id = next.row.id = ++tables_.last_outbox_id;
    add(tables_.queues, {consumer, id}, std::move(next));
  }

  /// Puts a row or none under the key, and returns what was there.
  template <class Row>
  std::optional<Row> exchange_row(const Row& key, std::optional<Row> next) {
    auto& rows = std::get<memory_tables::keyed_table<Row>>(tables_.keyed).edit(owner_of(key));
    std::optional<Row> old;
    if (auto found = rows.extract(key)) {
      old = std::move(found.value());
      for_each_index_entry(tables_.indexes, *old,
                           [](auto& index, const auto& at, const auto&) { index.erase(at); });
    }
    if (!next) return old;
    for_each_index_entry(tables_.indexes, *next,
                         [](auto& index, const auto& at, const auto& to) { index[at] = to; });
    rows.insert(std::move(*next));
    return old;
  }

  /// The same, until `roll_back`.
  template <class Row>
  std::optional<Row> change_row(const Row& key, std::optional<Row> next) {
    auto old = exchange_row(key, std::move(next));
    undo_.emplace_back([this, existed = old.has_value(), row = old.value_or(key)] {
      exchange_row(row, existed ? std::optional{row} : std::nullopt);
    });
    return old;
  }

  template <class Map>
  void add(Map& rows, const typename Map::key_type& key, typename Map::mapped_type value) {
    if (!rows.emplace(key, std::move(value)).second) throw store_error{failure::duplicate, "duplicate key"};
    undo_.emplace_back([&rows, key] { rows.erase(key); });
  }

  template <class Map>
  void remove(Map& rows, const typename Map::key_type& key) {
    if (const auto old = rows.find(key); old != rows.end()) {
      undo_.emplace_back([&rows, row = *old] { rows.insert(row); });
      rows.erase(old);
    }
  }

  template <class Map>
  void replace(Map& rows, const typename Map::key_type& key, typename Map::mapped_type value) {
    remove(rows, key);
    add(rows, key, std::move(value));
  }

  template <class Value>
  void assign(Value& place, std::type_identity_t<Value> value) {
    undo_.emplace_back([&place, old = std::exchange(place, std::move(value))] { place = old; });
  }

  memory_database& db_;
  memory_tables& tables_;
  std::vector<std::function<void()>> undo_;
};

class memory_store final : public store {
 public:
  explicit memory_store(std::shared_ptr<memory_database> db)
      : db_(std::move(db)), lock_(db_->mutex, std::defer_lock), writer_(*db_) {}

  void begin(isolation /*level*/) override { lock_.lock(); }
  void make_durable() override { writer_.keep(); }
  void end() noexcept override {
    writer_.roll_back();
    lock_.unlock();
  }
  acknowledgement acknowledge() override { return {}; }
  void expect_end() override {}
  void answer(const any_query& any) override { answer_from_memory(*db_, any); }
  void write_all(list_of<change_set> sets) override { write_in_order(sets, writer_); }

 private:
  std::shared_ptr<memory_database> db_;
  std::unique_lock<std::recursive_mutex> lock_;
  memory_writer writer_;
};

}  // namespace

std::unique_ptr<store> open_memory_store(std::shared_ptr<memory_database> db) {
  return std::make_unique<memory_store>(std::move(db));
}

}  // namespace bursar::persistence
