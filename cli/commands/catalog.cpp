// The commands that check a catalog and publish it.
#include <fmt/format.h>

#include "cli/catalog/files.hpp"
#include "cli/commands/commands.hpp"
#include "cli/tables.hpp"
#include "codec/catalog_diff.hpp"
#include "codec/catalog_file.hpp"
#include "codec/count_of.hpp"
#include "codec/json.hpp"
#include "codec/time.hpp"
#include "economy/catalog/review.hpp"
#include "economy/catalog/succession.hpp"
#include "economy/draws/chances.hpp"
#include "metrics/standard_error.hpp"
#include "persistence/publishing.hpp"

namespace bursar::cli {
namespace {

struct catalog_options {
  /// Unused by some, so that one command line serves for `check` and `publish`.
  database_options database;
  std::vector<std::string> files;
  bool json = false;
  std::optional<std::string> now;
  std::optional<std::string> at;
  std::optional<std::int64_t> expected_version;
  persistence::signature signature;
  bool yes = false;
  /// For a revert. Players have had its prices, so those are no typos.
  bool was_in_effect = false;
  /// For `revert`.
  std::int64_t version = 0;

  [[nodiscard]] persistence::release_notes release() const {
    const auto check = [](std::string_view option, const std::string& text, std::size_t max_bytes) {
      if (const auto fault = text.empty() ? std::nullopt : economy::id_fault(text, max_bytes))
        throw settings_error{fmt::format("{} {}", option, *fault)};
    };
    check("--operator", signature.operator_name, economy::max_key_bytes);
    check("--reason", signature.reason, economy::max_reason_bytes);
    return {signature, at ? std::optional{time_option("--at", *at)} : std::nullopt, version};
  }

  [[nodiscard]] timestamp time_of_effect() const {
    return release().at.value_or(now ? time_option("--now", *now) : persistence::system_time());
  }
};

/// The database that a command works on, with its clock.
struct catalog_database {
  catalog_database(const catalog_options& given, purpose use)
      : around(given.database, use, {.now = given.now}) {}

  setup around;
  administration shared{around.settings()};
  std::unique_ptr<persistence::store> db = shared.connect();
  persistence::calendar_clock clock = [this] { return shared.calendar_now(); };
};

catalog_draft reviewed(catalog_draft draft, const catalog_options& given) {
  auto [faults, warnings] = economy::review(draft.terms, given.time_of_effect());
  for (const auto& line : warnings)
    metrics::write_to_standard_error(metrics::printable(fmt::format("{}: warning: {}", draft.name, line)));
  metrics::flush_standard_error();
  for (auto& line : faults) line = fmt::format("{}: fault: {}", draft.name, line);
  if (!faults.empty()) throw codec::faulty_catalog{std::move(faults)};
  return draft;
}

int run_catalog_check(const catalog_options& given) {
  const auto [name, source, terms] = reviewed(read_catalog_files(given.files), given);
  print(fmt::format("{} is valid: {} assets, {} offers, {} rewards\n", metrics::printable(name),
                    terms.assets.size(), terms.offers.size(), terms.rewards.size()));
  return EXIT_SUCCESS;
}

int run_catalog_odds(const catalog_options& given) {
  const auto draft = read_catalog_files(given.files);
  for (const auto& [id, table] : draft.terms.tables) {
    if (const auto fault = economy::long_run_fault(table))
      throw error{fmt::format("{}: table {} {}", draft.name, economy::in_quotes(id), *fault)};
  }
  const auto tables = codec::disclose(draft.terms);
  print(given.json ? codec::to_json(tables) + '\n' : odds_table(tables));
  return EXIT_SUCCESS;
}

std::ptrdiff_t count_drastic(const std::vector<codec::catalog_change>& changes) {
  return std::ranges::count_if(changes, &codec::catalog_change::is_drastic);
}

std::string drastic_in_words(std::ptrdiff_t count) {
  return fmt::format("{} marked with ! may be a costly mistake",
                     codec::count_of(static_cast<std::size_t>(count), "change"));
}

/// If a catalog of several files has lost a whole section, one of them was most likely left out.
std::vector<codec::catalog_change> changes_by(const persistence::succession& made,
                                              const catalog_options& given) {
  auto changes = codec::compare_catalogs(made.current, made.next);
  const auto& next = made.next;
  const std::map<std::string_view, bool> is_empty{{"calendar", next.calendar == economy::calendar{}},
                                                  {"offers", next.offers.empty()},
                                                  {"rewards", next.rewards.empty()}};
  for (auto& each : changes) {
    const auto* has_gone = economy::find(is_empty, each.section);
    if (given.files.size() > 1 && has_gone != nullptr && *has_gone) each.is_drastic = true;
    if (given.was_in_effect && !each.destroys_goods) each.is_drastic = false;
  }
  return changes;
}

std::string schedule_in_words(const persistence::publication_row& scheduled) {
  return fmt::format("version {} is scheduled for {}", scheduled.version,
                     codec::format_time(scheduled.release.at.value()));
}

int run_catalog_diff(const catalog_options& given) {
  auto draft = read_catalog_files(given.files);
  catalog_database opened{given, purpose::use};
  const auto made = persistence::preview_catalog(*opened.db, {draft.name, draft.source, draft.terms},
                                                 opened.clock, given.release());
  const auto changes = changes_by(made, given);
  const auto drastic = count_drastic(changes);
  const auto& scheduled = made.standing.scheduled;
  if (given.json) {
    print(fmt::format(R"({{"version":{},"scheduled":{},"needs_yes":{},"changes":{}}})"
                      "\n",
                      made.standing.version(), scheduled ? std::to_string(scheduled->version) : "null",
                      drastic != 0, codec::to_json(changes)));
  } else {
    print(codec::to_text(changes));
    print(fmt::format("{} from catalog version {}\n",
                      changes.empty() ? "no changes" : codec::count_of(changes.size(), "change"),
                      made.standing.version()));
    if (drastic != 0) print(drastic_in_words(drastic) + ": publishing needs --yes\n");
    if (scheduled) print(schedule_in_words(*scheduled) + '\n');
  }
  // Last, since the changes may show the typo that makes money.
  reviewed(std::move(draft), given);
  return EXIT_SUCCESS;
}

int release_catalog(catalog_draft draft, const catalog_options& given, catalog_database& opened) {
  std::vector<codec::catalog_change> changes;
  const auto approve = [&](const persistence::succession& made) {
    // Of the first version, all is new.
    if (made.standing.current) changes = changes_by(made, given);
    if (given.yes || count_drastic(changes) == 0) return;
    print(codec::to_text(changes));
    throw settings_error{drastic_in_words(count_drastic(changes)) +
                         ", so nothing was published: if that is meant, add --yes"};
  };
  const auto release = given.release();
  const auto version =
      persistence::publish_catalog(*opened.db, {draft.name, draft.source, std::move(draft.terms)},
                                   opened.clock, {release, given.expected_version, approve});
  const persistence::unit_of_work transaction{*opened.db, persistence::isolation::latest};
  const auto scheduled = persistence::read_standing(*opened.db, opened.clock).scheduled;
  if (scheduled && scheduled->version != version)
    metrics::write_to_standard_error(
        fmt::format("bursar: {}; `bursar catalog cancel` withdraws it", schedule_in_words(*scheduled)));
  const bool is_scheduled =
      release.at && persistence::read_publication(*opened.db, version).value().release.at == release.at;
  print(fmt::format("{}catalog version {}{}\n", codec::to_text(changes), version,
                    is_scheduled ? " takes effect at " + codec::format_time(release.at.value()) : ""));
  return EXIT_SUCCESS;
}

int run_catalog_publish(const catalog_options& given) {
  // A wrong file needn't wait for a server.
  auto draft = reviewed(read_catalog_files(given.files), given);
  catalog_database opened{given, purpose::make};
  persistence::adopt_draw_key(*opened.db, opened.shared.draw_key);
  return release_catalog(std::move(draft), given, opened);
}

/// It keeps that version's own text, with its comments, unless something must differ.
catalog_draft draft_of_revert(persistence::store& db, std::int64_t version, std::int64_t current,
                              timestamp now) {
  catalog_draft draft{fmt::format("version {}", version), {}, {}};
  const auto earlier = persistence::read_catalog_version(db, version);
  if (!earlier) throw error{fmt::format("there is no catalog version {}: see `bursar catalog log`", version)};
  const auto latest = persistence::read_catalog_version(db, current).value_or(economy::catalog{});
  for (const auto& id : economy::assets_kept(latest, *earlier, now)) {
    if (earlier->assets.contains(id))
      metrics::write_to_standard_error(fmt::format(
          "bursar: asset {} stays as it is, since its change can't be undone", economy::in_quotes(id)));
  }
  draft.source = codec::to_toml(economy::reverted(latest, *earlier, now));
  draft.terms = codec::parse_catalog(draft.source, draft.name);
  if (persistence::parse_stored_source(db, version) == draft.terms)
    draft.source = db.read(persistence::query::catalog_source{version});
  return draft;
}

int run_catalog_revert(const catalog_options& typed) {
  auto given = typed;
  catalog_database opened{given, purpose::use};
  catalog_draft draft;
  {
    const persistence::unit_of_work transaction{*opened.db, persistence::isolation::patient_snapshot};
    const auto current = persistence::read_standing(*opened.db, opened.clock).version();
    if (!given.expected_version) given.expected_version = current;
    draft = draft_of_revert(*opened.db, given.version, current, given.time_of_effect());
    given.was_in_effect = !persistence::read_publication(*opened.db, given.version).value().cancelled;
  }
  return release_catalog(reviewed(std::move(draft), given), given, opened);
}

int run_catalog_cancel(const catalog_options& given) {
  const auto signature = given.release().signature;
  catalog_database opened{given, purpose::use};
  const auto withdrawn = persistence::cancel_catalog(*opened.db, signature, opened.clock);
  print(fmt::format("cancelled catalog version {}, which was due at {}\n", withdrawn.version,
                    codec::format_time(withdrawn.release.at.value())));
  return EXIT_SUCCESS;
}

using catalog_command = std::pair<CLI::App&, catalog_options&>;

catalog_command with_files(catalog_command added) {
  added.first
      .add_option("FILE", added.second.files,
                  "TOML, and the sheets assets.csv, offers.csv, rewards.csv and entries.csv")
      ->required();
  return added;
}

catalog_command with_json(catalog_command added) {
  added.first.add_flag("--json", added.second.json, "Print JSON");
  return added;
}

catalog_command with_time(catalog_command added) {
  added.first.add_option("--at", added.second.at, "When it takes effect, if not at once")
      ->type_name("RFC3339");
  add_now_option(added.first, added.second.now);
  return added;
}

catalog_command with_signature(catalog_command added) {
  added.first.add_option("--operator", added.second.signature.operator_name, "Who does it, for the log")
      ->type_name("NAME");
  added.first.add_option("--reason", added.second.signature.reason, "Why");
  return added;
}

void add_release_options(catalog_command added, const char* yes_does) {
  auto [command, given] = with_signature(with_time(added));
  command
      .add_option("--expect-version", given.expected_version, "Refuse unless this version is the current one")
      ->type_name("N");
  command.add_flag("--yes", given.yes, yes_does);
}

}  // namespace

void add_catalog(command_group program) {
  auto catalog = program.add_group("catalog", "Check, compare, publish or revert a catalog");
  with_files(catalog.add("check", "List a catalog's faults; no database is opened", run_catalog_check));
  with_json(with_files(catalog.add("odds", "Print the chances of each table's entries; no database is opened",
                                   run_catalog_odds)));
  with_time(with_json(
      with_files(catalog.add("diff", "Say what a catalog would change for players", run_catalog_diff))));
  add_release_options(
      with_files(catalog.add("publish", "Publish a catalog as the next version", run_catalog_publish)),
      "Go on even with changes that diff marks with !");
  auto [cancel, for_cancel] =
      with_signature(catalog.add("cancel", "Withdraw the version that is scheduled", run_catalog_cancel));
  add_now_option(cancel, for_cancel.now);
  const auto revert =
      catalog.add("revert", "Publish an earlier version again, keeping later assets", run_catalog_revert);
  revert.first.add_option("N", revert.second.version, "The version")->required();
  add_release_options(revert, "As for publish, if that version was cancelled or would destroy goods");
  add_catalog_log(catalog);
}

}  // namespace bursar::cli
