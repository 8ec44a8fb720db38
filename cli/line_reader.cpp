#include "cli/line_reader.hpp"

#include <algorithm>
#include <system_error>

#include <sys/stat.h>
#include <unistd.h>

#include <bursar/error.hpp>

#include "codec/json.hpp"

namespace bursar::cli {

line_reader::line_reader(int input, std::size_t max_bytes, const stop_signals& stop)
    : input_(input), max_bytes_(max_bytes), stop_(stop) {
  struct stat about {};
  if (fstat(input, &about) == 0 && S_ISREG(about.st_mode))
    file_bytes_ = static_cast<std::size_t>(about.st_size);
}

std::optional<std::string_view> line_reader::next() {
  while (true) {
    const auto rest = std::string_view{buffer_}.substr(line_start_);
    const auto* end = std::ranges::find_if(rest, [](char byte) { return byte == '\n' || byte == '\r'; });
    if (end == rest.end()) {
      if (!fill()) return std::nullopt;
      continue;
    }
    const std::string_view whole{rest.begin(), end};
    line_start_ += whole.size() + 1;
    const auto line = codec::without_bom(whole);
    if (line.size() > max_bytes_ || line.find_first_not_of(" \t") != std::string_view::npos) return line;
  }
}

bool line_reader::fill() {
  constexpr std::size_t chunk_bytes = std::size_t{16} * 1024;
  constexpr std::size_t margin_for_bom = 8;
  if (ended_) return false;
  interrupted_ = !stop_.wait_for_input(input_);
  if (interrupted_) return false;
  buffer_.erase(0, std::exchange(line_start_, 0));
  const auto kept = std::min(buffer_.size(), max_bytes_ + margin_for_bom);
  buffer_.resize(kept + chunk_bytes);
  const auto count = read(input_, &buffer_[kept], chunk_bytes);
  if (count < 0) throw error{"can't read the requests: " + std::generic_category().message(errno)};
  buffer_.resize(kept + static_cast<std::size_t>(count));
  bytes_read_ += static_cast<std::size_t>(count);
  ended_ = count == 0;
  if (ended_) buffer_ += '\n';
  return true;
}

std::optional<double> line_reader::fraction() const {
  if (file_bytes_ == 0) return std::nullopt;
  return static_cast<double>(bytes_read_) / static_cast<double>(file_bytes_);
}

}  // namespace bursar::cli
