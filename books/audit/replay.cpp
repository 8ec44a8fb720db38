#include "books/audit/replay.hpp"

#include <fmt/format.h>

#include "economy/request/requests.hpp"

namespace bursar::books {

using economy::in_quotes;

account_replay::account_replay(store& db, std::string account, const economy::archive_end& listed,
                               const archived_bytes* stored)
    : account_(std::move(account)) {
  if (auto known = stored != nullptr ? readable_archived<economy::checkpoint>(*stored) : std::nullopt) {
    start_from(std::move(*known));
    return;
  }
  if (stored == nullptr) {
    // Then it is `accounts` that is wrong, if anything is.
    const std::set<codec::position> ends{{account_, 1}, {account_, listed.sequence}};
    if (listed.sequence <= 0 ||
        db.read(query::stamps{std::vector(ends.begin(), ends.end())}).size() == ends.size())
      return;
  }
  start_from({.end = listed, .time = timestamp::min()});
  trust_kept_rows();
  note_loss(listed.sequence, fmt::format("its checkpoint {}; `--repair --archive DIR` rebuilds it",
                                         stored == nullptr ? "is missing" : "can't be read"));
}

account_replay account_replay::from_checkpoint(store& db, const std::string& account) {
  const auto stored = read_archived(db, economy::checkpoint::kind, {account});
  return {db, account, read_account(db, account).archived, economy::find(stored, account)};
}

void account_replay::start_from(economy::checkpoint from) {
  archived_ = from.end;
  state_.head.sequence = from.end.sequence;
  state_.version = from.end.version;
  state_.time = from.time;
  for (const auto& [asset, units] : std::exchange(from.balances, {})) state_.set_balance(asset, units);
  for (const auto& set : std::exchange(from.marks, {})) state_.set_mark(set.id, set.value);
  lots_ = lot_replay{account_, std::exchange(from.lots, {})};
  drift_ = from.drift;
  unique_assets_ = {from.unique_assets.begin(), from.unique_assets.end()};
  accepted_at_ = from.accepted_at;
  catalog_version_ = from.catalog_version;
  catalog_since_ = from.catalog_since;
  knows_marks_ = !from.lacks_marks;
  start_ = std::move(from);
}

void account_replay::fill_in(economy::checkpoint& next) const {
  next.end.sequence = state_.head.sequence;
  next.end.version = state_.version;
  next.time = state_.time;
  next.balances = {state_.balances.begin(), state_.balances.end()};
  next.marks.clear();
  for (const auto& [id, value] : state_.marks) {
    if (value) next.marks.push_back({id, value});
  }
  next.lots = lots_.as_records();
  next.drift = drift_;
  next.unique_assets = {unique_assets_.begin(), unique_assets_.end()};
  next.accepted_at = accepted_at_;
  next.catalog_version = catalog_version_;
  next.catalog_since = catalog_since_;
  next.lacks_marks = !knows_marks_;
}

std::optional<economy::entry> account_replay::add_kept(const codec::row& row, store& db, old_records& old) {
  ++kept_rows_;
  kept_sum_ += row.sequence;
  auto entry = intact_entry(row);
  if (!entry) {
    if (row.sequence > accepted_at_)
      note_loss(row.sequence, fmt::format("row {} was edited after it was written", row.sequence));
    return std::nullopt;
  }
  check_columns(row, *entry);
  if (entry->is_of_schema_1()) old.fill_in(db, *entry, {});
  return entry;
}

void account_replay::check_kept_rows() {
  if (std::exchange(has_checked_kept_, true)) return;
  if (kept_rows_ == start_.kept_rows && kept_sum_ == start_.kept_sum) return;
  note_loss(start_.end.sequence,
            fmt::format("has {} of its archived rows left, and they aren't the {} that the archiver kept",
                        kept_rows_, start_.kept_rows));
}

bool account_replay::follow_archive(const economy::archive_end& end) {
  if (end == archived_) return true;
  archived_ = end;
  return end.sequence < last_row_;
}

std::optional<economy::entry> account_replay::add(const codec::row& row, store& db, old_records& old,
                                                  const entry_check& also) {
  last_row_ = row.sequence;
  if (is_archived(row)) return add_kept(row, db, old);
  check_kept_rows();
  std::optional<economy::entry> entry;
  try {
    entry = codec::decode(row);
  } catch (const codec::decode_error& cause) {
    note_loss(row.sequence, cause.what());
  }
  if (entry && entry->remarks.accepted) forgive_earlier_rows(row.sequence);
  check_place(row);
  if (!entry) {
    state_.head = {row.sequence, economy::nonce_of(row.transaction)};
    state_.version = row.version;
    return std::nullopt;
  }
  check_columns(row, *entry);
  check_lines(*entry);
  check_items(*entry);
  if (entry->is_of_schema_1() && !old.fill_in(db, *entry, state_)) knows_marks_ = false;
  check_periods(*entry);
  for (const auto& fault :
       {lots_.add(*entry), debt_fault(*entry, state_, db), also ? also(*entry, state_) : std::nullopt}) {
    if (fault) note_damage(row.sequence, fmt::format("row {} {}", row.sequence, *fault));
  }
  apply(state_, *entry);
  if (!codec::is_intact(row)) {
    note_loss(row.sequence, fmt::format("row {} was edited after it was written", row.sequence));
    entry->records.emplace();
  }
  if (const auto& accepted = entry->remarks.accepted;
      accepted && *accepted != economy::without_zeros({state_.balances.begin(), state_.balances.end()})) {
    note_loss(row.sequence, fmt::format("its rows have changed since row {} accepted them", row.sequence));
  }
  return entry;
}

bool account_replay::catch_up(store& db, old_records& old) {
  if (auto latest = from_checkpoint(db, account_); !follow_archive(latest.archived())) {
    latest.suspect_row_ = suspect_row_;
    *this = std::move(latest);
  }
  if (last_row_ > archived_.sequence) {
    const auto found = db.read(query::rows{std::array{codec::position{account_, last_row_}}});
    if (found.empty() || economy::nonce_of(found.front().transaction) != state_.head.nonce) return false;
  }
  row_pager pager;
  for (bool is_done = false; !is_done;) {
    const auto [rows, is_last] = pager.next_after(db, {account_, last_row_}, account_ + '\0');
    for (const auto& row : rows) add(row, db, old);
    is_done = is_last;
  }
  check_kept_rows();
  return true;
}

void account_replay::check_place(const codec::row& row) {
  if (const auto last = state_.head.sequence; row.sequence != wrapping_sum(last, 1)) {
    note_loss(row.sequence, fmt::format("has a gap: row {} follows row {}", row.sequence, last));
  } else if (const auto due = wrapping_sum(state_.version, row.is_applied() ? 1 : 0); row.version != due) {
    note_damage(row.sequence, fmt::format("row {} has version {}, not {}", row.sequence, row.version, due));
  }
}

void account_replay::check_columns(const codec::row& row, const economy::entry& entry) {
  const auto note = [&](std::string_view fault) {
    note_damage(row.sequence, fmt::format("row {} {}", row.sequence, fault));
  };
  const auto& asked = *entry.request;
  const bool needs_key = economy::summary_of(asked).kind == economy::op_kind::keyed_write &&
                         asked.account == account_ && entry.batch.empty() && !entry.remarks.accepted &&
                         !entry.remarks.by_time;
  if (row.key != codec::stored_key(unique_key(entry)) || (needs_key && row.key.empty()))
    note("isn't stored under its request's key");
  if (!codec::has_true_copies(row, asked)) note("has another op, offer, reward or source than its request");
  const auto id = economy::parse_transaction_id(row.transaction);
  if (!id || std::ranges::count(id->sequences, row.sequence) == 0) note("has an id that doesn't lead to it");
}

void account_replay::check_lines(const economy::entry& entry) {
  for (const auto& line : entry.lines) {
    const auto before = state_.balances[line.asset];
    const auto due = wrapping_sum(before, line.change);
    if (due == line.balance_after && due >= 0) continue;
    note_damage(entry.sequence,
                fmt::format("row {} breaks the chain of {}: {} {:+} gives a balance_after of {}",
                            entry.sequence, in_quotes(line.asset), before, line.change, line.balance_after));
    auto& drift = drift_[line.asset];
    drift = wrapping_sum(drift, wrapping_difference(due, line.balance_after));
  }
}

void account_replay::check_items(const economy::entry& entry) {
  amounts uncounted;
  entry.for_each<economy::item_record>([&](const economy::item_record& each) {
    unique_assets_.insert(each.item.asset);
    uncounted[each.item.asset] = wrapping_sum(uncounted[each.item.asset], each.item.change.value_or(0));
  });
  if (unique_assets_.empty() || entry.remarks.accepted) return;
  for (const auto& line : entry.lines) {
    if (unique_assets_.contains(line.asset))
      uncounted[line.asset] = wrapping_difference(uncounted[line.asset], line.change);
  }
  for (const auto& [asset, units] : economy::without_zeros(std::move(uncounted))) {
    note_damage(entry.sequence, fmt::format("row {} changes the balance of {} by other than its items",
                                            entry.sequence, in_quotes(asset)));
  }
}

void account_replay::check_periods(const economy::entry& entry) {
  // A new catalog may have ended the period.
  if (std::exchange(catalog_version_, entry.catalog_version) != entry.catalog_version)
    catalog_since_ = entry.sequence;
  const auto* claimed = std::get_if<reward>(&entry.request->op);
  if (claimed == nullptr || !claimed->source.empty()) return;
  const auto* last = state_.find_mark<economy::marks::periodic_claim>(claimed->reward);
  if (last == nullptr || last->sequence < catalog_since_ || !last->until || entry.time >= *last->until)
    return;
  note_damage(entry.sequence, fmt::format("rows {} and {} paid the reward {} in one period", last->sequence,
                                          entry.sequence, in_quotes(claimed->reward)));
}

amount account_replay::sum_of(const std::string& asset) const {
  const auto* last = economy::find(state_.balances, asset);
  const auto* drift = economy::find(drift_, asset);
  return wrapping_sum(last != nullptr ? *last : 0, drift != nullptr ? *drift : 0);
}

void account_replay::forgive_earlier_rows(economy::sequence_number row) {
  for (const auto& [asset, drift] : drift_) state_.set_balance(asset, sum_of(asset));
  drift_.clear();
  damage_.clear();
  damage_not_named_ = 0;
  accepted_at_ = row;
  has_lost_rows_ = false;
}

void account_replay::note_loss(economy::sequence_number row, std::string fault) {
  has_lost_rows_ = true;
  note_damage(row, std::move(fault));
}

void account_replay::note_damage(economy::sequence_number row, std::string fault) {
  if (accepted_at_ != 0 && row < accepted_at_) return;
  if (damage_.size() < max_damage_named) {
    damage_.push_back(std::move(fault));
  } else {
    ++damage_not_named_;
  }
}

void account_replay::report_damage(findings& found) const {
  for (const auto& fault : damage_) found.add(of_account(account_, fault));
  if (damage_not_named_ != 0)
    found.add(of_account(account_, fmt::format("has {} more faults", damage_not_named_)));
}

}  // namespace bursar::books
