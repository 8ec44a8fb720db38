#include "books/archive/packing.hpp"

#include "books/audit/links.hpp"
#include "books/audit/stock.hpp"
#include "codec/archive_line.hpp"
#include "codec/archived_keys.hpp"
#include "persistence/archive/shares.hpp"

namespace bursar::books {
namespace {

/// Their rows are locked for the end of its commit.
constexpr std::size_t accounts_in_a_move = 256;

/// The claims of an entry that go with it. Those of a kept row's own records stay.
void drop_claims(const economy::entry& each, bool is_kept, change_set& changes) {
  std::set<std::string_view> staying;
  if (is_kept) each.for_each<economy::claim_record>([&](const auto& claim) { staying.insert(claim.name); });
  each.for_each_claim([&](const std::string& claim) {
    if (!staying.contains(claim)) changes.erase(claim_row{codec::digest(claim)});
  });
}

std::size_t bytes_in(const archive_move& move) {
  constexpr std::size_t row_bytes = 160;
  auto bytes = row_bytes * (move.changes.of<archived_key_row>().put.size() +
                            move.changes.of<claim_row>().deleted.size() + move.accounts.size());
  for (const auto& row : move.changes.of<archive_row>().put) bytes += row_bytes + row.value.size();
  for (const auto& step : move.item_steps) bytes += 2 * row_bytes + step.placed.last.item.data.size();
  return bytes;
}

/// InnoDB takes two neighbours in a row for a sequence, and splits their page early and unevenly. In this
/// order only the first two are neighbours, which saves up to a tenth of the table.
void put_from_the_middle_out(std::vector<archived_key_row> keys, change_set& changes) {
  std::ranges::sort(
      keys, {}, [](const archived_key_row& row) -> auto& { return row.name; });
  const auto middle = keys.size() / 2;
  for (std::size_t step = 0; step < keys.size(); ++step)
    changes.put(std::move(keys[step % 2 == 0 ? middle + step / 2 : middle - 1 - step / 2]));
}

}  // namespace

archive_packer::archive_packer(const archive_order& order)
    : order_(order),
      selection_(order.before, std::min<std::size_t>(order.rows_in_a_move, 2048)),
      page_rows_(std::min<std::size_t>(order.rows_in_a_move, 512)) {}

archive_counts archive_packer::counts() const {
  auto all = counts_;
  all.rows_held_back = selection_.rows_held_back();
  return all;
}

std::vector<archive_packer::stretch> archive_packer::replay(store& db, std::span<const row_range> ranges,
                                                            std::span<const codec::row> rows) {
  std::vector<std::string> accounts;
  std::ranges::transform(ranges, std::back_inserter(accounts), &row_range::account);
  if (open_) accounts.erase(accounts.begin());
  const auto checkpoints = read_archived(db, economy::checkpoint::kind, accounts);
  const auto start = [&](const row_range& range) {
    if (open_) return std::exchange(open_, std::nullopt).value();
    const auto* stored = economy::find(checkpoints, range.account);
    account_replay log{db, range.account, {range.after}, stored};
    log.trust_kept_rows();
    if (log.archived().sequence != range.after) log.note_damage(range.after + 1, "is archived otherwise");
    auto next = log.start();
    return packed_account{std::move(log), std::move(next), stored != nullptr ? stored->parts : 0};
  };

  std::vector<stretch> stretches;
  stretches.reserve(ranges.size());
  for (const auto& range : ranges) {
    const auto own = rows.first(static_cast<std::size_t>(
        std::ranges::upper_bound(rows, range.account, {}, &codec::row::account) - rows.begin()));
    rows = rows.subspan(own.size());
    // Release 1.1 could date a row before an earlier one.
    const auto is_new = [this](const codec::row& row) { return row.time >= order_.before; };
    const std::span old{own.begin(), std::ranges::find_if(own, is_new)};
    auto& added =
        stretches.emplace_back(stretch{start(range), old, {}, range.last, old.size() != own.size()});
    added.entries.reserve(old.size());
    for (const auto& row : old) added.entries.push_back(added.account.log.add(row, db, old_));
  }
  return stretches;
}

/// Damage stays where the audit finds it, unless the row that accepts it is archived too.
bool archive_packer::may_archive(store& db, stretch& part) {
  auto& [log, next, parts, kept, acceptance] = part.account;
  if (!log.has_damage() || acceptance > part.passes) return true;
  const row_sieve accepting{.to = order_.before, .ops = {"adjust"}, .naming = codec::encode_id("accepted")};
  const codec::position last{log.account(), selection_.last_of_first()};
  for_each_whole(db, db.read(query::sift_rows{{log.account(), part.passes}, last, accepting, page_rows_}),
                 [&part](const codec::row& row) {
                   if (const auto found = intact_entry(row); found && found->remarks.accepted)
                     part.account.acceptance = row.sequence;
                 });
  if (acceptance > part.passes) return true;
  if (counts_.damaged_accounts++ == 0) counts_.first_damaged = log.account();
  return false;
}

bool archive_packer::stays(store& db, const economy::entry& each, const economy::checkpoint& account,
                           bool follows_a_kept_row) {
  return each.opened_hold() != nullptr || (follows_a_kept_row && economy::is_any_of<refund>(*each.request)) ||
         receipts_.is_of_a_receipt(db, each) || follows_a_merge(each) ||
         shows_a_receipts_lapse(each, account);
}

void archive_packer::add_stretch(store& db, stretch& part, const std::set<codec::position>& earlier_kept,
                                 archive_move& move) {
  auto& account = part.account;
  const auto& id = account.log.account();
  auto& next = account.next;
  const auto from = next.end.sequence;
  auto& deleted = move.deleted_rows();
  std::vector<archived_key_row> keys;
  // For a row that can't be decoded, and so does nothing.
  const economy::entry unread{id, 0, {}, 0, {}, 0, std::make_shared<request>(), {}, {}};
  for (std::size_t index = 0; index < part.rows.size(); ++index) {
    const auto& row = part.rows[index];
    // Nothing can tell what depends on a row that is damaged.
    const bool is_intact = part.entries[index] && codec::is_intact(row);
    const auto& each = part.entries[index] ? *part.entries[index] : unread;
    const auto earlier = earlier_row_of(each);
    const bool follows_a_kept_row = account.kept.contains(earlier) || earlier_kept.contains({id, earlier});
    const bool is_kept = !is_intact || stays(db, each, next, follows_a_kept_row);
    if (is_kept) {
      note_kept(row.sequence, part.entries[index], next);
      account.kept.insert(row.sequence);
      ++counts_.rows_kept;
    }
    if (follows_a_kept_row && each.last<economy::hold_end_record>() != nullptr) {
      --next.kept_rows;
      next.kept_sum -= earlier;
      counts_.rows_kept -= static_cast<std::int64_t>(account.kept.erase(earlier));
      if (earlier <= from) deleted.push_back({id, earlier - 1, earlier});
    }
    drop_claims(each, is_kept, move.changes);
    if (order_.keeps_keys && !row.key.empty() && part.entries[index])
      keys.push_back({codec::archived_key_name(id, row.key), codec::archived_key_of(each)});
    each.for_each_placed_item([&](economy::placed_item&& step) {
      move.item_steps.push_back({std::move(step), 1, is_kept});
    });
    add_sales(each, move.sales);
    move.digest += codec::digest_without_notes(row);
    next.end.before =
        std::max({next.end.before, std::min(order_.before, order_.now), row.time + timestamp::duration{1}});
  }

  put_from_the_middle_out(std::move(keys), move.changes);
  account.log.fill_in(next);
  auto after = from;
  for (auto kept = account.kept.upper_bound(from); kept != account.kept.end(); after = *kept++) {
    if (*kept - 1 > after) deleted.push_back({id, after, *kept - 1});
  }
  if (next.end.sequence > after) deleted.push_back({id, after, next.end.sequence});
  const auto earlier_parts = std::ssize(move.changes.of<archive_row>().put);
  put_archived(move.changes, id, next, account.stored_parts);
  account.stored_parts = std::ssize(move.changes.of<archive_row>().put) - earlier_parts;
  move.accounts.push_back({id, from, next.end, part.rows.back().transaction});
  move.rows += std::ssize(part.rows);
  counts_.rows += std::ssize(part.rows);
  counts_.accounts += from == account.log.archived().sequence ? 1 : 0;
}

archive_move archive_packer::next(store& db, const row_listener& tell) {
  const unit_of_work transaction{db, isolation::patient_snapshot};
  auto ranges = selection_.peek(db, page_rows_, accounts_in_a_move);
  auto rows = db.read(query::row_ranges{ranges});
  const bool is_cut = cut_to_a_page(db, rows);
  page_rows_ = std::min(2 * (is_cut ? rows.size() : page_rows_), order_.rows_in_a_move);
  if (is_cut) {
    std::erase_if(ranges, [&](const row_range& range) { return range.account > rows.back().account; });
    ranges.back().last = rows.back().sequence;
  }
  auto stretches = replay(db, ranges, rows);

  std::vector<const economy::entry*> entries;
  std::vector<economy::entry> linked;
  std::vector<codec::position> earlier_rows;
  for (const auto& part : stretches) {
    for (const auto& each : part.entries) {
      if (!each) continue;
      entries.push_back(&*each);
      claims_.add(*each);
      if (has_links(*each)) linked.push_back(*each);
      if (const auto earlier = earlier_row_of(*each);
          earlier != 0 && earlier <= part.account.log.archived().sequence)
        earlier_rows.push_back({each->account, earlier});
    }
  }
  suspects unused;
  auto damage = check_links(db, linked, rows, unused);
  for (auto& wrong : claims_.check_added(db, damage))
    damage.push_back({wrong.due.value(), std::move(wrong.mismatch)});
  for (auto& [row, fault] : damage) {
    const auto account_of = [](const stretch& part) -> auto& {
      return part.account.log.account();
    };
    std::ranges::lower_bound(stretches, row.account, {}, account_of)
        ->account.log.note_damage(row.sequence, std::move(fault));
  }
  receipts_.look_up_batches(db, entries);
  std::set<codec::position> earlier_kept;
  for (const auto& [place, stamp] : db.read(query::stamps{earlier_rows})) earlier_kept.insert(place);

  archive_move move;
  for (auto& part : stretches) {
    const auto last = selection_.last_of_first();
    const bool is_sound = may_archive(db, part);
    if (is_sound && !part.rows.empty()) add_stretch(db, part, earlier_kept, move);
    for (std::size_t index = 0; is_sound && index < part.rows.size(); ++index) {
      const auto& each = part.entries[index];
      if (each) totals_.add(db, *each);
      tell(part.rows[index], each ? &*each : nullptr);
    }
    const bool goes_on = is_sound && !part.reaches_new_rows && part.passes < last;
    selection_.pass(goes_on ? part.passes : last);
    if (goes_on) open_ = std::move(part.account);
  }
  for (auto& row : to_archived_totals(totals_.take_hours())) move.changes.put(std::move(row));
  move.bytes = bytes_in(move);
  return move;
}

}  // namespace bursar::books
