// The archived rows that an erasure bears on, in memory until it writes them back.
#pragma once

#include "books/archive/custody.hpp"
#include "books/archive/reading.hpp"

namespace bursar::books {

/// Each call throws `error`.
class archived_text {
 public:
  /// Inside a unit of work. The folder must outlive it.
  archived_text(store&, const archive_folder&);

  /// Reads every file, and keeps the rows for which `is_wanted` is true.
  void search(const line_filter&, const std::function<bool(const codec::row&)>& is_wanted);

  /// For an archived row. Null until it has been read, which the next `read_wanted` does.
  const codec::row* find(const codec::position&);
  /// False if there were none.
  bool read_wanted();

  /// What is wrong with each file that the search couldn't read. Those are left as they are.
  [[nodiscard]] std::vector<std::string> bad_files() const;

  /// Does nothing for a row that it hasn't.
  void set_notes(const codec::position&, const std::string& notes);
  /// Rewrites each file that has a row whose notes were set.
  void write_back(archive_custody&) const;

 private:
  struct filed_row {
    codec::row row;
    /// Among `files_`.
    std::size_t file = 0;
    bool is_edited = false;
  };

  void keep(codec::row&&, std::size_t file);

  const archive_folder& folder_;
  std::vector<economy::archive_file> files_;
  /// By their places among those.
  std::map<std::size_t, std::string> bad_files_;
  std::map<codec::position, filed_row> rows_;
  std::size_t bytes_ = 0;
  std::set<codec::position> wanted_;
  /// All that were ever wanted, since no file has a row that was lost.
  std::set<codec::position> sought_;
};

}  // namespace bursar::books
