#include "persistence/publishing.hpp"

#include <fmt/format.h>

#include "codec/catalog_file.hpp"
#include "codec/time.hpp"
#include "economy/catalog/renames.hpp"
#include "economy/catalog/review.hpp"
#include "economy/catalog/succession.hpp"
#include "persistence/database.hpp"
#include "persistence/draw_keys.hpp"

namespace bursar::persistence {
namespace {

/// A broken version is made again from its source, if that is whole.
void read_predecessor(store& db, timestamp now, succession& into) {
  std::vector<std::int64_t> broken;
  for (auto version = into.standing.version(); version != 0; version = version_before(db, version)) {
    try {
      const auto row = read_catalog_row(db, version).value();
      if (row.stamp == catalog_stamp::none) throw codec::decode_error{"it has no stamp"};
      into.current = codec::decode_catalog(row.terms);
      break;
    } catch (const codec::decode_error&) {
      broken.insert(broken.begin(), version);
    }
  }
  for (const auto version : broken) {
    if (auto meant = parse_stored_source(db, version))
      into.current = economy::succeed(into.current, std::move(*meant), now);
    into.current.version = version;
  }
  into.replaces_damage = !broken.empty();
}

/// Finds damage that still decodes. A large source takes seconds to parse, so this is only for a publication
/// that would otherwise change nothing, or be refused.
void check_against_source(store& db, const catalog_file& file, timestamp now, succession& into) {
  const auto version = into.standing.version();
  auto meant =
      db.read(query::catalog_source{version}) == file.source ? file.terms : parse_stored_source(db, version);
  into.replaces_damage = !meant || !economy::says_the_same(into.current, *meant);
  if (meant && into.replaces_damage) into.current = economy::succeed(into.current, std::move(*meant), now);
}

std::vector<std::string> unknown_renames(store& db, const economy::catalog& current,
                                         const economy::catalog& next) {
  economy::unknown_old_ids unknown{current, next};
  for (auto version = current.version; !unknown.empty() && (version = version_before(db, version)) != 0;) {
    if (const auto earlier = read_catalog_version(db, version)) unknown.see(*earlier);
  }
  return unknown.faults();
}

succession work_out(store& db, catalog_standing standing, const catalog_file& file, const release_notes& said,
                    const calendar_clock& clock) {
  const auto now = said.at ? *said.at : clock();
  succession made{std::move(standing), {}, {}};
  read_predecessor(db, now, made);
  const auto follow_current = [&] {
    made.next = economy::succeed(made.current, file.terms, now);
    return economy::succession_faults(made.current, made.next, now);
  };
  auto faults = follow_current();
  if (made.current.version != 0 && !made.replaces_damage && (!faults.empty() || made.next == made.current)) {
    check_against_source(db, file, now, made);
    if (made.replaces_damage) faults = follow_current();
  }
  if (said.reverts == 0) {
    std::ranges::move(economy::unmarked_renames(made.current, made.next), std::back_inserter(faults));
    std::ranges::move(unknown_renames(db, made.current, file.terms), std::back_inserter(faults));
  }
  if (faults.empty()) return made;
  for (auto& each : faults) each = fmt::format("{}: {}", file.name, each);
  economy::keep_a_few(faults);
  throw codec::faulty_catalog{std::move(faults)};
}

std::string by_whom(const publication_row& row) {
  const auto& name = row.release.signature.operator_name;
  return name.empty() ? "" : " by " + economy::in_quotes(name);
}

void check_expected_version(const catalog_standing& standing, std::optional<std::int64_t> expected) {
  if (!expected || *expected == standing.version()) return;
  throw error{fmt::format(
      "expected catalog version {}, but {}: see `bursar catalog log`, and start from the current one",
      *expected,
      standing.current ? fmt::format("the current one is version {}, published{} at {}", standing.version(),
                                     by_whom(*standing.current), codec::format_time(standing.current->time))
                       : "none is in effect")};
}

void check_time_to_come(std::optional<timestamp> at, const catalog_standing& standing) {
  if (at && *at <= standing.time)
    throw error{
        fmt::format("{} has passed: give a time to come, or publish at once", codec::format_time(*at))};
}

/// It was checked against the current version, and would undo any that came between.
[[noreturn]] void refuse_before(const publication_row& scheduled, bool is_for_a_time) {
  throw error{fmt::format("catalog version {} is scheduled for {}{}, and {}", scheduled.version,
                          codec::format_time(scheduled.release.at.value()), by_whom(scheduled),
                          is_for_a_time ? "only one can be: wait for it, or run `bursar catalog cancel`"
                                        : "would undo this: run `bursar catalog cancel`, publish this, and "
                                          "then schedule that again with this change in it")};
}

struct publication {
  std::int64_t version = 0;
  /// Empty if that version is there already.
  change_set changes{};
};

change_set changes_to_publish(const economy::catalog& next, change::insert_catalog row, bool needs_secret) {
  change_set made;
  made.others.emplace_back(std::move(row));
  change::add_stock stocked;
  for (const auto& [id, offer] : next.offers) {
    if (offer.stock) stocked.sales[next.lineage.offers.of(id)] = 0;
  }
  made.others.emplace_back(std::move(stocked));
  if (needs_secret) made.others.emplace_back(change::insert_secret{new_secret()});
  return made;
}

/// It may take seconds, and so comes before the transaction that writes. A rival then takes its version
/// first.
publication prepare(store& db, const catalog_file& file, const calendar_clock& now,
                    const publishing_terms& asked, catalog_stamp stamp) {
  constexpr std::size_t rivals_at_most = 64;
  const unit_of_work work{db, isolation::patient_snapshot};
  const auto last = db.read(query::publications{rivals_at_most});
  // A commit that was in doubt has landed.
  if (const auto own = std::ranges::find(last, stamp, &publication_row::stamp); own != last.end())
    return {own->version};
  const auto standing = read_standing(db, now);
  check_expected_version(standing, asked.expected_version);
  const auto& at = asked.release.at;
  check_time_to_come(at, standing);
  if (const auto& scheduled = standing.scheduled; scheduled && scheduled->release.at == at) {
    const auto terms = read_catalog_version(db, scheduled->version);
    if (terms && economy::says_the_same(*terms, file.terms)) return {scheduled->version};
  }
  auto made = work_out(db, standing, file, asked.release, now);
  const bool needs_secret = !made.next.tables.empty() && db.read(query::secret{}).empty();
  const bool is_new = !standing.current || made.next != made.current || made.replaces_damage || needs_secret;
  if (standing.scheduled && (is_new || at)) refuse_before(*standing.scheduled, at.has_value());
  if (!is_new) return {standing.version()};
  if (asked.approve) asked.approve(made);

  const auto version = made.next.version = last.empty() ? 1 : last.front().version + 1;
  change::insert_catalog row{
      {version, stamp, codec::encode(made.next)}, std::string{file.source}, now(), asked.release};
  return {version, changes_to_publish(made.next, std::move(row), needs_secret)};
}

std::int64_t try_publish(store& db, const catalog_file& file, const calendar_clock& now,
                         const publishing_terms& asked, catalog_stamp stamp) {
  const auto made = prepare(db, file, now, asked, stamp);
  if (made.changes.others.empty()) return made.version;
  const unit_of_work work{db, isolation::latest};
  require_right_clock(db, now());
  db.write(made.changes);
  // Last, since a version that landed after its time would act backwards.
  if (asked.release.at) check_time_to_come(asked.release.at, read_standing(db, now));
  db.make_durable();
  return made.version;
}

/// `attempt` must be safe to repeat after a commit in doubt.
auto with_retries(const auto& attempt) {
  constexpr int max_attempts = 10;
  for (int number = 1;; ++number) {
    try {
      return attempt();
    } catch (const store_error& cause) {
      if (cause.kind() == failure::other || number == max_attempts) throw;
    }
  }
}

[[noreturn]] void refuse_late_cancel(const publication_row& scheduled) {
  throw error{
      fmt::format("it is too late to cancel version {}, which is due at {}: use `bursar catalog revert`",
                  scheduled.version, codec::format_time(scheduled.release.at.value()))};
}

}  // namespace

succession preview_catalog(store& db, const catalog_file& file, const calendar_clock& now,
                           const release_notes& said) {
  const unit_of_work work{db, isolation::patient_snapshot};
  return work_out(db, read_standing(db, now), file, said, now);
}

std::int64_t publish_catalog(store& db, const catalog_file& file, const calendar_clock& now,
                             const publishing_terms& asked, const randomness& random) {
  const auto stamp = random_id<catalog_stamp>(random);
  return with_retries([&] { return try_publish(db, file, now, asked, stamp); });
}

publication_row cancel_catalog(store& db, const signature& signed_by, const calendar_clock& now) {
  // For the commit to be seen before the time comes.
  constexpr std::chrono::milliseconds least_notice{500};
  auto scheduled = with_retries([&] {
    const unit_of_work work{db, isolation::latest};
    require_right_clock(db, now());
    const auto standing = read_standing(db, now);
    if (!standing.scheduled)
      throw error{"no catalog is scheduled: `bursar catalog revert` undoes one that is in effect"};
    if (standing.scheduled->release.at <= standing.time + least_notice)
      refuse_late_cancel(*standing.scheduled);
    return *standing.scheduled;
  });
  const auto mark = [&](const std::optional<cancellation>& cancelled) {
    with_retries([&] {
      const unit_of_work work{db, isolation::latest};
      // A later version has followed the one before.
      if (!cancelled && db.read(query::publications{1}).at(0).version != scheduled.version) return;
      db.apply(change::cancel_catalog{scheduled.version, cancelled});
      db.make_durable();
    });
  };
  mark(cancellation{now(), signed_by});
  const auto landed_by = with_retries([&] {
    const unit_of_work work{db, isolation::latest};
    return read_standing(db, now).time;
  });
  if (landed_by < scheduled.release.at) return scheduled;
  // Players may have got something by it, so later versions must follow it.
  mark(std::nullopt);
  refuse_late_cancel(scheduled);
}

void publish_again(store& db) {
  const auto newest = db.read(query::publications{1});
  const auto standing = read_standing(db);
  const signature said{"", "the draw key was replaced"};
  auto version = newest.empty() ? 0 : newest.front().version;
  const auto copy = [&](const publication_row& original, const release_notes& notes) {
    auto terms = codec::decode_catalog(read_catalog_row(db, original.version).value().terms);
    terms.version = ++version;
    db.apply(change::insert_catalog{{version, random_id<catalog_stamp>(system_random), codec::encode(terms)},
                                    db.read(query::catalog_source{original.version}),
                                    std::nullopt,
                                    notes});
  };
  const auto& scheduled = standing.scheduled;
  // Otherwise it could take effect before the commit, and be withdrawn all the same.
  if (scheduled && scheduled->release.at <= standing.time + std::chrono::minutes{1})
    throw error{fmt::format("catalog version {} takes effect within a minute: try again after that",
                            scheduled->version)};
  if (standing.current) copy(*standing.current, {said});
  if (!scheduled) return;
  db.apply(change::cancel_catalog{scheduled->version, cancellation{standing.time, said}});
  copy(*scheduled, scheduled->release);
}

}  // namespace bursar::persistence
