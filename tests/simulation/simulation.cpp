#include "tests/simulation/simulation.hpp"

#include <caf/scheduler/test_coordinator.hpp>

#include "actors/private_system.hpp"
#include "actors/runtime.hpp"
#include "books/archive/archiver.hpp"
#include "books/audit/audit.hpp"
#include "codec/catalog_file.hpp"
#include "persistence/publishing.hpp"
#include "tests/simulation/faulty_store.hpp"
#include "tests/support/workload.hpp"

namespace bursar::test {
namespace {

using namespace std::chrono_literals;

/// A broken invariant, or what the standard library throws when something is missing.
bool shows_a_bug(std::string_view line) {
  return std::ranges::any_of(std::array{"a bug in Bursar", "::at", "range_check", "bad optional", "std::get"},
                             [&](const char* words) { return line.find(words) != std::string_view::npos; });
}

constexpr std::size_t engine_count = 3;
constexpr std::size_t request_count = 200;

class simulation {
 public:
  explicit simulation(std::uint64_t seed)
      : random_(seed),
        players_(seed, 2 + static_cast<int>(seed % 5)),
        system_(
            1,
            [](caf::actor_system_config& config) { config.set("scheduler.policy", caf::atom("testing")); }),
        scheduler_(dynamic_cast<caf::scheduler::test_coordinator&>(system_.get().scheduler())) {
    database_.memory->clock = [this] { return calendar_time(); };
    // So that loads often have to come back for whole rows.
    if (one_in(3)) database_.memory->clipped_column_bytes = 1 + random_() % 100;
    database_.memory->tables.secret = std::to_string(seed);
    record_.has_a_season = seed % 3 != 1;
    if (record_.has_a_season) players_.with_a_season();
    auto catalog = record_.catalog =
        std::string{workload::catalog}.append(record_.has_a_season ? workload::season : "");
    if (one_in(2)) catalog += R"(assets.gold.ceiling = { request = 90, account = 150, per = "2s" })";
    persistence::publish_catalog(*open_memory_store(database_.memory),
                                 {"catalog", catalog, codec::parse_catalog(catalog, "catalog")},
                                 database_.memory->clock, {}, std::ref(random_));
    if (seed % 7 == 3) schedule_a_catalog(catalog, seed);
    for (std::size_t count = 0; count < engine_count; ++count) running_.push_back(start_engine());
    database_.fault_rate = static_cast<unsigned>(random_() % 30);
    record_.lost_tail = seed % 4 == 0;
    archives_ = seed % 2 == 1;
  }

  simulation(const simulation&) = delete;
  simulation& operator=(const simulation&) = delete;

  /// If the run has thrown, its actors must still end before their engines do.
  ~simulation() {
    for (auto& each : running_) each.runtime->stop();
    while (scheduler_.run() != 0 || scheduler_.trigger_timeout()) {
    }
  }

  simulation_record run() && {
    while (record_.attempts.size() < request_count) {
      if (one_in(12)) submit();
      if (one_in(30)) submit_read();
      if (one_in(1500)) replace_engine();
      if (one_in(40)) database_.resolve_late_commit();
      if (record_.lost_tail && one_in(200)) back_up_or_restore();
      if (archives_ && one_in(250)) archive();
      if (archives_ && one_in(8)) audit_a_page();
      step();
    }
    database_.fault_rate = 0;
    database_.resolve_late_commit();
    run_until([&] { return open_ == 0 && database_.memory->tables.indexes.due.empty(); });
    run_until([&] { return database_.memory->tables.queues.empty(); });
    if (archives_) archive();
    for (auto& each : running_) endings_.push_back(each.runtime->stop());
    for (const auto& ending : endings_)
      run_until([&] { return ending.wait_for(0s) == std::future_status::ready; });
    run_until([&] { return !scheduler_.has_job() && !scheduler_.has_pending_timeout(); });

    database_.memory->clock = persistence::memory_database{}.clock;
    record_.database = database_.memory;
    record_.faults = database_.faults;
    return std::move(record_);
  }

 private:
  struct simulated_engine {
    std::shared_ptr<bool> crashed;
    std::unique_ptr<actors::runtime> runtime;
  };

  bool one_in(unsigned chances) { return random_() % chances == 0; }

  /// It changes nothing that the checks know of. The engines' clocks differ, so each changes over by itself.
  void schedule_a_catalog(std::string catalog, std::uint64_t seed) {
    catalog += "\nassets.later = {}";
    const persistence::release_notes notes{.at =
                                               calendar_time() + std::chrono::milliseconds{1 + seed % 1500}};
    persistence::publish_catalog(*open_memory_store(database_.memory),
                                 {"catalog", catalog, codec::parse_catalog(catalog, "catalog")},
                                 database_.memory->clock, {notes}, std::ref(random_));
  }

  timestamp calendar_time() {
    return timestamp{
        std::chrono::floor<std::chrono::milliseconds>(scheduler_.clock().now().time_since_epoch())};
  }

  simulated_engine start_engine() {
    // So that an account's time jumps back and forth between the engines.
    const std::chrono::milliseconds ahead{one_in(2) ? 0 : random_() % 5000};
    auto shared = std::make_shared<actors::context>(
        settings{.database = "simulated",
                 .deadline = one_in(2) ? 100ms : 2s,
                 .clock = [this, ahead] { return calendar_time() + ahead; },
                 .log =
                     [this](log_level, std::string_view line) {
                       if (shows_a_bug(line)) record_.broken_invariants.emplace_back(line);
                     },
                 .sink = [this](const std::vector<event>& events) { receive(events); },
                 .audit_interval = {},
                 .connections = 2 + 2 * (random_() % 2),
                 .max_pending_per_account = 12,
                 .max_resident_accounts = random_() % 6,
                 .idle_timeout = 200ms,
                 .recent_keys = random_() % 4});
    shared->max_recent_bytes = random_() % 100;
    auto crashed = std::make_shared<bool>(false);
    shared->connect = [this, crashed] { return database_.connect(crashed); };
    shared->random = std::ref(random_);
    shared->now = [this] { return scheduler_.clock().now(); };
    shared->detach = false;
    return {crashed, std::make_unique<actors::runtime>(system_.get(), shared)};
  }

  void receive(const std::vector<event>& events) {
    if (database_.fault_rate != 0 && one_in(8)) throw error{"the sink is down"};
    record_.events.insert(record_.events.end(), events.begin(), events.end());
  }

  void submit() {
    const auto& target = running_[random_() % engine_count];
    const auto index = record_.attempts.size();
    const auto asked = players_.next();
    record_.attempts.push_back({asked});
    ++open_;
    target.runtime->submit(request{asked}, [this, index, crashed = target.crashed](const result& reply) {
      --open_;
      record_.attempts[index].answers.push_back(reply);
      record_.attempts[index].unheard = *crashed;
      if (*crashed || reply.dry_run) return;
      players_.observe(record_.attempts[index].asked, reply);
      known_versions_[reply.account] = std::max(known_versions_[reply.account], reply.version);
    });
  }

  void submit_read() {
    const auto index = record_.reads.size();
    const auto asked = players_.next_read();
    record_.reads.push_back({asked, known_versions_[asked.account]});
    ++open_;
    running_[random_() % engine_count].runtime->submit(request{asked}, [this, index](const result& reply) {
      --open_;
      record_.reads[index].answers.push_back(reply);
    });
  }

  void replace_engine() {
    auto& old = running_[random_() % engine_count];
    *old.crashed = one_in(2);
    ++database_.faults[*old.crashed ? "crash" : "stop"];
    endings_.push_back(old.runtime->stop());
    retired_.push_back(std::exchange(old, start_engine()));
  }

  void back_up_or_restore() {
    database_.resolve_late_commit();
    if (backup_) {
      database_.memory->tables = std::exchange(backup_, std::nullopt).value();
      ++database_.faults["lost tail"];
    } else {
      backup_ = database_.memory->tables;
    }
  }

  /// One run, which any fault kills. The game and an audit go on between its steps.
  void archive() {
    const auto between_steps = [this](persistence::store& /*db*/, std::int64_t /*rows*/) {
      if (database_.fault_rate != 0 && one_in(3)) submit();
      run_others();
      if (one_in(2)) audit_a_page();
    };
    const auto connect = [this] { return database_.connect(std::make_shared<bool>(false)); };
    const std::chrono::milliseconds window{one_in(2) ? random_() % 300 : 0};
    const auto before = one_in(3) ? timestamp::max() : calendar_time() - window;
    const books::archive_order order{before, calendar_time(), true, 1 + random_() % 40, 1 + random_() % 120};
    // So that most runs get somewhere.
    const auto fault_rate = std::exchange(database_.fault_rate, (database_.fault_rate + 3) / 4);
    try {
      books::archive_folder folder{record_.archive->path()};
      books::archiver mover{connect, folder, order};
      // As the command's two threads would, it packs each file before it has emptied the last.
      for (auto file = mover.pack(between_steps); file;) {
        auto next = mover.pack(between_steps);
        mover.empty(std::exchange(file, std::move(next)).value(), between_steps);
      }
      mover.finish();
      if (mover.counts().damaged_accounts != 0) record_.false_alarms.push_back(mover.counts().first_damaged);
      ++database_.faults["archiver finished"];
    } catch (const persistence::store_error&) {
      ++database_.faults["archiver killed"];
    }
    database_.fault_rate = fault_rate;
  }

  void audit_a_page() {
    if (!audit_) {
      audit_.emplace([this](const std::string& mismatch) { record_.false_alarms.push_back(mismatch); }, "",
                     1 + random_() % 30);
    }
    if (!audit_->step(*open_memory_store(database_.memory))) audit_.reset();
  }

  /// Lets any one actor take one message, or lets time pass.
  void step() {
    if (one_in(1000)) scheduler_.advance_time(150ms);
    if (!scheduler_.has_job() || one_in(10)) {
      scheduler_.advance_time(1ms);
      return;
    }
    std::swap(scheduler_.jobs.front(), scheduler_.jobs[random_() % scheduler_.jobs.size()]);
    scheduler_.try_run_once();
  }

  /// From inside a statement, whose actor is out of the scheduler's queue.
  void run_others() {
    for (auto left = random_() % 60; left != 0 && scheduler_.has_job(); --left) step();
  }

  void run_until(const std::function<bool()>& done) {
    for (const auto limit = scheduler_.clock().now() + 5min; !done(); step()) {
      if (!scheduler_.has_job()) scheduler_.trigger_timeout();
      if (scheduler_.clock().now() > limit) throw error{"the simulation doesn't come to rest"};
    }
  }

  std::mt19937_64 random_;
  workload players_;
  faulty_database database_{random_, [this] { run_others(); }};
  std::optional<persistence::memory_tables> backup_;
  bool archives_ = false;
  std::optional<books::audit> audit_;
  simulation_record record_;
  std::map<std::string, std::int64_t> known_versions_;
  std::size_t open_ = 0;
  std::vector<std::shared_future<void>> endings_;
  actors::private_system system_;
  caf::scheduler::test_coordinator& scheduler_;
  std::vector<simulated_engine> running_;
  std::vector<simulated_engine> retired_;
};

}  // namespace

simulation_record simulate(std::uint64_t seed) {
  return simulation{seed}.run();
}

}  // namespace bursar::test
