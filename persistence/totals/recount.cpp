#include "persistence/totals/recount.hpp"

#include "persistence/outbox/sorting.hpp"
#include "persistence/store/row_pages.hpp"
#include "persistence/totals/log_count.hpp"
#include "persistence/totals/stored.hpp"

namespace bursar::persistence {
namespace {

using namespace std::chrono_literals;

/// It has a holder from the start of a recount to its end. The term only shows whether that holder lives.
constexpr const char* recount_lease = "recount";
constexpr auto recount_term = 2min;

struct overtaken {};

/// What the stored totals lack. Past a bound it writes what it has, which leaves them wrong until the end.
class correction {
 public:
  explicit correction(const store_factory& connect) : connect_(connect), holder_(begin_recount(*connect())) {}

  void add(const economy::total_key& key, const economy::total& more) {
    constexpr std::size_t max_totals = 200'000;
    const auto found = lacking_.try_emplace(key).first;
    if ((found->second += more).sums == economy::total_sums{}) lacking_.erase(found);
    if (lacking_.size() >= max_totals) write();
  }

  void show_life() {
    if (std::chrono::steady_clock::now() - written_ > recount_term / 6) commit(*connect_(), {}, holder_);
  }

  void finish() {
    write();
    commit(*connect_(), {}, holder_id::none);
  }

 private:
  void write() {
    constexpr std::size_t page_totals = 2048;
    const auto db = connect_();
    while (!lacking_.empty()) {
      economy::total_map page;
      while (!lacking_.empty() && page.size() < page_totals) page.insert(lacking_.extract(lacking_.begin()));
      commit(*db, page, holder_);
    }
  }

  void commit(store& db, const economy::total_map& page, holder_id next) {
    between_sortings(db, [&] {
      const auto lease = db.read(query::lock_lease{recount_lease});
      if (lease.holder != holder_) throw overtaken{};
      add_to_totals(db, page);
      db.apply(change::put_lease{recount_lease, {next, lease.token, recount_term}});
    });
    written_ = std::chrono::steady_clock::now();
  }

  const store_factory& connect_;
  holder_id holder_;
  economy::total_map lacking_;
  std::chrono::steady_clock::time_point written_ = std::chrono::steady_clock::now();
};

void subtract_stored(store& db, correction& due) {
  const totals_reader stored{db};
  for (const auto book : economy::book::all) {
    for (const auto span : economy::time_spans) {
      stored.visit({book, span}, [&](const economy::total_key& key, const economy::total& sum) {
        due.add(key, -sum);
        due.show_life();
      });
    }
  }
}

/// As the audit takes them: a row that can't be read counts for nothing, and one that was edited has no
/// records.
void count_row(store& db, const codec::row& row, log_count& counted) try {
  auto entry = codec::decode(row);
  if (!codec::is_intact(row)) entry.records.emplace();
  counted.add(db, entry);
} catch (const codec::decode_error&) {
  return;
}

void add_log(store& db, correction& due, const recount_progress& on_progress) {
  log_count counted;
  row_pager pager;
  std::int64_t passed = 0;
  for (codec::position after;;) {
    const auto [rows, is_last] = pager.next_after(db, after);
    for (const auto& row : rows) count_row(db, row, counted);
    if (is_last || counted.is_full()) {
      for (const auto& [key, sum] : counted.take()) due.add(key, sum);
    }
    if (is_last) return;
    after = {rows.back().account, rows.back().sequence};
    due.show_life();
    if (on_progress) on_progress(passed += std::ssize(rows));
  }
}

}  // namespace

recount last_recount(store& db) {
  const auto lease = db.read(query::lease{recount_lease});
  if (lease.holder == holder_id::none) return {recount_state::finished, lease.token};
  return {lease.left > 0ms ? recount_state::running : recount_state::broken_off, lease.token};
}

void require_counted_totals(store& db) {
  const auto state = last_recount(db).state;
  if (state == recount_state::finished) return;
  throw error{
      state == recount_state::running
          ? "the totals are being counted from the transactions: try again when `bursar migrate` or the "
            "repair has ended"
          : "the counting of the totals was broken off: run `bursar migrate`"};
}

holder_id begin_recount(store& db) {
  const auto holder = random_id<holder_id>(system_random);
  between_sortings(db, [&] {
    const auto last = db.read(query::lock_lease{recount_lease});
    db.apply(change::put_lease{recount_lease, {holder, last.token + 1, recount_term}});
  });
  return holder;
}

bool recount_totals(const store_factory& connect, const recount_progress& on_progress) try {
  correction due{connect};
  {
    const auto db = connect();
    const unit_of_work transaction{*db, isolation::patient_snapshot};
    subtract_stored(*db, due);
    add_log(*db, due, on_progress);
  }
  due.finish();
  return true;
} catch (const overtaken&) {
  return false;
}

}  // namespace bursar::persistence
