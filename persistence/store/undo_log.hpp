// Changes to the tables of `memory:` that a transaction can take back.
#pragma once

#include <functional>
#include <vector>

#include "persistence/store/memory_store.hpp"

namespace bursar::persistence {

class undo_log {
 public:
  using balances = decltype(memory_tables::account::balances);

  /// For a change that the caller has made.
  void note(std::function<void()> take_back) { steps_.push_back(std::move(take_back)); }

  template <class Table>
  void insert(Table& table, const typename Table::key_type& key, typename Table::mapped_type value) {
    if (!table.emplace(key, std::move(value)).second) throw store_error{failure::duplicate, "duplicate key"};
    note([&table, key] { table.erase(key); });
  }

  template <class Table>
  void erase(Table& table, const typename Table::key_type& key) {
    if (const auto old = table.find(key); old != table.end()) {
      note([&table, row = *old] { table.insert(row); });
      table.erase(old);
    }
  }

  template <class Table>
  void put(Table& table, const typename Table::key_type& key, typename Table::mapped_type value) {
    erase(table, key);
    insert(table, key, std::move(value));
  }

  template <class Value>
  void assign(Value& place, std::type_identity_t<Value> value) {
    note([&place, old = std::exchange(place, std::move(value))] { place = old; });
  }

  /// Unlike `put` it allocates nothing, since every write has some. Nothing else may change the table.
  void put_balance(balances& table, const std::string& asset, amount held) {
    const auto [at, is_new] = table.try_emplace(asset, 0);
    old_balances_.push_back({&table, at - table.begin(), is_new ? std::nullopt : std::optional{at->second}});
    at->second = held;
  }

  void keep() {
    steps_.clear();
    old_balances_.clear();
  }

  void roll_back() {
    for (; !steps_.empty(); steps_.pop_back()) steps_.back()();
    for (; !old_balances_.empty(); old_balances_.pop_back()) old_balances_.back().put_back();
  }

 private:
  struct old_balance {
    balances* table;
    std::ptrdiff_t index;
    std::optional<amount> held;

    void put_back() const {
      const auto at = table->begin() + index;
      if (held) {
        at->second = *held;
      } else {
        table->erase(at);
      }
    }
  };

  std::vector<std::function<void()>> steps_;
  std::vector<old_balance> old_balances_;
};

}  // namespace bursar::persistence
