#pragma once

#include <optional>
#include <string>

#include "cli/posix.hpp"

namespace bursar::cli {

/// Reads lines in bounded memory, and stops at a signal, which a stream can't.
class line_reader {
 public:
  /// Of a line past `max_bytes` it gives only the start, which is still past `max_bytes`.
  line_reader(int input, std::size_t max_bytes, const stop_signals&);

  /// The next line that isn't blank, without BOM or line end. It lasts until the next call. Throws `error`.
  std::optional<std::string_view> next();

  [[nodiscard]] bool was_interrupted() const { return interrupted_; }

  [[nodiscard]] bool reads_a_file() const { return file_bytes_ != 0; }

  /// How much of the input has been read, if it is a file.
  [[nodiscard]] std::optional<double> fraction() const;

 private:
  bool fill();

  int input_;
  std::size_t max_bytes_;
  const stop_signals& stop_;
  std::size_t file_bytes_ = 0;
  std::size_t bytes_read_ = 0;
  std::string buffer_;
  std::size_t line_start_ = 0;
  bool ended_ = false;
  bool interrupted_ = false;
};

}  // namespace bursar::cli
