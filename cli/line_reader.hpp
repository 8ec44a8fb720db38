#pragma once

#include <algorithm>
#include <optional>

#include <sys/stat.h>
#include <unistd.h>

#include <bursar/error.hpp>

#include "cli/posix.hpp"
#include "codec/json.hpp"

namespace bursar::cli {

/// Reads lines in bounded memory, and stops at a signal, which a stream can't.
class line_reader {
 public:
  /// Of a line past `max_bytes` it gives only the start, which is still past `max_bytes`.
  line_reader(int input, std::size_t max_bytes, const stop_signals& stop)
      : input_(input), max_bytes_(max_bytes), stop_(stop) {
    struct stat about {};
    if (fstat(input, &about) == 0 && S_ISREG(about.st_mode))
      file_bytes_ = static_cast<std::size_t>(about.st_size);
  }

  /// The next line that isn't blank, without BOM or line end. It lasts until the next call. Throws `error`.
  std::optional<std::string_view> next() {
    while (true) {
      const auto rest = std::string_view{buffer_}.substr(line_start_);
      const auto* end = std::find_if(rest.begin() + std::exchange(searched_, 0), rest.end(),
                                     [](char byte) { return byte == '\n' || byte == '\r'; });
      if (end == rest.end()) {
        if (!fill()) return std::nullopt;
        continue;
      }
      const bool ends_a_crlf = std::exchange(was_cr_, *end == '\r') && end == rest.begin() && *end == '\n';
      number_ += ends_a_crlf ? 0 : 1;
      const std::string_view whole{rest.begin(), end};
      line_start_ += whole.size() + 1;
      const auto line = codec::without_bom(whole);
      if (line.size() > max_bytes_ || line.find_first_not_of(" \t") != std::string_view::npos) return line;
    }
  }

  /// The same, but a long line takes the buffer with it, so that no copy stays here.
  std::optional<std::string> take_next() {
    constexpr std::size_t long_line = std::size_t{1} << 20U;
    const auto line = next();
    if (!line || line->size() < long_line) return std::optional<std::string>{line};
    const auto start = static_cast<std::size_t>(line->data() - buffer_.data());
    auto taken = std::exchange(buffer_, buffer_.substr(std::exchange(line_start_, 0)));
    taken.erase(start + line->size()).erase(0, start);
    return taken;
  }

  /// Of the last line, from 1.
  [[nodiscard]] std::size_t number() const { return number_; }

  [[nodiscard]] bool was_interrupted() const { return interrupted_; }

  [[nodiscard]] bool reads_a_file() const { return file_bytes_ != 0; }

  /// How much of the input has been read, if it is a file.
  [[nodiscard]] std::optional<double> fraction() const {
    if (file_bytes_ == 0) return std::nullopt;
    return static_cast<double>(bytes_read_) / static_cast<double>(file_bytes_);
  }

 private:
  bool fill() {
    constexpr std::size_t chunk_bytes = std::size_t{16} * 1024;
    constexpr std::size_t margin_for_bom = 8;
    if (ended_) return false;
    interrupted_ = !stop_.wait_for_input(input_);
    if (interrupted_) return false;
    buffer_.erase(0, std::exchange(line_start_, 0));
    const auto kept = std::min(buffer_.size(), max_bytes_ + margin_for_bom);
    searched_ = kept;
    buffer_.resize(kept + chunk_bytes);
    const auto count = read(input_, &buffer_[kept], chunk_bytes);
    if (count < 0) throw error{codec::with_errno("can't read the input")};
    buffer_.resize(kept + static_cast<std::size_t>(count));
    bytes_read_ += static_cast<std::size_t>(count);
    ended_ = count == 0;
    if (ended_) buffer_ += '\n';
    return true;
  }

  int input_;
  std::size_t max_bytes_;
  const stop_signals& stop_;
  std::size_t file_bytes_ = 0;
  std::size_t bytes_read_ = 0;
  std::string buffer_;
  std::size_t line_start_ = 0;
  /// So much of that line has no end.
  std::size_t searched_ = 0;
  std::size_t number_ = 0;
  bool was_cr_ = false;
  bool ended_ = false;
  bool interrupted_ = false;
};

}  // namespace bursar::cli
