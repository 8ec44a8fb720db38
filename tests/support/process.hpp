// Other programs, for the tests and the benchmark. Each dies with the process that started it.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include <sys/types.h>

#include "cli/posix.hpp"

namespace bursar::test {

class temporary_directory {
 public:
  temporary_directory();
  temporary_directory(const temporary_directory&) = delete;
  temporary_directory& operator=(const temporary_directory&) = delete;
  ~temporary_directory();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Returns the file's path.
  std::string write(const std::string& name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

std::string contents_of(const std::filesystem::path&);

/// Polls until `holds`. False after `limit`.
[[nodiscard]] bool eventually(const std::function<bool()>& holds,
                              std::chrono::seconds limit = std::chrono::seconds{30});

/// A port on loopback that was free a moment ago, below those that the kernel hands out.
std::uint16_t free_port();

/// Connects to loopback. Throws `error`.
cli::descriptor connect_to(std::uint16_t port);
[[nodiscard]] bool is_listening(std::uint16_t port);

struct finished {
  /// The exit status, or minus the signal.
  int status = 0;
  std::string output;
  std::string errors;
};

struct launch {
  std::map<std::string, std::string> environment{};
  /// Empty means a new one.
  std::filesystem::path directory{};
};

/// A running program with pipes to its standard input and output. It is killed if it is still there at the
/// end.
class process {
 public:
  explicit process(std::vector<std::string> words, const launch& = {});
  process(const process&) = delete;
  process& operator=(const process&) = delete;
  ~process();

  /// False if the program has gone.
  bool write(std::string_view text);
  void close_input() { input_ = {}; }

  /// Empty at the end of the output.
  std::optional<std::string> read_line();

  /// What it has written to standard error so far.
  [[nodiscard]] std::string errors() const;

  [[nodiscard]] pid_t id() const { return pid_; }
  void signal(int number) const;

  /// Closes its input, reads the rest of its output, and waits for its end.
  finished wait();

 private:
  bool read_more();

  temporary_directory scratch_;
  pid_t pid_ = 0;
  cli::descriptor input_;
  cli::descriptor output_;
  std::string unread_;
  std::size_t line_start_ = 0;
};

finished run(std::vector<std::string> words, std::string_view input = {}, const launch& = {});

/// On loopback. It keeps its data across a restart.
class redis_server {
 public:
  redis_server() { start(); }
  void start();
  void stop();
  [[nodiscard]] std::uint16_t port() const { return port_; }

 private:
  temporary_directory data_;
  std::uint16_t port_ = free_port();
  std::optional<process> process_;
};

}  // namespace bursar::test
