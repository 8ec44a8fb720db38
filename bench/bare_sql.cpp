#include <future>
#include <map>

#include "bench/engine_runs.hpp"
#include "codec/recent_balances.hpp"
#include "persistence/database.hpp"
#include "persistence/outbox/rows.hpp"
#include "persistence/randomness.hpp"

namespace bursar::bench {
namespace {

constexpr std::size_t group_size = 1024;

template <class Row>
std::vector<const Row*> pointers_to(const std::vector<Row>& rows) {
  std::vector<const Row*> pointers;
  pointers.reserve(rows.size());
  for (const auto& row : rows) pointers.push_back(&row);
  return pointers;
}

amount gold_after(std::int64_t sequence) {
  return opening_gold - price * (sequence - 1);
}

struct model_purchase {
  economy::entry entry;
  codec::row row;
};

/// What every account's row of this number has in common. Each is encoded once.
const model_purchase& model_of(std::int64_t sequence) {
  thread_local std::map<std::int64_t, model_purchase> models;
  auto& model = models[sequence];
  if (model.row.sequence != 0) return model;
  auto& bought = model.entry;
  bought.account = account_name(0);
  bought.version = bought.sequence = sequence;
  bought.time = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  bought.catalog_version = 1;
  bought.request = std::make_shared<request>(purchase_by(bought.account));
  bought.lines = {{"gold", -price, gold_after(sequence)}, {"potion", 1, sequence}};
  bought.records.emplace();
  model.row = codec::encode(bought);
  return model;
}

/// `accounts` is in key order. `sequences` has each account's last row, whose number is also its potions.
void write_group(persistence::store& db, std::span<const std::size_t> accounts,
                 std::vector<std::int64_t>& sequences) {
  persistence::change_set group;
  auto& rows = group.rows;
  rows.reserve(accounts.size());
  economy::hourly_count hours;
  for (const auto account : accounts) {
    const auto& model = model_of(++sequences[account]);
    hours.add(model.entry, {});
    auto& row = rows.emplace_back(model.row);
    row.account = account_name(account);
    row.transaction =
        economy::format_transaction_id(economy::nonce{persistence::system_random()}, {&row.sequence, 1});
    row.key = random_uuid();
    persistence::account_row next{
        row.account, {row.sequence, economy::nonce_of(row.transaction)}, row.version, row.time};
    codec::set_recent(next.recent_balances, "gold", gold_after(row.sequence));
    codec::set_recent(next.recent_balances, "potion", row.sequence);
    group.put(std::move(next));
  }
  const persistence::unit_of_work transaction{db, persistence::isolation::latest};
  db.write(group);
  db.apply(persistence::change::insert_outbox{persistence::to_outbox(pointers_to(rows), hours.take())});
  db.make_durable();
}

}  // namespace

measurement run_bare_sql(const testbed& place, const std::string& url, std::size_t connections) {
  metrics::log log{{}};
  const auto connect = persistence::open_database({url, std::chrono::minutes{1}}, log);
  std::vector<std::int64_t> sequences(place.accounts, 1);
  const stopwatch watch;
  const auto write_share = [&](std::size_t share) {
    const auto db = connect();
    std::size_t written = 0;
    for (std::vector<std::size_t> accounts(group_size); watch.elapsed() < place.duration;
         written += group_size) {
      // Each connection has accounts of its own, so that none waits for another.
      for (auto& index : accounts) index = random_below(place.accounts / connections) * connections + share;
      std::ranges::sort(accounts);
      write_group(*db, accounts, sequences);
    }
    return written;
  };
  std::vector<std::future<std::size_t>> threads;
  for (std::size_t share = 0; share < connections; ++share)
    threads.push_back(std::async(std::launch::async, write_share, share));
  std::size_t written = 0;
  for (auto& thread : threads) written += thread.get();
  return watch.stop(std::vector<seconds>(written));
}

}  // namespace bursar::bench
