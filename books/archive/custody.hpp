// The right to change an archive. A lock keeps other processes out of the folder, and a fence in the database
// stops one that has another folder.
//
// A file's life is: written as a draft, made durable and read back, recorded in the database, installed, and
// only then emptied of its rows there, in many commits that each count its `moved` rows. So at any moment, a
// row is in the database or among a file's moved rows, and a draft can always be deleted.
#pragma once

#include "books/archive/folder.hpp"
#include "persistence/archive/state.hpp"

namespace bursar::books {

/// Each call throws `error`.
class archive_custody {
 public:
  /// Takes over from any other holder, and settles what that left. It refuses a folder with a file that the
  /// database doesn't know.
  archive_custody(store_factory connect, archive_folder&);

  /// Runs `work` in a unit of work, and makes it durable with the summary as `work` leaves it. After a race
  /// it starts again. Throws if another has taken over.
  void commit(store&, const std::function<void(economy::archive_summary&)>& work) const;

  /// Cuts an unfinished file down to the rows that have moved, and tidies the folder.
  void settle();
  void release();

  /// Replaces a file by one with each of its moved lines as `edit` returns it.
  void rewrite(const economy::archive_file&, const std::function<std::string(std::string_view)>& edit);

  /// Of the files, as it took over.
  [[nodiscard]] std::int64_t files_begun() const { return files_begun_; }

 private:
  void take_over(store&);
  void cut_down(const economy::archive_file&);

  store_factory connect_;
  archive_folder& folder_;
  holder_id holder_;
  std::int64_t files_begun_ = 0;
};

/// Inside a unit of work: says which of a folder's files the database doesn't know, and why that may be.
economy::fault unknown_files_among(store&, const std::set<std::string>& present);

}  // namespace bursar::books
