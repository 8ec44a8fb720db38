// A file of lines in one zstd frame, written and read as a stream.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace bursar::codec {

/// Each call throws `error`.
class zstd_line_writer {
 public:
  /// Only the user and the group may read the file.
  explicit zstd_line_writer(const std::filesystem::path&);
  zstd_line_writer(const zstd_line_writer&) = delete;
  zstd_line_writer& operator=(const zstd_line_writer&) = delete;
  ~zstd_line_writer();

  void add(std::string_view line);

  /// Makes the file durable, and reads it back from the disk. Returns its SHA-256, in hex.
  std::string finish();

 private:
  struct state;
  std::unique_ptr<state> state_;
};

/// Calls `visit` with each line, until it returns false. Returns the file's SHA-256 in hex, if it read all.
/// Throws `decode_error` if the file is damaged or cut short, and `error` if it can't be read.
std::string read_zstd_lines(const std::filesystem::path&, const std::function<bool(std::string_view)>& visit);

}  // namespace bursar::codec
