#include "persistence/totals/recount.hpp"

#include "persistence/archive/shares.hpp"
#include "persistence/outbox/sorting.hpp"
#include "persistence/store/row_pages.hpp"
#include "persistence/store/session_limits.hpp"
#include "persistence/totals/log_count.hpp"
#include "persistence/totals/stored.hpp"

namespace bursar::persistence {
namespace {

using namespace std::chrono_literals;

/// It has a holder from the start of a recount to its end. The term only shows whether that holder lives.
constexpr const char* recount_lease = "recount";
constexpr auto recount_term = 2min;

struct overtaken {};

recount_state state_of(const lease_row& lease) {
  if (lease.holder == holder_id::none) return recount_state::finished;
  return lease.left > 0ms ? recount_state::running : recount_state::broken_off;
}

/// What the stored totals lack. Past a bound it writes what it has, which leaves them wrong until the end.
class correction {
 public:
  correction(const store_factory& connect, holder_id holder) : connect_(connect), holder_(holder) {}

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

  void give_up() { commit(*connect_(), {}, holder_, 0ms); }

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

  void commit(store& db, const economy::total_map& page, holder_id next,
              std::chrono::milliseconds term = recount_term) {
    between_sortings(db, [&] {
      const auto lease = db.read(query::lock_lease{recount_lease});
      if (lease.holder != holder_) throw overtaken{};
      add_to_totals(db, page);
      db.apply(change::put_lease{recount_lease, {next, lease.token, term}});
    });
    written_ = std::chrono::steady_clock::now();
  }

  const store_factory& connect_;
  holder_id holder_;
  economy::total_map lacking_;
  std::chrono::steady_clock::time_point written_ = std::chrono::steady_clock::now();
};

/// As the audit takes them: a row that can't be read counts for nothing, and one that was edited has no
/// records.
void count_row(store& db, const codec::row& row, log_count& counted) try {
  auto entry = codec::decode(row);
  if (!codec::is_intact(row)) entry.records.emplace();
  counted.add(db, entry);
} catch (const codec::decode_error&) {
  return;
}

/// Stops any other recount, unless `wanted` says no to its state.
std::optional<holder_id> take_recount(store& db, std::chrono::milliseconds term,
                                      const std::function<bool(recount_state)>& wanted = {}) {
  std::optional<holder_id> holder;
  between_sortings(db, [&] {
    const auto last = db.read(query::lock_lease{recount_lease});
    holder.reset();
    if (wanted && !wanted(state_of(last))) return;
    holder = random_id<holder_id>(system_random);
    db.apply(change::put_lease{recount_lease, {*holder, last.token + 1, term}});
  });
  return holder;
}

class recounter {
 public:
  recounter(const store_factory& connect, holder_id holder) : due_(connect, holder), db_(connect()) {}

  /// Does a page, and is false once all is done. Throws `overtaken`.
  bool step() {
    due_.show_life();
    if (!snapshot_) {
      // The snapshot would have to hold all of the outbox in memory.
      if (!sort_outbox(*db_)) open_snapshot();
    } else if (!subtract_stored_page() && !add_archived_page() && !add_log_page()) {
      snapshot_.reset();
      due_.finish();
      return false;
    }
    return true;
  }

  void give_up() { due_.give_up(); }
  [[nodiscard]] std::int64_t rows_passed() const { return passed_; }

 private:
  void open_snapshot() {
    snapshot_.emplace(*db_, isolation::patient_snapshot);
    stored_.emplace(*db_);
  }

  bool subtract_stored_page() {
    return totals_left_.visit_page(
        stored_.value(),
        [this](const economy::total_key& key, const economy::total& sum) { due_.add(key, -sum); });
  }

  bool add_archived_page() {
    const auto page = archived_left_ ? archived_left_->next(*db_) : std::nullopt;
    if (!page) archived_left_.reset();
    for (const auto& [key, sum] : page.value_or(economy::total_map{})) due_.add(key, sum);
    return page.has_value();
  }

  bool add_log_page() {
    auto [rows, is_last] = pager_.next_after(*db_, after_row_);
    passed_ += std::ssize(rows);
    if (!is_last) after_row_ = {rows.back().account, rows.back().sequence};
    drop_archived(*db_, rows);
    for (const auto& row : rows) count_row(*db_, row, counted_);
    if (is_last || counted_.is_full()) {
      for (const auto& [key, sum] : counted_.take()) due_.add(key, sum);
    }
    return !is_last;
  }

  correction due_;
  std::unique_ptr<store> db_;
  std::optional<unit_of_work> snapshot_;
  std::optional<totals_reader> stored_;
  totals_scan totals_left_;
  std::optional<archived_totals_scan> archived_left_{std::in_place};
  row_pager pager_;
  codec::position after_row_;
  log_count counted_;
  std::int64_t passed_ = 0;
};

class recount_heir final : public background_task {
 public:
  explicit recount_heir(environment& shared) : shared_(shared) {}

  std::chrono::microseconds step() override {
    const auto started = shared_.now();
    if (!succeeds(shared_, "counting the totals", [&] { advance(); })) under_way_.reset();
    if (!under_way_) return is_done_ ? 24h : 10s;
    // As long again, which leaves the server to the players.
    return std::min<std::chrono::microseconds>(
        std::chrono::ceil<std::chrono::microseconds>(shared_.now() - started), longest_rest);
  }

  void stop() override {
    if (under_way_) succeeds(shared_, "giving up the counting of the totals", [&] { under_way_->give_up(); });
  }

 private:
  void advance() try {
    if (!under_way_) return begin_if_broken_off();
    if (under_way_->step()) return;
    under_way_.reset();
    shared_.log.write(log_level::info, "counted", "the totals are counted");
  } catch (const overtaken&) {
    under_way_.reset();
  }

  void begin_if_broken_off() {
    const auto db = shared_.connect();
    const auto state = recount_state_of(*db);
    is_done_ = state == recount_state::finished;
    if (state != recount_state::broken_off) return;
    const auto holder = take_recount(*db, recount_term, [state](recount_state now) { return now == state; });
    if (!holder) return;
    shared_.log.write(log_level::info, "totals", "counting the totals from the transactions");
    under_way_.emplace(shared_.connect, *holder);
  }

  environment& shared_;
  std::optional<recounter> under_way_;
  bool is_done_ = false;
};

}  // namespace

recount last_recount(store& db) {
  const auto lease = db.read(query::lease{recount_lease});
  return {state_of(lease), lease.token};
}

recount_state recount_state_of(store& db) {
  const unit_of_work transaction{db, isolation::latest};
  return last_recount(db).state;
}

void require_counted_totals(store& db) {
  const auto state = last_recount(db).state;
  if (state == recount_state::finished) return;
  throw error{state == recount_state::running
                  ? "the totals are being counted from the transactions, after an upgrade or a repair: try "
                    "again later"
                  : "the counting of the totals was broken off: run `bursar migrate`"};
}

void call_for_recount(store& db) {
  take_recount(db, 0ms);
}

bool recount_totals(const store_factory& connect, const recount_progress& on_progress) try {
  recounter counting{connect, take_recount(*connect(), recount_term).value()};
  while (counting.step()) {
    if (on_progress) on_progress(counting.rows_passed());
  }
  return true;
} catch (const overtaken&) {
  return false;
}

std::unique_ptr<background_task> see_recount_through(environment& shared) {
  return std::make_unique<recount_heir>(shared);
}

}  // namespace bursar::persistence
