#include "books/archive/custody.hpp"

#include <fmt/format.h>

#include "codec/archive_line.hpp"
#include "codec/zstd_lines.hpp"
#include "persistence/randomness.hpp"

namespace bursar::books {
namespace {

using economy::archive_file;
using economy::archive_summary;

std::optional<archive_file> unfinished_file(store& db, const archive_summary& summary) {
  const auto& name = summary.unfinished;
  if (name.empty()) return std::nullopt;
  return decode_archived<archive_file>(name, read_archived(db, archive_file::kind, {name})[name]);
}

std::set<std::string> unknown_among(store& db, std::set<std::string> names) {
  for_each_archived(db, archive_file::kind,
                    [&](const std::string& name, const archived_bytes& /*stored*/) { names.erase(name); });
  return names;
}

}  // namespace

economy::fault unknown_files_among(store& db, const std::set<std::string>& present) {
  const auto names = unknown_among(db, present);
  if (names.empty()) return std::nullopt;
  return fmt::format(
      "the archive's folder has files that this database doesn't know, from {} on: they are another "
      "database's or, if this one was restored, newer than its backup. Give another folder, or move them out",
      *names.begin());
}

archive_custody::archive_custody(store_factory connect, archive_folder& folder)
    : connect_(std::move(connect)), folder_(folder), holder_(random_id<holder_id>(system_random)) {
  folder_.lock();
  const auto db = connect_();
  try_patiently([&] { take_over(*db); });
  settle();
}

void archive_custody::take_over(store& db) {
  {
    const unit_of_work transaction{db, isolation::patient_snapshot};
    if (const auto fault = unknown_files_among(db, folder_.file_names())) throw error{*fault};
    // They were moved out after a restore. With no file in common, it may be another database's manifest.
    const auto listed = folder_.listed_names();
    if (const auto gone = unknown_among(db, listed); gone.size() < listed.size()) folder_.unlist(gone);
  }
  const unit_of_work transaction{db, isolation::latest};
  const auto last = db.read(query::lock_lease{archive_lease});
  auto summary = read_archive_summary(db);
  if (const auto file = unfinished_file(db, summary);
      file && file->moved != 0 && !exists(folder_.path() / file->name)) {
    throw error{
        fmt::format("an archiver has yet to finish {}, which isn't in {}: give the folder that has it",
                    file->name, folder_.path().string())};
  }
  files_begun_ = summary.files;
  ++summary.commits;
  change_set changes{.others = {change::put_lease{archive_lease, {holder_, last.token + 1}}}};
  put_archived(changes, "", summary);
  db.write(changes);
  db.make_durable();
}

void archive_custody::commit(store& db, const std::function<void(archive_summary&)>& work) const {
  try_patiently([&] {
    const unit_of_work transaction{db, isolation::latest};
    if (db.read(query::lock_lease{archive_lease}).holder != holder_)
      throw error{"another process has taken over the archive"};
    auto summary = read_archive_summary(db);
    work(summary);
    // It is also the write by which a cluster orders this against the next holder's.
    ++summary.commits;
    change_set changes;
    put_archived(changes, "", summary);
    db.write(changes);
    db.make_durable();
  });
}

void archive_custody::settle() {
  std::optional<archive_file> file;
  // As a commit, so that none that was in doubt can still land.
  commit(*connect_(), [&](archive_summary& /*summary*/) {});
  {
    const auto db = connect_();
    const unit_of_work transaction{*db, isolation::latest};
    file = unfinished_file(*db, read_archive_summary(*db));
  }
  if (file) {
    file->moved == 0 ? folder_.withdraw(file->name) : cut_down(*file);
    file->rows = file->moved;
    const auto db = connect_();
    commit(*db, [&](archive_summary& summary) {
      summary.unfinished.clear();
      change_set changes;
      file->rows == 0 ? erase_archived<archive_file>(changes, file->name, 1)
                      : put_archived(changes, file->name, *file);
      db->write(changes);
    });
  }
  folder_.tidy();
}

void archive_custody::cut_down(const archive_file& file) {
  // They may have filled the disk.
  folder_.tidy();
  const auto path = folder_.path() / file.name;
  codec::zstd_line_writer shorter{folder_.draft_of(file.name)};
  std::int64_t lines = 0;
  std::int64_t digest = 0;
  try {
    // It reads no further, since nothing depends on the rest.
    codec::read_zstd_lines(path, [&](std::string_view line) {
      digest += codec::digest_without_notes(codec::from_archive_line(line));
      shorter.add(line);
      return ++lines < file.moved;
    });
    if (lines != file.moved || digest != file.digest) throw codec::decode_error{"it has other transactions"};
  } catch (const codec::decode_error& cause) {
    throw bad_archive_file{path, cause};
  }
  folder_.install(file.name, shorter.finish());
}

void archive_custody::rewrite(const archive_file& file,
                              const std::function<std::string(std::string_view)>& edit) {
  codec::zstd_line_writer edited{folder_.draft_of(file.name)};
  folder_.read(file, [&](std::string_view line) { edited.add(edit(line)); });
  folder_.install(file.name, edited.finish());
}

void archive_custody::release() {
  const auto db = connect_();
  commit(*db, [&](archive_summary& /*summary*/) {
    const auto token = db->read(query::lease{archive_lease}).token;
    db->apply(change::put_lease{archive_lease, {holder_id::none, token}});
  });
}

}  // namespace bursar::books
