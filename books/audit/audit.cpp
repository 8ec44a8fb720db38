#include "books/audit/audit.hpp"

#include <fmt/format.h>

#include "books/audit/log_pages.hpp"
#include "persistence/catalogs.hpp"

namespace bursar::books {

void audit::repair_through(store_factory connect, lowering consent) {
  repair_.emplace(std::move(connect), consent, found_, old_);
  dry_run_ = std::make_unique<audit>([](const std::string& /*mismatch*/) {}, draws_.draw_key(), page_rows_);
}

bool audit::step_dry_run(store& db) {
  if (dry_run_->step(db)) return true;
  const auto done = std::move(dry_run_);
  suspects_ = std::move(done->suspects_);
  if (done->found_.left() != 0) return true;
  rows_ = done->rows_;
  accounts_ = done->accounts_;
  if (done->totals_.is_partial()) repair_.value().mend_totals(std::nullopt);
  finish();
  return false;
}

bool audit::step(store& db) {
  if (dry_run_) return step_dry_run(db);
  {
    const unit_of_work transaction{db, isolation::patient_snapshot};
    switch (stage_) {
      case stage::first_totals:
        if (!totals_.read_before_log(db)) stage_ = stage::archived_totals;
        return true;
      case stage::archived_totals:
        if (!read_archived_shares(db)) stage_ = stage::transactions;
        return true;
      case stage::transactions:
        if (draws_.is_full()) return check_draws(db);
        if (!check_transactions(db)) stage_ = stage::totals;
        return true;
      case stage::totals:
        if (!totals_.read_after_log(db)) stage_ = stage::draws;
        return true;
      case stage::draws:
        if (!check_draws(db)) stage_ = stage::claims;
        return true;
      case stage::claims:
        if (!check_claims(db)) stage_ = stage::outbox;
        return true;
      case stage::outbox:
        if (!outbox_.check_next_page(db, found_, suspects_)) stage_ = stage::archived_items;
        return true;
      case stage::archived_items:
        if (!check_archived_items(db)) stage_ = stage::items;
        return true;
      case stage::items:
        if (!check_strays(db, items_)) stage_ = stage::holds;
        return true;
      case stage::holds:
        if (!check_strays(db, holds_)) stage_ = stage::catalogs;
        return true;
      case stage::catalogs:
        if (check_catalogs(db)) return true;
    }
  }
  finish();
  return false;
}

bool audit::read_archived_shares(store& db) try {
  if (!archive_at_start_) {
    archive_at_start_.emplace();
    archive_at_start_ = archive_ = read_archive_summary(db);
    if (repair_) repair_->note_archive(archive_);
    stock_.at_start = db.read(query::all_stock{});
    stock_.sold = read_archived_sales(db);
  }
  return totals_.read_archived_share(db);
} catch (const archive_damage& cause) {
  found_.add(cause.what());
  has_damage_ = stock_.is_partial = true;
  return false;
}

void audit::follow_archiver(store& db) {
  const auto earlier = std::exchange(archive_, read_archive_summary(db));
  if (earlier.commits == archive_.commits || open_.empty()) return;
  auto latest = account_replay::from_checkpoint(db, open_.back().account());
  if (!open_.back().follow_archive(latest.archived())) open_.back() = std::move(latest);
}

bool audit::check_transactions(store& db) {
  follow_archiver(db);
  const auto after =
      open_.empty() ? codec::position{} : codec::position{open_.back().account(), open_.back().last_row()};
  auto page = read_log_page(db, pager_, after, std::max<std::size_t>(page_rows_ / 5, 1));
  // Only an edit gives a row no account.
  if (open_.empty()) open_.emplace_back("");
  for (auto& log : page.accounts) {
    if (const auto row = log.start().accepted_at; row != 0) suspects_.note_acceptance({log.account(), row});
    newest_catalog_used_ = std::max(newest_catalog_used_, log.start().catalog_version);
    open_.push_back(std::move(log));
  }
  std::vector<economy::entry> linked;
  for (const auto& row : page.rows) add_row(db, row, linked);

  auto damage = check_links(db, linked, page.rows, suspects_);
  report(claims_.check_added(db, damage));
  for (auto& [row, fault] : damage) open_account(row.account).note_damage(row.sequence, std::move(fault));
  check_rows_due(db, items_);
  check_rows_due(db, holds_);
  for (const auto& each : imported_keys_.check_added(db))
    repair_ ? repair_->mend(each) : found_.add(each.mismatch);

  close_accounts(db, after.account, page.last);
  if (!page.last) end_of_log(db);
  return page.last.has_value();
}

void audit::end_of_log(store& db) {
  const bool archive_stood_still = archive_at_start_.value().commits == archive_.commits;
  auto counted = stock_;
  counted.is_partial = counted.is_partial || !archive_stood_still;
  wrong_stock_ = counted.check(db);
  if (!archive_stood_still || sequences_archived_ == archive_.sequences) return;
  found_.add(fmt::format("archive: it has taken {} transactions, but the accounts' checkpoints count {}",
                         archive_.sequences, sequences_archived_));
  has_damage_ = true;
}

bool audit::check_archived_items(store& db) {
  using economy::item_checkpoint;
  const auto page = scan_archived(db, item_checkpoint::kind, next_archived_item_, std::nullopt);
  for (const auto& [id, stored] : page.values) {
    next_archived_item_ = id + '\0';
    try {
      items_.add(id, item_table::as_due(decode_archived<item_checkpoint>(id, stored).placed));
    } catch (const archive_damage& cause) {
      found_.add(cause.what());
    }
  }
  report(items_.check_added(db));
  return !page.is_last;
}

bool audit::check_draws(store& db) {
  if (!draws_.has_put_off()) return false;
  for (auto& [row, fault] : draws_.check_put_off(db)) {
    if (!open_.empty() && open_.back().account() == row.account) {
      open_.back().note_damage(row.sequence, std::move(fault));
    } else if (!suspects_.is_accepted(row)) {
      found_.add(of_account(row.account, fault));
    }
  }
  return true;
}

void audit::add_row(store& db, const codec::row& row, std::vector<economy::entry>& linked) {
  ++rows_;
  auto& log = open_account(row.account);
  newest_catalog_used_ = std::max(newest_catalog_used_, row.catalog_version);
  auto entry = log.add(row, db, old_, [&](const auto& next, const auto& before) {
    return draws_.check(db, next, before, found_);
  });
  if (!entry) return;
  if (log.is_archived(row)) {
    // The archive's shares and the items' checkpoints stand for the rest.
    std::erase_if(entry->records.value(), [](const economy::record& each) {
      return !std::holds_alternative<economy::claim_record>(each) &&
             !std::holds_alternative<economy::hold_record>(each);
    });
    claims_.add(*entry);
    holds_.add(*entry);
    return;
  }
  add_sales(*entry, stock_.sold);
  totals_.add(db, *entry);
  claims_.add(*entry);
  if (entry->remarks.accepted) suspects_.note_acceptance({row.account, row.sequence});
  holds_.add(*entry);
  imported_keys_.add(*entry);
  items_.add(*entry);
  if (items_.is_full()) check_rows_due(db, items_);
  if (has_links(*entry)) linked.push_back(std::move(*entry));
}

account_replay& audit::open_account(const std::string& id) {
  return *std::ranges::lower_bound(open_, id, {}, &account_replay::account);
}

template <class Table>
void audit::check_rows_due(store& db, row_check<Table>& table) {
  // As damage, so that a later row of the account can accept it.
  for (auto& each : mend_trusted(table.check_added(db))) {
    const auto& row = each.due.witnesses.front();
    open_account(row.account).note_damage(row.sequence, std::move(each.fault));
  }
}

template <class Table>
bool audit::check_strays(store& db, row_check<Table>& table) {
  auto strays = table.check_next_stored(db);
  if (strays) report(std::move(*strays));
  return strays.has_value();
}

template <class Table>
void audit::report(std::vector<wrong_row<Table>> rows) {
  const auto is_accepted = [&](const codec::position& row) { return suspects_.is_accepted(row); };
  for (const auto& each : mend_trusted(std::move(rows))) {
    if (std::ranges::none_of(each.due.witnesses, is_accepted)) found_.add(each.mismatch());
  }
}

template <class Table>
std::vector<wrong_row<Table>> audit::mend_trusted(std::vector<wrong_row<Table>> rows) {
  if (!repair_) return rows;
  const auto trusted = std::stable_partition(rows.begin(), rows.end(), [&](const wrong_row<Table>& each) {
    return each.due.row == each.found ||
           !std::ranges::all_of(each.due.witnesses, [&](const auto& row) { return suspects_.trusts(row); });
  });
  repair_->mend(std::span<const wrong_row<Table>>{trusted, rows.end()});
  rows.erase(trusted, rows.end());
  return rows;
}

void audit::close_accounts(store& db, const std::string& first, const account_bound& end) {
  if (end == first) return;
  account_scan tables{db, first, end, page_rows_};
  std::vector<account_replay> to_mend;
  const auto close = [&](account_replay log) {
    log.check_kept_rows();
    log.report_damage(found_);
    accounts_ += log.state().head.sequence != 0 ? 1 : 0;
    sequences_archived_ += log.archived().sequence;
    has_damage_ = has_damage_ || log.has_damage();
    if (log.has_lost_rows()) suspects_.add({log.account(), log.state().head.sequence});
    log.suspect(suspects_.last_row_of(log.account()));
    auto stored = tables.take(log.account());
    const auto differences = compare(log, stored);
    if (log.has_lost_rows() || (!log.is_whole() && !differences.empty())) stock_.is_partial = true;
    if (repair_ && std::ranges::any_of(differences, &difference::can_be_mended)) {
      to_mend.push_back(std::move(log));
      if (to_mend.size() < repair::max_accounts) return;
      repair_->mend(to_mend);
      return to_mend.clear();
    }
    for (const auto& each : differences) found_.add(of_account(log.account(), each.fault));
  };
  const auto close_rowless_before = [&](const account_bound& next) {
    for (auto id = tables.next_account(); id && (!next || *id < *next); id = tables.next_account())
      close(account_replay{*id});
  };

  const auto still_open = end ? std::prev(open_.end()) : open_.end();
  for (auto& log : std::span{open_.begin(), still_open}) {
    close_rowless_before(log.account());
    outbox_.note_head(log.account(), log.state().head.sequence);
    close(std::move(log));
  }
  close_rowless_before(end);
  open_.erase(open_.begin(), still_open);
  if (repair_) repair_->mend(to_mend);
}

bool audit::check_claims(store& db) {
  const auto wrong = claims_.check_next_stored(db, page_rows_, suspects_);
  if (wrong) report(*wrong);
  return wrong.has_value();
}

void audit::report(std::span<const wrong_claim> claims) {
  if (repair_) return repair_->mend(claims);
  for (const auto& claim : claims) found_.add(claim.mismatch);
}

bool audit::check_catalogs(store& db) {
  const auto row = db.read(query::catalog{catalog_version_});
  const auto version = row ? row->version : 0;
  const auto report = [&](std::int64_t at, std::string_view fault) {
    found_.add(fmt::format("catalog version {}: {}", at, fault));
  };
  if (catalog_version_ == past_every_version) {
    const auto standing = read_standing(db);
    for (const auto* each : {&standing.current, &standing.scheduled}) {
      const auto at = each->has_value() ? each->value().version : 0;
      const auto stored = at == version ? row : read_catalog_row(db, at);
      if (const auto fault = stored ? catalog_fault(db, *stored) : std::nullopt)
        report(at, *fault + (each == &standing.current ? "; publish the catalog again" : "; cancel it"));
    }
    if (version < newest_catalog_used_) report(newest_catalog_used_, "is missing");
  } else {
    if (version < catalog_version_ - 1) report(catalog_version_ - 1, "is missing");
    if (row && !read_catalog_version(db, version))
      report(version, "has neither terms nor a source that can be read");
  }
  catalog_version_ = version;
  return version > 0;
}

void audit::finish() {
  const bool archive_moved = archive_at_start_ && archive_at_start_->commits != archive_.commits;
  const auto wrong_totals =
      has_damage_ || stock_.is_partial
          ? std::nullopt
          : totals_.mismatch(archive_moved ? std::optional{archive_.before} : std::nullopt);
  if (!repair_) {
    if (wrong_totals) found_.add(*wrong_totals);
    for (const auto& each : wrong_stock_) found_.add(each.mismatch());
    return;
  }
  if (!wrong_stock_.empty()) repair_->mend_stock(stock_.is_partial);
  if (wrong_totals || totals_.is_partial()) repair_->mend_totals(wrong_totals);
  repair_->finish();
}

}  // namespace bursar::books
