// Moves old rows of the log into files, beside running engines. custody.hpp says why none is lost.
#pragma once

#include "books/archive/custody.hpp"
#include "books/archive/packing.hpp"

namespace bursar::books {

/// A durable draft, and the commits that take its rows out of the database.
struct packed_file {
  economy::archive_file record{};
  std::string checksum{};
  std::vector<archive_move> moves{};
};

/// One thread may `pack` while another `empties` the file before. Each call throws `error`, after which only
/// `give_up` may follow.
class archiver {
 public:
  /// Is called after each page and each commit, outside any unit of work.
  using pause = std::function<void(store&, std::int64_t rows)>;

  archiver(const store_factory& connect, archive_folder&, const archive_order&);

  /// Empty once there is no more.
  std::optional<packed_file> pack(const pause& = {});
  /// Installs it, and carries out its moves. Files come here in their order.
  void empty(packed_file, const pause& = {});

  void finish() { custody_.release(); }
  /// Leaves the folder as a finished run would, if the fault that stopped this one allows.
  void give_up() noexcept;

  [[nodiscard]] archive_counts counts() const { return packer_.counts(); }

 private:
  store_factory connect_;
  archive_folder& folder_;
  archive_order order_;
  archive_custody custody_;
  archive_packer packer_;
  std::int64_t last_number_;
  /// A file that is installed, and of which no row is known to have moved.
  std::string unmoved_;
};

}  // namespace bursar::books
