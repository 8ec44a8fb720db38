#include "bench/archive.hpp"

#include <csignal>
#include <fstream>

#include <fmt/format.h>

#include "bench/engine_runs.hpp"
#include "codec/time.hpp"
#include "persistence/database.hpp"
#include "tests/support/process.hpp"

namespace bursar::bench {
namespace {

timestamp wall_time() {
  return std::chrono::ceil<std::chrono::milliseconds>(std::chrono::system_clock::now());
}

/// Without events, which would have to be delivered first.
settings quiet_settings_for(const std::string& url) {
  auto chosen = patient_settings_for(url);
  chosen.events = false;
  return chosen;
}

void buy_at_random(engine& economy, const testbed& place, std::size_t each) {
  closed_loop(economy, [&](std::size_t index) {
    return index < each * place.accounts ? std::optional{next_request(workload::spread, place.accounts)}
                                         : std::nullopt;
  });
}

double warm_rate(engine& economy, const testbed& place) {
  warm_up(economy, place.accounts);
  const auto next = [&] { return next_request(workload::spread, place.accounts); };
  return closed_loop(economy, for_duration(place.duration, next)).per_second;
}

struct command_cost {
  double seconds = 0;
  double peak_mb = 0;
};

command_cost cost_of(std::vector<std::string> words, const std::string& url) {
  const test::temporary_directory scratch;
  const auto peak_file = scratch.path() / "peak";
  words.insert(words.begin(), {"/usr/bin/time", "--format=%M", "--output", peak_file, BURSAR_COMMAND});
  words.insert(words.end(), {"--db", url});
  const stopwatch watch;
  if (const auto ended = test::run(words); ended.status != 0) throw error{ended.errors + ended.output};
  command_cost cost{watch.elapsed().count()};
  std::ifstream{peak_file} >> cost.peak_mb;
  cost.peak_mb *= 1024 / 1e6;
  return cost;
}

std::vector<std::string> archive_words(timestamp before, const test::temporary_directory& folder) {
  return {"archive", "--before", codec::format_time(before), "--to", folder.path(), "--yes"};
}

double archived_rows(const std::string& url) {
  return static_cast<double>(number_from(url, {"SELECT SUM(archived_sequence) FROM accounts"}));
}

double table_bytes(const std::string& url, const std::string& tables) {
  return static_cast<double>(number_from(
      url, {"ANALYZE TABLE " + tables,
            "SET time_zone = @@time_zone /*!80000 , information_schema_stats_expiry = 0 */",
            fmt::format("SELECT SUM(data_length + index_length) FROM information_schema.tables WHERE "
                        "table_schema = DATABASE() AND FIND_IN_SET(table_name, '{}')",
                        tables)}));
}

/// But for each account's own rows.
double bytes_left(const std::string& url) {
  return table_bytes(url, "archived_keys,claims") +
         static_cast<double>(number_from(url, {"SELECT SUM(LENGTH(name) + LENGTH(value)) FROM archive_state "
                                               "WHERE name NOT LIKE 'account:%'"}));
}

double folder_bytes(const test::temporary_directory& folder) {
  double bytes = 0;
  for (const auto& file : std::filesystem::directory_iterator{folder.path()})
    bytes += static_cast<double>(file.file_size());
  return bytes;
}

/// The audit would otherwise share the server with that.
void await_purge(const std::string& url) {
  const auto is_purged = [&] {
    return number_from(url, {"SELECT `count` FROM information_schema.innodb_metrics "
                             "WHERE name = 'trx_rseg_history_len'"}) < 20;
  };
  std::ignore = test::eventually(is_purged, std::chrono::minutes{2});
}

/// Against the same engine's rate just before and just after. The archiver is then killed.
void buy_beside_an_archiver(engine& economy, const testbed& place, const std::string& url,
                            const test::temporary_directory& folder, figures& taken) {
  const auto alone = warm_rate(economy, place);
  auto words = archive_words(wall_time(), folder);
  words.insert(words.begin(), BURSAR_COMMAND);
  words.insert(words.end(), {"--db", url});
  test::process archiver{words};
  const auto untouched = archived_rows(url);
  if (!test::eventually([&] { return archived_rows(url) != untouched; })) throw error{archiver.errors()};
  const auto earlier_rows = archived_rows(url);
  const stopwatch watch;
  const auto next = [&] { return next_request(workload::spread, place.accounts); };
  const auto beside = closed_loop(economy, for_duration(2 * place.duration, next)).per_second;
  taken.note("archiver_beside_purchases", (archived_rows(url) - earlier_rows) / watch.elapsed().count(),
             "/s");
  archiver.signal(SIGKILL);
  // One that ran out of rows would flatter the purchases.
  if (archiver.wait().status != -SIGKILL) return;
  taken.note("purchases_without_archiver", (alone + warm_rate(economy, place)) / 2, "/s");
  taken.note("purchases_beside_archiver", beside, "/s", {"purchases_without_archiver"});
}

}  // namespace

void run_archive(const testbed& place, figures& taken) {
  const auto url = place.server.url("archived");
  const test::temporary_directory folder;
  engine economy{quiet_settings_for(url)};
  open_shop(economy, place.accounts);
  buy_at_random(economy, place, 90);
  const auto nine_tenths = wall_time();
  buy_at_random(economy, place, 10);
  taken.note("audit_of_all", cost_of({"audit"}, url).seconds, "s");

  const auto cost = cost_of(archive_words(nine_tenths, folder), url);
  const auto rows = archived_rows(url);
  taken.note("archiver", rows / cost.seconds, "/s");
  taken.note("archiver_memory", cost.peak_mb, "MB");
  taken.note("archived_bytes_in_mysql", bytes_left(url) / rows, "B");
  taken.note("archived_bytes_in_files", folder_bytes(folder) / rows, "B");
  await_purge(url);
  taken.note("audit_of_a_tenth", cost_of({"audit"}, url).seconds, "s", {"audit_of_all"});
  taken.note("audit_with_the_files", cost_of({"audit", "--archive", folder.path()}, url).seconds, "s",
             {"audit_of_all"});
  for (int turn = 0; turn < 3; ++turn) buy_beside_an_archiver(economy, place, url, folder, taken);

  const auto plain_url = place.server.url("unarchived");
  engine plain{quiet_settings_for(plain_url)};
  open_shop(plain, place.accounts);
  buy_at_random(plain, place, 50);
  for (int turn = 0; turn < 3; ++turn) {
    taken.note("purchases_unarchived", warm_rate(plain, place), "/s");
    taken.note("purchases_with_archived_keys", warm_rate(economy, place), "/s", {"purchases_unarchived"});
  }

  const test::temporary_directory other_folder;
  auto forgetting = archive_words(wall_time(), other_folder);
  forgetting.emplace_back("--forget-keys");
  const auto quicker = cost_of(forgetting, plain_url);
  taken.note("archiver_forgetting_keys", archived_rows(plain_url) / quicker.seconds, "/s");
  taken.note("bytes_in_mysql_without_keys", bytes_left(plain_url) / archived_rows(plain_url), "B");
  economy.stop();
  plain.stop();
  for (const auto& each : {url, plain_url}) audit_and_drop(each);
}

void run_window(const testbed& place, figures& taken) {
  constexpr std::chrono::days window{7};
  constexpr int days = 42;
  const auto url = place.server.url("windowed");
  const test::temporary_directory folder;
  std::atomic<timestamp> now{std::chrono::sys_days{std::chrono::year{2025} / 1 / 1}};
  auto chosen = quiet_settings_for(url);
  chosen.clock = [&] { return now.load(); };
  metrics::log log{{}};
  persistence::add_property(*persistence::open_database(chosen, log)(), persistence::property::rehearsal);
  engine economy{chosen};
  open_shop(economy, place.accounts);
  for (int day = 1; day <= days; ++day) {
    buy_at_random(economy, place, 5);
    now = now.load() + std::chrono::days{1};
    cost_of(archive_words(now.load() - window, folder), url);
    if (day % 7 != 0) continue;
    const auto file = file_size(place.server.socket().parent_path() / "windowed" / "transactions.ibd");
    taken.note(fmt::format("log_file_on_day_{}", day), static_cast<double>(file) / 1e6, "MB");
    taken.note(fmt::format("keys_on_day_{}", day), table_bytes(url, "archived_keys") / 1e6, "MB");
  }
  economy.stop();
  audit_and_drop(url);
}

}  // namespace bursar::bench
