#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>

#include "codec/files.hpp"

namespace bursar::cli {

using codec::descriptor;
using codec::open_input;
using codec::read_file;

/// Makes a file that only this user can read, and syncs it. Throws `error`.
void write_durably(const std::string& path, std::string_view text);

/// The same, but it adds to a file that is there.
void append_durably(const std::string& path, std::string_view text);

/// Syncs the folder that has the file. Throws `error`.
void make_name_durable(const std::string& path);

/// A file that can be read from its start again: a copy, for a pipe or for `-`, the standard input. Throws
/// `settings_error` if it can't be opened, and `error`.
descriptor open_for_rereading(const std::string& path);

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

  /// For a command that can be run again. Throws `error` if one has come.
  void throw_if_raised() const;

  /// For `print`: once a signal has come, a reader may pause for 2 s.
  [[nodiscard]] bool keeps_waiting(std::chrono::milliseconds stalled_for) const;

  /// Waits until `input` can be read. False if a signal came first.
  [[nodiscard]] bool wait_for_input(int input) const;

 private:
  descriptor signals_;
};

}  // namespace bursar::cli
