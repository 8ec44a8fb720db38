#include "bench/recipe.hpp"

#include <future>
#include <map>
#include <thread>

#include <cppconn/driver.h>
#include <cppconn/prepared_statement.h>
#include <cppconn/resultset.h>
#include <fmt/format.h>
#include <hiredis/hiredis.h>

#include <bursar/error.hpp>

namespace bursar::bench {
namespace {

class session {
 public:
  explicit session(const testbed& place)
      : link_(get_driver_instance()->connect("unix://" + place.socket.string(), "root", "")),
        plain_(link_->createStatement()) {
    for (const auto* sql : {"CREATE DATABASE IF NOT EXISTS recipe", "USE recipe", "SET autocommit = 0",
                            "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"}) {
      execute(sql);
    }
  }

  void execute(const std::string& sql) { plain_->execute(sql); }

  /// The number of rows changed.
  int change(const char* sql, const auto&... values) { return bind(sql, values...).executeUpdate(); }

  /// The first row's two numbers.
  std::pair<std::int64_t, std::int64_t> select(const char* sql, const auto&... values) {
    const std::unique_ptr<sql::ResultSet> rows{bind(sql, values...).executeQuery()};
    if (!rows->next()) throw error{fmt::format("no row for {}", sql)};
    return {rows->getInt64(1), rows->getInt64(2)};
  }

 private:
  sql::PreparedStatement& bind(const char* sql, const auto&... values) {
    auto& statement = prepared_[sql];
    if (!statement) statement.reset(link_->prepareStatement(sql));
    [[maybe_unused]] unsigned place = 0;
    (set(*statement, ++place, values), ...);
    return *statement;
  }

  static void set(sql::PreparedStatement& to, unsigned place, const std::string& text) {
    to.setString(place, text);
  }
  static void set(sql::PreparedStatement& to, unsigned place, std::int64_t number) {
    to.setInt64(place, number);
  }

  std::unique_ptr<sql::Connection> link_;
  std::unique_ptr<sql::Statement> plain_;
  std::map<const char*, std::unique_ptr<sql::PreparedStatement>> prepared_;
};

class redis_locks {
 public:
  explicit redis_locks(std::uint16_t port) : link_(redisConnect("127.0.0.1", port), redisFree) {}

  void lock(const std::string& account, const std::string& token) {
    while (reply_type(redisCommand(link_.get(), "SET %s %s NX PX 5000", account.c_str(), token.c_str())) ==
           REDIS_REPLY_NIL) {
      std::this_thread::sleep_for(std::chrono::microseconds{200 + random_below(1000)});
    }
  }

  void unlock(const std::string& account, const std::string& token) {
    constexpr const char* script =
        "if redis.call('get', KEYS[1]) == ARGV[1] then redis.call('del', KEYS[1]) end";
    reply_type(redisCommand(link_.get(), "EVAL %s 1 %s %s", script, account.c_str(), token.c_str()));
  }

 private:
  static int reply_type(void* received) {
    const std::unique_ptr<redisReply, decltype(&freeReplyObject)> reply{static_cast<redisReply*>(received),
                                                                        freeReplyObject};
    if (!reply || reply->type == REDIS_REPLY_ERROR) throw error{"Redis failed"};
    return reply->type;
  }

  std::unique_ptr<redisContext, decltype(&redisFree)> link_;
};

class shopkeeper {
 public:
  shopkeeper(const testbed& place, locking style)
      : place_(place), style_(style), db_(place), redis_(place.redis_port) {}

  void serve(workload kind) {
    const auto key = random_uuid();
    const auto index = kind == workload::one_account ? 0 : random_below(place_.accounts);
    const auto account = account_name(index);
    if (style_ == locking::redis_lock) redis_.lock(account, key);
    db_.change("INSERT INTO idempotency (account, request_key) VALUES (?, ?)", account, key);
    const auto balance =
        kind == workload::transfers
            ? transfer(account,
                       account_name((index + 1 + random_below(place_.accounts - 1)) % place_.accounts))
            : purchase(account);
    const auto response =
        fmt::format(R"({{"status":"ok","account":"{}","key":"{}","gold":{}}})", account, key, balance);
    db_.change("INSERT INTO outbox (payload) VALUES (?)", response);
    db_.change("UPDATE idempotency SET response = ? WHERE account = ? AND request_key = ?", response, account,
               key);
    // Last, so that the row that everyone wants is locked for the least time.
    if (kind == workload::flash_sale)
      db_.change("UPDATE stock SET remaining = remaining - 1 WHERE id = 1 AND remaining > 0");
    db_.execute("COMMIT");
    if (style_ == locking::redis_lock) redis_.unlock(account, key);
  }

 private:
  std::int64_t purchase(const std::string& account) {
    const auto [cost, item] = db_.select("SELECT price, item FROM offers WHERE id = 1");
    const auto balance = debit(account, cost);
    db_.change("INSERT INTO purchases (account, offer, price) VALUES (?, 1, ?)", account, cost);
    db_.change("INSERT INTO inventory VALUES (?, ?, 1) ON DUPLICATE KEY UPDATE quantity = quantity + 1",
               account, item);
    record(account, -cost, balance);
    return balance;
  }

  std::int64_t transfer(const std::string& from, const std::string& to) {
    std::int64_t balance = 0;
    // In one order, against deadlocks.
    for (const auto& [account, cost] : std::map<std::string, std::int64_t>{{from, 1}, {to, -1}}) {
      balance = debit(account, cost);
      record(account, -cost, balance);
    }
    return balance;
  }

  std::int64_t debit(const std::string& account, std::int64_t cost) {
    constexpr const char* read = "SELECT gold, version FROM wallets WHERE account = ?";
    if (style_ == locking::conditional_update) {
      db_.change("UPDATE wallets SET gold = gold - ? WHERE account = ? AND gold >= ?", cost, account, cost);
      return db_.select(read, account).first;
    }
    if (style_ == locking::version_column) {
      while (true) {
        const auto [gold, version] = db_.select(read, account);
        constexpr const char* swap =
            "UPDATE wallets SET gold = ?, version = version + 1 WHERE account = ? AND version = ?";
        if (db_.change(swap, gold - cost, account, version) == 1) return gold - cost;
      }
    }
    const auto* locked = style_ == locking::redis_lock
                             ? read
                             : "SELECT gold, version FROM wallets WHERE account = ? FOR UPDATE";
    const auto balance = db_.select(locked, account).first - cost;
    db_.change("UPDATE wallets SET gold = ? WHERE account = ?", balance, account);
    return balance;
  }

  void record(const std::string& account, std::int64_t change, std::int64_t balance) {
    db_.change("INSERT INTO ledger (account, amount, balance_after) VALUES (?, ?, ?)", account, change,
               balance);
  }

  const testbed& place_;
  locking style_;
  session db_;
  redis_locks redis_;
};

}  // namespace

void set_up_recipe(const testbed& place) {
  session db{place};
  for (const auto* table :
       {"wallets (account VARBINARY(64) PRIMARY KEY, gold BIGINT NOT NULL, version BIGINT NOT NULL)",
        "offers (id INT PRIMARY KEY, price BIGINT, item INT)", "stock (id INT PRIMARY KEY, remaining BIGINT)",
        "idempotency (account VARBINARY(64), request_key VARBINARY(128), response BLOB, PRIMARY KEY "
        "(account, request_key))",
        "purchases (id BIGINT AUTO_INCREMENT PRIMARY KEY, account VARBINARY(64), offer INT, price BIGINT)",
        "inventory (account VARBINARY(64), item INT, quantity BIGINT, PRIMARY KEY (account, item))",
        "ledger (id BIGINT AUTO_INCREMENT PRIMARY KEY, account VARBINARY(64), amount BIGINT, balance_after "
        "BIGINT, KEY (account))",
        "outbox (id BIGINT AUTO_INCREMENT PRIMARY KEY, payload BLOB)"}) {
    db.execute(fmt::format("CREATE TABLE {}", table));
  }
  db.change("INSERT INTO offers VALUES (1, ?, 1)", price);
  db.change("INSERT INTO stock VALUES (1, ?)", opening_gold);
  for (std::size_t index = 0; index < place.accounts; ++index) {
    db.change("INSERT INTO wallets VALUES (?, ?, 0)", account_name(index), opening_gold);
  }
  db.execute("COMMIT");
}

measurement run_recipe(const testbed& place, workload kind, locking style, std::size_t connections) {
  std::vector<std::unique_ptr<shopkeeper>> keepers;
  for (std::size_t count = 0; count < connections; ++count) {
    keepers.emplace_back(std::make_unique<shopkeeper>(place, style))->serve(kind);
  }
  const stopwatch watch;
  std::vector<std::future<std::vector<seconds>>> threads;
  threads.reserve(connections);
  for (const auto& keeper : keepers) {
    threads.push_back(std::async(std::launch::async, [&] {
      std::vector<seconds> latencies;
      for (auto sent = watch.elapsed(); sent < place.duration; sent = watch.elapsed()) {
        keeper->serve(kind);
        latencies.push_back(watch.elapsed() - sent);
      }
      return latencies;
    }));
  }
  std::vector<seconds> all;
  for (auto& thread : threads) std::ranges::copy(thread.get(), std::back_inserter(all));
  const auto taken = watch.stop(std::move(all));

  const auto [in_wallets, in_ledger] = session{place}.select(
      "SELECT (SELECT SUM(gold - ?) FROM wallets), (SELECT SUM(amount) FROM ledger)", opening_gold);
  if (in_wallets != in_ledger) throw error{"the recipe's books are wrong"};
  return taken;
}

}  // namespace bursar::bench
