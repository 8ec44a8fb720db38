#include "books/audit/archive.hpp"

#include <fmt/format.h>

#include "books/archive/keeping.hpp"
#include "codec/archive_line.hpp"
#include "codec/archived_keys.hpp"
#include "persistence/archive/keys.hpp"

namespace bursar::books {
namespace {

using economy::archive_file;
using economy::checkpoint;

bool covers(const archive_file& file, const std::string& account) {
  return file.first_account <= account && account <= file.last_account;
}

}  // namespace

archive_audit::archive_audit(store_factory connect, archive_folder& folder, findings::listener tell,
                             std::string draw_key, archive_custody* custody, std::size_t accounts_at_once)
    : connect_(std::move(connect)),
      folder_(folder),
      found_(std::move(tell)),
      draws_(std::move(draw_key), draw_check::order::at_once),
      custody_(custody),
      accounts_at_once_(accounts_at_once) {}

bool archive_audit::step() {
  if (!unchecked_) {
    // First, since an archiver installs a file only once the database knows it.
    const auto names = folder_.file_names();
    const auto db = connect_();
    const unit_of_work transaction{*db, isolation::patient_snapshot};
    unchecked_ = read_archive_files(*db);
    std::ranges::reverse(*unchecked_);
    if (const auto fault = unknown_files_among(*db, names)) found_.add(*fault);
  }
  if (unchecked_->empty()) return check_next_accounts();
  try {
    check_file(unchecked_->back());
  } catch (const bad_archive_file& cause) {
    found_.add(cause.what());
    bad_files_.push_back(unchecked_->back());
  }
  unchecked_->pop_back();
  return true;
}

void archive_audit::check_file(const archive_file& file) {
  constexpr std::size_t keys_at_once = 4096;
  ++files_checked_;
  std::int64_t digest = 0;
  const auto checksum = folder_.read_unlisted(file, [&](std::string_view line) {
    digest += codec::digest_without_notes(codec::from_archive_line(line));
  });
  if (digest != file.digest)
    throw bad_archive_file{folder_.path() / file.name, "has other transactions than the database gave it"};
  rows_ += file.moved;
  if (!folder_.lists(file.name, checksum)) list_again(file, checksum);

  // Only now that the lines are known to be true, since a repair writes what they say.
  std::vector<filed_key> keys;
  folder_.read(file, [&](std::string_view line) {
    const auto row = codec::from_archive_line(line);
    const bool has_key = file.keeps_keys && !row.key.empty();
    const auto first =
        has_key || row.op == economy::op_traits<move_in>::summary.name ? readable_entry(row) : std::nullopt;
    if (!first) return;
    const codec::position place{row.account, row.sequence};
    if (has_key)
      keys.push_back(
          {place, {codec::archived_key_name(row.account, row.key), codec::archived_key_of(*first)}});
    for (auto& imported : imported_keys_of(*first)) keys.push_back({place, std::move(imported)});
    if (keys.size() >= keys_at_once) check_keys(std::exchange(keys, {}));
  });
  check_keys(keys);
}

/// Its rows are right but for their text, as in a copy from before an erasure.
void archive_audit::list_again(const archive_file& file, const std::string& checksum) {
  const auto path = folder_.path() / file.name;
  if (custody_ == nullptr) throw bad_archive_file{path, unlisted_fault};
  folder_.read_unlisted(file, [&](std::string_view line) {
    if (archive_line_of(codec::from_archive_line(line)) != line) throw bad_archive_file{path, "was edited"};
  });
  folder_.list(file.name, checksum);
  found_.add_mended(
      bad_archive_file{path, "wasn't as the manifest listed it; if it is an old copy, repeat later erasures"}
          .what());
}

void archive_audit::check_keys(std::span<const filed_key> keys) {
  std::vector<std::string> names;
  for (const auto& each : keys) names.push_back(each.row.name);
  const auto db = connect_();
  std::map<std::string, economy::archived_key> stored;
  {
    const unit_of_work transaction{*db, isolation::latest};
    for (auto& row : db->read(query::by_key<archived_key_row>{names}))
      stored[row.name] = std::move(row.first);
  }
  change_set due;
  std::map<std::string, std::int64_t> wrong;
  for (const auto& [place, row] : keys) {
    if (const auto* found = economy::find(stored, row.name); found != nullptr && *found == row.first)
      continue;
    due.put(row);
    ++wrong[place.account];
  }
  if (custody_ != nullptr && !wrong.empty())
    custody_->commit(*db, [&](auto& /*summary*/) { db->write(due); });
  for (const auto& [account, count] : wrong) {
    const auto mismatch =
        of_account(account, fmt::format("`archived_keys` lacks or differs from {} of its keys", count));
    custody_ != nullptr ? found_.add_mended(mismatch) : found_.add(mismatch);
  }
}

bool archive_audit::check_next_accounts() {
  constexpr std::size_t max_checkpoint_bytes = std::size_t{16} << 20U;
  const auto after = last_account_;
  account_bound last;
  archived_map stored;
  std::vector<archive_file> files;
  auto db = connect_();
  {
    const unit_of_work transaction{*db, isolation::patient_snapshot};
    last = db->read(query::skip_accounts{after, accounts_at_once_});
    for (std::size_t bytes = 0;;) {
      auto page =
          scan_archived(*db, checkpoint::kind, (stored.empty() ? after : stored.rbegin()->first) + '\0',
                        last ? account_bound{*last + '\0'} : std::nullopt);
      for (const auto& [account, value] : page.values) bytes += value.bytes.size();
      stored.merge(page.values);
      if (page.is_last) break;
      if (bytes < max_checkpoint_bytes && stored.size() < accounts_at_once_) continue;
      last = stored.rbegin()->first;
      break;
    }
    files = read_archive_files(*db, [&](const archive_file& file) {
      return file.last_account > after && (!last || file.first_account <= *last);
    });
  }

  std::map<std::string, account_replay> filed;
  const auto check_draws = [&](const auto& next, const auto& before) {
    return draws_.check(*db, next, before, found_);
  };
  for (const auto& file : files) {
    if (std::ranges::count(bad_files_, file.name, &archive_file::name) != 0) continue;
    const unit_of_work transaction{*db, isolation::patient_snapshot};
    folder_.read(file, [&](std::string_view line) {
      const auto account = codec::place_of_archive_line(line).account;
      if (account > after && (!last || account <= *last))
        filed.try_emplace(account, account)
            .first->second.add(codec::from_archive_line(line), *db, old_, check_draws);
    });
  }
  for (const auto& [account, value] : stored) filed.try_emplace(account, account);
  for (const auto& each : filed) {
    if (std::ranges::none_of(bad_files_, [&](const archive_file& file) { return covers(file, each.first); }))
      check_checkpoint(each.second, economy::find(stored, each.first));
  }
  last_account_ = last.value_or("");
  return last.has_value();
}

void archive_audit::check_checkpoint(const account_replay& filed, const archived_bytes* stored) {
  filed.report_damage(found_);
  if (const auto found = stored != nullptr ? readable_archived<checkpoint>(*stored) : std::nullopt) {
    auto due = *found;
    filed.fill_in(due);
    if (due == *found) return;
  }
  const auto mismatch = of_account(filed.account(), "its checkpoint isn't what its archived rows leave");
  // Without its file's record, the files may lack its last rows.
  if (custody_ == nullptr || filed.has_lost_rows() || !rebuild_checkpoint(filed)) return found_.add(mismatch);
  found_.add_mended(mismatch);
}

bool archive_audit::rebuild_checkpoint(const account_replay& filed) {
  const auto& account = filed.account();
  const auto db = connect_();
  bool is_rebuilt = false;
  custody_->commit(*db, [&](economy::archive_summary& /*summary*/) {
    checkpoint next;
    filed.fill_in(next);
    const auto listed = read_account(*db, account).archived;
    is_rebuilt = next.end.sequence >= std::max<economy::sequence_number>(listed.sequence, 1);
    if (!is_rebuilt) return;
    next.end.before = std::max(listed.before, next.time + timestamp::duration{1});
    for_each_kept_row(*db, account, next.end.sequence,
                      [&](const codec::row& row) { note_kept(row.sequence, readable_entry(row), next); });
    change_set changes;
    put_archived(changes, account, next, read_archived(*db, checkpoint::kind, {account})[account].parts);
    db->write(changes);
  });
  return is_rebuilt;
}

}  // namespace bursar::books
