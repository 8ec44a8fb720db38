#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace bursar::codec {

/// `what`, and the cause that `errno` gives.
std::string with_errno(std::string_view what);

/// Owns a file descriptor.
class descriptor {
 public:
  descriptor() = default;
  /// Throws `error`, starting with `what`, if the call that gave `fd` failed.
  descriptor(int fd, std::string_view what);
  descriptor(descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  descriptor& operator=(descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~descriptor();

  [[nodiscard]] int get() const { return fd_; }

 private:
  int fd_ = -1;
};

// Each of these three throws `error`.

/// An empty one, which only its owner and group may read. They are its folder's, where that is allowed.
descriptor make_file(const std::string& path);
void write_whole(const descriptor&, std::string_view bytes, std::string_view path);
/// Of a file's bytes, or a folder's names.
void make_durable(const descriptor&, const std::string& path);

/// Throws `settings_error`.
descriptor open_input(const std::string& path);

/// Throws `settings_error` if it can't be opened, and `error` if it is longer than `max_bytes`.
std::string read_file(const std::string& path, std::size_t max_bytes);

}  // namespace bursar::codec
