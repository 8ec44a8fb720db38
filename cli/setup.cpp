#include "cli/setup.hpp"

#include <absl/strings/escaping.h>
#include <unistd.h>

#include "codec/address.hpp"

namespace bursar::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view local_folder = ".bursar";
constexpr std::string_view how_to_make = "or make it with `bursar migrate` or `bursar catalog publish FILE`";

/// Made on first use, in a folder that only this user can enter.
std::string local_draw_key() {
  constexpr std::size_t max_bytes = 1024;
  const auto file = fs::path{local_folder} / "draw.key";
  if (!fs::exists(file)) {
    const auto draft = fmt::format("{}.{}", file.string(), getpid());
    write_durably(draft, absl::BytesToHexString(persistence::new_secret()));
    // Of processes that start together, the first one's stays.
    std::error_code another_was_first;
    fs::create_hard_link(draft, file, another_was_first);
    fs::remove(draft);
    make_name_durable(file);
  }
  return read_file(file, max_bytes);
}

[[noreturn]] void refuse_now() {
  throw settings_error{
      "--now schedules nothing: it acts at once, as if that time had come, and for good. So it needs "
      "memory:, or a test database that `bursar migrate --rehearsal` has marked"};
}

}  // namespace

setup::setup(const database_options& database, purpose meant, const engine_options& given)
    : settings_(read_settings(database, given)) {
  settings_.draw_key = persistence::draw_key_of(settings_);
  if (given.metrics) {
    settings_.registry = std::make_shared<prometheus::Registry>();
    instruments_ = std::make_unique<metrics::instruments>(settings_.registry, economy::op_names);
    metrics_page_.emplace(codec::parse_endpoint(*given.metrics), settings_.registry);
  }
  const bool may_make = (meant == purpose::make || meant == purpose::demo) && !given.now;
  if (settings_.database.empty()) start_local_server(meant, may_make);
  if (may_make || meant == purpose::inspect) return;

  using persistence::replica_reads;
  const auto found = persistence::inspect_database(
      settings_, meant == purpose::audit ? replica_reads::allowed : replica_reads::as_the_url_says);
  if (!found.has_schema && meant != purpose::make) {
    throw no_database{fmt::format("database {} {}: check {}, {}", economy::in_quotes(found.name),
                                  found.exists ? "has no tables of Bursar's" : "doesn't exist",
                                  is_local() ? "the working folder" : "its URL", how_to_make)};
  }
  const bool takes_any_clock = found.properties.contains(persistence::property::rehearsal) ||
                               found.properties.contains(persistence::property::in_memory);
  if (given.now && !takes_any_clock) refuse_now();
}

void setup::start_local_server(purpose meant, bool may_make) {
  if (!may_make && !fs::exists(local_folder)) {
    if (meant == purpose::make) refuse_now();
    throw no_database{
        fmt::format("no database was given, and this folder has no private one: give --db or BURSAR_DB, {}",
                    how_to_make)};
  }
  const bool is_demo = meant == purpose::demo;
  settings_.database = server_.emplace(local_server::options{local_folder}).url(is_demo ? "demo" : "bursar");
  if (is_demo || settings_.draw_key.empty()) settings_.draw_key = local_draw_key();
}

void setup::count_turned_away(const result& reply) const {
  const auto op = economy::op_named(reply.op);
  if (instruments_ && op) instruments_->count_result(*op, reply);
}

settings setup::brief_settings() const {
  auto brief = settings_;
  brief.audit_interval = {};
  return brief;
}

settings setup::drawless_settings() const {
  auto drawless = brief_settings();
  drawless.draw_key.clear();
  return drawless;
}

settings setup::one_pass_settings() const {
  auto chosen = drawless_settings();
  chosen.max_resident_accounts = std::min<std::size_t>(chosen.max_resident_accounts, 4096);
  return chosen;
}

settings setup::patient_settings() const {
  auto patient = settings_;
  patient.deadline = std::max<std::chrono::milliseconds>(patient.deadline, std::chrono::minutes{1});
  return patient;
}

administration::administration(const settings& chosen, persistence::replica_reads reads)
    : environment(chosen) {
  connect = persistence::open_database(chosen, log, reads);
}

}  // namespace bursar::cli
