#include "books/archive/text.hpp"

#include "codec/archive_line.hpp"

namespace bursar::books {

archived_text::archived_text(store& db, const archive_folder& folder)
    : folder_(folder), files_(read_archive_files(db)) {
  if (const auto fault = unknown_files_among(db, folder.file_names())) throw error{*fault};
}

void archived_text::keep(codec::row&& row, std::size_t file) {
  constexpr std::size_t overhead_bytes = 640;
  constexpr std::size_t max_bytes = std::size_t{1} << 30U;
  bytes_ += row.bytes() + overhead_bytes;
  if (bytes_ > max_bytes)
    throw error{
        "over 1 GiB of archived rows with text involve these accounts, which is more than an erasure takes"};
  codec::position place{row.account, row.sequence};
  rows_.try_emplace(std::move(place), filed_row{std::move(row), file});
}

void archived_text::search(const line_filter& may_be_wanted,
                           const std::function<bool(const codec::row&)>& is_wanted) {
  for (std::size_t file = 0; file < files_.size(); ++file) {
    try {
      for_each_archived_row(folder_, files_[file], may_be_wanted, [&](codec::row&& row) {
        if (is_wanted(row)) keep(std::move(row), file);
      });
    } catch (const bad_archive_file& cause) {
      bad_files_[file] = cause.what();
      std::erase_if(rows_, [&](const auto& each) { return each.second.file == file; });
    }
  }
}

std::vector<std::string> archived_text::bad_files() const {
  std::vector<std::string> faults;
  faults.reserve(bad_files_.size());
  for (const auto& [file, fault] : bad_files_) faults.push_back(fault);
  return faults;
}

const codec::row* archived_text::find(const codec::position& place) {
  if (const auto* known = economy::find(rows_, place)) return &known->row;
  if (sought_.insert(place).second) wanted_.insert(place);
  return nullptr;
}

bool archived_text::read_wanted() {
  if (wanted_.empty()) return false;
  for (auto file = files_.size(); file-- != 0 && !wanted_.empty();) {
    if (bad_files_.contains(file)) continue;
    for_each_archived_row(folder_, std::span{&files_[file], 1}, wanted_,
                          [&](codec::row&& row) { keep(std::move(row), file); });
  }
  wanted_.clear();
  return true;
}

void archived_text::set_notes(const codec::position& place, const std::string& notes) {
  if (const auto found = rows_.find(place); found != rows_.end() && found->second.row.notes != notes) {
    found->second.row.notes = notes;
    found->second.is_edited = true;
  }
}

void archived_text::write_back(archive_custody& custody) const {
  std::set<std::size_t> edited;
  for (const auto& [place, each] : rows_) {
    if (each.is_edited) edited.insert(each.file);
  }
  for (const auto file : edited) {
    custody.rewrite(files_[file], [this](std::string_view line) {
      const auto* known = economy::find(rows_, codec::place_of_archive_line(line));
      return known != nullptr && known->is_edited ? archive_line_of(known->row) : std::string{line};
    });
  }
}

}  // namespace bursar::books
