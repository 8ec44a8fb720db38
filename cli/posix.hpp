#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace bursar::cli {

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

/// Throws `settings_error`.
descriptor open_input(const std::string& path);

/// Throws `settings_error` if it can't be opened, and `error` if it is longer than `max_bytes`.
std::string read_file(const std::string& path, std::size_t max_bytes);

/// Makes a file that only this user can read, and syncs it. Throws `error`.
void write_durably(const std::string& path, std::string_view text);

/// Says whether to go on waiting for a reader that has taken nothing for so long.
using patience = std::function<bool(std::chrono::milliseconds stalled_for)>;

/// Writes all of it to standard output, unbuffered. Throws `error`, also once `keeps_waiting` says no.
void print(std::string_view text, const patience& keeps_waiting = {});

/// Raises the soft limit on open files to the hard one, and returns it.
std::size_t allow_all_descriptors();

/// Turns SIGINT and SIGTERM into something to wait for. A second one ends the process at once. Make it before
/// any thread starts.
class stop_signals {
 public:
  stop_signals();

  /// Whether one has come, after waiting up to `timeout` for it.
  [[nodiscard]] bool wait(std::chrono::milliseconds timeout) const;

  /// For `print`: once a signal has come, a reader may pause for 2 s.
  [[nodiscard]] bool keeps_waiting(std::chrono::milliseconds stalled_for) const;

  /// Waits until `input` can be read. False if a signal came first.
  [[nodiscard]] bool wait_for_input(int input) const;

 private:
  descriptor signals_;
};

}  // namespace bursar::cli
