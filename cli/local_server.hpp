#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <sys/types.h>

#include "cli/posix.hpp"

namespace bursar::cli {

/// A private MySQL or MariaDB server, which only this user can reach. Any number of processes may use one
/// directory at once. A small keeper process stops the server when the last of them has gone, however it
/// went.
class local_server {
 public:
  struct options {
    /// The socket's path starts with this, and must stay under 108 bytes.
    std::filesystem::path directory;
    /// For a new directory. Empty means the `mysqld` or `mariadbd` on the path.
    std::filesystem::path program{};
    std::vector<std::string> arguments{"--skip-networking"};
  };

  /// Returns once the server takes connections. Throws `error`.
  explicit local_server(options);
  local_server(const local_server&) = delete;
  local_server& operator=(const local_server&) = delete;
  ~local_server();

  [[nodiscard]] std::string url(std::string_view database) const;
  [[nodiscard]] std::filesystem::path socket() const;
  [[nodiscard]] pid_t pid() const;

  /// Starts the server again if it has died.
  void ensure_running();

 private:
  [[nodiscard]] descriptor lock_file(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> server_command(const std::string& data) const;
  [[noreturn]] void fail(std::string_view what) const;
  void initialize();
  void start_keeper(const descriptor& running);

  options options_;
  descriptor using_;
  pid_t keeper_ = 0;
};

}  // namespace bursar::cli
