#include "persistence/outbox/sorting.hpp"

#include "persistence/outbox/rows.hpp"
#include "persistence/totals/stored.hpp"

namespace bursar::persistence {
namespace {

using namespace std::chrono_literals;

// A page ends at the first of these. It is copied for each consumer, and a cluster bounds a transaction.
constexpr std::size_t max_sorted_rows = 256;
constexpr std::int64_t max_sorted_events = 20'000;
constexpr std::size_t max_sorted_totals = 8192;

class sorter final : public background_task {
 public:
  explicit sorter(environment& shared) : shared_(shared) {}

  std::chrono::microseconds step() override {
    if (!has_more_ && !is_due()) return 1s;
    const auto started = shared_.now();
    sort();
    if (!has_more_) return 1s;
    // As long again, which leaves the server to the players while a long outbox is worked off.
    return std::min<std::chrono::microseconds>(
        std::chrono::ceil<std::chrono::microseconds>(shared_.now() - started), 1s);
  }

  void stop() override {
    if (is_due()) sort();
  }

 private:
  [[nodiscard]] bool is_due() const { return shared_.unsorted_commits >= commits_between_sortings; }

  void sort() {
    shared_.unsorted_commits = 0;
    if (!db_) db_ = shared_.connect();
    if (!succeeds(shared_, "sorting the outbox", [&] { has_more_ = sort_outbox(*db_); })) has_more_ = false;
    if (!has_more_) db_.reset();
  }

  environment& shared_;
  std::unique_ptr<store> db_;
  bool has_more_ = false;
};

}  // namespace

void between_sortings(store& db, const std::function<void()>& work) {
  try_patiently([&] {
    const unit_of_work transaction{db, isolation::latest};
    const auto last = db.read(query::lock_lease{"outbox"});
    // A cluster orders only writes.
    db.apply(change::put_lease{"outbox", {.token = last.token + 1}});
    work();
    db.make_durable();
  });
}

bool sort_next_page(store& db) {
  const auto rows = db.read(query::unsorted{0, max_sorted_rows});
  change::queue_events sorted;
  economy::total_map hours;
  std::int64_t events = 0;
  for (const auto& row : rows) {
    if (events >= max_sorted_events || hours.size() >= max_sorted_totals) break;
    sorted.ids.push_back(row.id);
    events += row.events;
    add_totals_of(row, hours);
  }
  const bool has_more = rows.size() == max_sorted_rows || sorted.ids.size() != rows.size();
  add_to_totals(db, economy::with_wider_totals(std::move(hours)));
  db.apply(std::move(sorted));
  return has_more;
}

bool sort_outbox(store& db) {
  {
    const unit_of_work transaction{db, isolation::latest};
    if (db.read(query::backlog{"", 1}).rows == 0) return false;
  }
  bool has_more = false;
  between_sortings(db, [&] { has_more = sort_next_page(db); });
  return has_more;
}

void note_unsorted(store& db, environment& shared) {
  const unit_of_work transaction{db, isolation::latest};
  // One short, so that an engine that only reads never writes.
  shared.unsorted_commits = db.read(query::backlog{"", commits_between_sortings - 1}).rows;
}

std::unique_ptr<background_task> sort_regularly(environment& shared) {
  return std::make_unique<sorter>(shared);
}

}  // namespace bursar::persistence
