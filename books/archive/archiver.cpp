#include "books/archive/archiver.hpp"

#include "codec/archive_line.hpp"
#include "codec/zstd_lines.hpp"
#include "persistence/archive/shares.hpp"
#include "persistence/outbox/sorting.hpp"
#include "persistence/randomness.hpp"

namespace bursar::books {
namespace {

/// A file also ends once its moves take this much memory, or its lines have this much text.
constexpr std::size_t max_bytes_of_moves = std::size_t{32} << 20U;
constexpr std::size_t max_bytes_of_lines = std::size_t{512} << 20U;

void put_file(store& db, const economy::archive_file& file) {
  change_set changes;
  put_archived(changes, file.name, file);
  db.write(changes);
}

}  // namespace

archiver::archiver(const store_factory& connect, archive_folder& folder, const archive_order& order)
    : connect_(connect),
      folder_(folder),
      order_(order),
      custody_(connect, folder),
      packer_(order),
      last_number_(custody_.files_begun()) {
  // The selection reads all of the outbox for each few accounts, and each row of a queue only once.
  for (const auto db = connect_(); sort_outbox(*db);) {
  }
}

std::optional<packed_file> archiver::pack(const pause& after_a_page) {
  packed_file file{
      {.name = archive_folder::file_name(++last_number_, static_cast<std::uint32_t>(system_random())),
       .keeps_keys = order_.keeps_keys}};
  auto& record = file.record;
  std::optional<codec::zstd_line_writer> draft;
  std::size_t bytes_of_moves = 0;
  std::size_t bytes_of_lines = 0;
  const auto add_line = [&](const codec::row& row, const economy::entry* decoded) {
    if (record.rows++ == 0) {
      draft.emplace(folder_.draft_of(record.name));
      record.first_account = row.account;
    }
    const auto line = codec::to_archive_line(row, decoded);
    draft->add(line);
    bytes_of_lines += line.size();
    record.last_account = row.account;
    record.earliest = std::min(record.earliest, row.time);
    record.latest = std::max(record.latest, row.time);
  };
  // The first files are small, so that rows soon begin to move.
  const auto max_rows = std::min(order_.rows_in_a_file,
                                 4 * order_.rows_in_a_move + static_cast<std::size_t>(packer_.counts().rows));
  const auto db = connect_();
  while (!packer_.is_done() && std::cmp_less(record.rows, max_rows) && bytes_of_moves < max_bytes_of_moves &&
         bytes_of_lines < max_bytes_of_lines) {
    auto move = packer_.next(*db, add_line);
    const auto rows = move.rows;
    bytes_of_moves += move.bytes;
    if (rows != 0) file.moves.push_back(std::move(move));
    if (after_a_page) after_a_page(*db, rows);
  }
  if (!draft) return std::nullopt;
  file.checksum = draft->finish();
  return file;
}

void archiver::empty(packed_file file, const pause& after_a_commit) {
  auto& record = file.record;
  auto db = connect_();
  custody_.commit(*db, [&](economy::archive_summary& summary) {
    ++summary.files;
    summary.unfinished = record.name;
    put_file(*db, record);
  });
  unmoved_ = record.name;
  folder_.install(record.name, file.checksum);

  // The server may have dropped the first one meanwhile.
  db = connect_();
  std::set<std::string> days;
  for (auto& pending : file.moves) {
    const auto move = std::move(pending);
    record.moved += move.rows;
    record.digest += move.digest;
    custody_.commit(*db, [&](economy::archive_summary& summary) {
      if (record.moved == record.rows) summary.unfinished.clear();
      put_file(*db, record);
      carry_out(*db, move, summary);
    });
    unmoved_.clear();
    for (const auto& row : move.changes.of<archive_row>().put) {
      if (is_archived_total(row)) days.insert(row.name);
    }
    if (after_a_commit) after_a_commit(*db, move.rows);
  }
  for (const auto& name : days)
    custody_.commit(*db, [&](economy::archive_summary& /*summary*/) { merge_archived_totals(*db, name); });
}

void archiver::give_up() noexcept {
  const auto attempt = [](const auto& work) {
    try {
      work();
    } catch (const std::exception&) {
      return;  // The next run sees to it.
    }
  };
  attempt([this] {
    custody_.settle();
    custody_.release();
  });
  // One that has taken over from another folder drops the record of a file from which nothing has moved.
  attempt([this] {
    const auto db = connect_();
    const unit_of_work transaction{*db, isolation::latest};
    if (!unmoved_.empty() && read_archived(*db, economy::archive_file::kind, {unmoved_}).empty())
      folder_.withdraw(unmoved_);
  });
  attempt([this] { folder_.tidy(); });
}

}  // namespace bursar::books
