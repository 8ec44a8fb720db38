#include "books/archive/reading.hpp"

#include <fmt/format.h>

#include "books/store.hpp"
#include "codec/archive_line.hpp"

namespace bursar::books {

const archive_folder& require_archive(const archive_folder* folder, std::string_view needed) {
  if (folder != nullptr) return *folder;
  throw error{fmt::format("{} may be in the archive: add --archive DIR", needed)};
}

std::vector<economy::archive_file> files_of_period(store& db, report_period period) {
  if (period.from >= std::min(period.to, read_archive_summary(db).before)) return {};
  return read_archive_files(db, [&](const economy::archive_file& file) {
    return file.earliest < period.to && file.latest >= period.from;
  });
}

std::vector<economy::archive_file> files_of_accounts(store& db, const std::set<std::string>& accounts) {
  return read_archive_files(db, [&](const economy::archive_file& file) {
    const auto first = accounts.lower_bound(file.first_account);
    return first != accounts.end() && *first <= file.last_account;
  });
}

std::string archive_line_of(const codec::row& row) {
  const auto decoded = readable_entry(row);
  return codec::to_archive_line(row, decoded ? &*decoded : nullptr);
}

void for_each_archived_row(const archive_folder& folder, const economy::archive_file& file,
                           const line_filter& may_be_wanted, const row_visitor& visit) {
  folder.read(file, [&](std::string_view line) {
    if (may_be_wanted(line)) visit(codec::from_archive_line(line));
  });
}

void for_each_archived_row(const archive_folder& folder, std::span<const economy::archive_file> files,
                           std::set<codec::position>& wanted, const row_visitor& visit) {
  const auto is_wanted = [&](std::string_view line) {
    return !wanted.empty() && wanted.erase(codec::place_of_archive_line(line)) != 0;
  };
  std::for_each(files.rbegin(), files.rend(), [&](const economy::archive_file& file) {
    const auto first = wanted.lower_bound({file.first_account});
    if (first != wanted.end() && first->account <= file.last_account)
      for_each_archived_row(folder, file, is_wanted, visit);
  });
}

std::set<codec::position> archived_among(store& db, std::span<const codec::position> places) {
  std::vector<std::string> accounts;
  std::ranges::transform(places, std::back_inserter(accounts), &codec::position::account);
  const auto ends = archived_ends(db, accounts);
  std::set<codec::position> found;
  for (const auto& place : places) {
    if (place.sequence >= 1 && place.sequence <= ends.at(place.account)) found.insert(place);
  }
  return found;
}

}  // namespace bursar::books
