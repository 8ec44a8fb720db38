#include <future>
#include <thread>

#include <fmt/format.h>

#include "books/archive/archiver.hpp"
#include "cli/commands/commands.hpp"
#include "cli/progress.hpp"
#include "codec/count_of.hpp"
#include "codec/time.hpp"
#include "persistence/database.hpp"
#include "persistence/outbox/consumers.hpp"
#include "persistence/store/session_limits.hpp"

namespace bursar::cli {
namespace {

struct archive_options {
  database_options database;
  std::string before;
  std::string folder;
  bool dry_run = false;
  bool forget_keys = false;
  bool yes = false;
};

/// Has one thread rest between its steps while players write, which leaves them most of the server.
class pacer {
 public:
  void rest(persistence::store& db) {
    using namespace std::chrono;
    constexpr int times_as_long = 3;
    const auto now = steady_clock::now();
    const auto earlier = std::exchange(last_seen_, commits_seen(db));
    if (earlier != unseen && earlier != last_seen_) {
      std::this_thread::sleep_for(
          std::min<steady_clock::duration>(times_as_long * (now - resumed_), persistence::longest_rest));
    }
    resumed_ = steady_clock::now();
  }

 private:
  /// Each commit adds to the outbox, and each sorting of it counts.
  static std::pair<std::int64_t, std::int64_t> commits_seen(persistence::store& db) {
    constexpr std::size_t max_rows = 4096;
    const persistence::unit_of_work transaction{db, persistence::isolation::patient_snapshot};
    auto sortings = db.ask(persistence::query::lease{"outbox"});
    const auto unsorted = db.read(persistence::query::backlog{"", max_rows}).rows;
    return {sortings.get().token, unsorted};
  }

  static constexpr std::pair<std::int64_t, std::int64_t> unseen{-1, -1};

  std::pair<std::int64_t, std::int64_t> last_seen_ = unseen;
  std::chrono::steady_clock::time_point resumed_ = std::chrono::steady_clock::now();
};

books::archive_counts count_archivable(const administration& database, const books::archive_order& order) {
  progress bar{"transactions"};
  const auto db = database.connect();
  books::archive_packer packer{order};
  for (pacer pace; !packer.is_done(); pace.rest(*db)) {
    packer.next(*db, [](const codec::row& /*row*/, const economy::entry* /*decoded*/) {});
    bar.update(packer.counts().rows, std::nullopt);
  }
  return packer.counts();
}

books::archive_counts move_to(books::archive_folder folder, const administration& database,
                              const books::archive_order& order) {
  books::archiver mover{database.connect, folder, order};
  progress bar{"transactions archived"};
  std::int64_t moved = 0;
  const auto empty = [&](books::packed_file file) {
    pacer pace;
    mover.empty(std::move(file), [&](persistence::store& db, std::int64_t rows) {
      bar.update(moved += rows, std::nullopt);
      pace.rest(db);
    });
  };
  try {
    std::future<void> emptying;
    while (true) {
      pacer pace;
      auto file = mover.pack([&](persistence::store& db, std::int64_t /*rows*/) { pace.rest(db); });
      if (emptying.valid()) emptying.get();
      if (!file) break;
      emptying = std::async(std::launch::async, empty, std::move(*file));
    }
  } catch (const std::exception& cause) {
    mover.give_up();
    throw error{fmt::format("stopped after {}, and nothing is lost: {}",
                            codec::count_of(moved, "transaction"), cause.what())};
  }
  mover.finish();
  return mover.counts();
}

std::string why_held_back(const administration& database, std::int64_t rows) {
  const auto db = database.connect();
  const persistence::unit_of_work transaction{*db, persistence::isolation::snapshot};
  std::vector<std::string> names;
  for (const auto& [name, waiting] : persistence::backlogs(*db, 1)) {
    if (waiting.events != 0) names.push_back(name);
  }
  return fmt::format(
      "{} must wait for their events to be delivered{}{}: take those with `bursar events --consumer NAME`, "
      "or drop an unused consumer with `bursar consumers --drop NAME`\n",
      codec::count_of(rows, "older transaction"), names.empty() ? "" : " to ", fmt::join(names, ", "));
}

int run_archive(const archive_options& given) {
  constexpr std::chrono::days recent{30};
  const auto before = time_option("--before", given.before);
  const setup around{given.database};
  const administration database{around.patient_settings()};
  const books::archive_order order{before, database.calendar_now(), !given.forget_keys};
  if (before > order.now - recent && !given.yes && !given.dry_run) {
    throw settings_error{fmt::format(
        "--before {}, and an archived transaction can't be refunded or traced: if you mean that, add --yes",
        before > order.now ? "is in the future, so this would archive everything"
                           : "is less than 30 days ago")};
  }
  {
    // A clock that is far ahead would take recent transactions for old ones.
    const auto db = database.connect();
    const persistence::unit_of_work transaction{*db, persistence::isolation::latest};
    persistence::require_right_clock(*db, database.calendar_now());
    if (persistence::read_archive_summary(*db).sequences != 0)
      books::archive_folder::require_manifest_in(given.folder);
  }
  const auto done = given.dry_run ? count_archivable(database, order)
                                  : move_to(books::archive_folder::make(given.folder), database, order);

  auto text =
      fmt::format("{} {} of {} from before {}\n", given.dry_run ? "a dry run: would archive" : "archived",
                  codec::count_of(done.rows, "transaction"), codec::count_of(done.accounts, "account"),
                  codec::format_time(before));
  if (done.rows_kept != 0)
    text += fmt::format("the database keeps {} of them too, for receipts and open holds\n", done.rows_kept);
  if (done.rows_held_back != 0) text += why_held_back(database, done.rows_held_back);
  print(text);
  if (done.damaged_accounts == 0) return EXIT_SUCCESS;
  throw error{fmt::format("left the damaged rows of {}, such as {}: run `bursar audit`",
                          codec::count_of(done.damaged_accounts, "account"),
                          economy::in_quotes(done.first_damaged))};
}

}  // namespace

void add_archive(command_group program) {
  auto [archive, given] =
      program.add("archive", "Move old transactions out of the database, into files", run_archive);
  archive.add_option("--before", given.before, "The first moment that stays")
      ->type_name("RFC3339")
      ->required();
  archive.add_option("--to", given.folder, "The archive's folder")->type_name("DIR")->required();
  archive.add_flag("--dry-run", given.dry_run, "Only count them");
  archive.add_flag("--forget-keys", given.forget_keys,
                   "Drop their keys and plain sources too, so that a resend would run again");
  archive.add_flag("--yes", given.yes, "Allow a time later than 30 days ago");
}

}  // namespace bursar::cli
