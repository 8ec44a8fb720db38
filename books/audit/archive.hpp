// Checks an archive's files, and the keys and the accounts' checkpoints against them.
#pragma once

#include "books/archive/custody.hpp"
#include "books/audit/draws.hpp"
#include "books/audit/replay.hpp"

namespace bursar::books {

/// It takes no lock unless it mends. Each step throws `error` if it can't be made.
class archive_audit {
 public:
  /// With `custody` of the folder, it mends what the files can. The folder must outlive it.
  archive_audit(store_factory connect, archive_folder&, findings::listener, std::string draw_key = {},
                archive_custody* custody = nullptr, std::size_t accounts_at_once = 20'000);

  /// Checks the next file, or the next few accounts. False once there is no more.
  bool step();

  [[nodiscard]] std::int64_t rows() const { return rows_; }
  [[nodiscard]] std::int64_t files() const { return files_checked_; }
  [[nodiscard]] const findings& found() const { return found_; }

 private:
  struct filed_key {
    codec::position place;
    archived_key_row row;
  };

  void check_file(const economy::archive_file&);
  void list_again(const economy::archive_file&, const std::string& checksum);
  void check_keys(std::span<const filed_key>);
  /// False after the last.
  bool check_next_accounts();
  void check_checkpoint(const account_replay& filed, const archived_bytes* stored);
  bool rebuild_checkpoint(const account_replay& filed);

  store_factory connect_;
  archive_folder& folder_;
  findings found_;
  draw_check draws_;
  old_records old_;
  archive_custody* custody_;
  std::size_t accounts_at_once_;
  /// Those that are left, newest first.
  std::optional<std::vector<economy::archive_file>> unchecked_;
  /// Their accounts can't be replayed.
  std::vector<economy::archive_file> bad_files_;
  std::string last_account_;
  std::int64_t rows_ = 0;
  std::int64_t files_checked_ = 0;
};

}  // namespace bursar::books
