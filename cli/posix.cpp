#include "cli/posix.hpp"

#include <array>
#include <climits>
#include <csignal>
#include <filesystem>
#include <thread>

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include <bursar/error.hpp>

namespace bursar::cli {

namespace {

void write_synced(const std::string& path, std::string_view text, int mode) {
  const descriptor file{open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_SYNC | mode, 0600),
                        "can't make " + path};
  codec::write_whole(file, text, path);
}

}  // namespace

void write_durably(const std::string& path, std::string_view text) {
  write_synced(path, text, O_TRUNC);
}

void append_durably(const std::string& path, std::string_view text) {
  write_synced(path, text, O_APPEND);
  make_name_durable(path);
}

void make_name_durable(const std::string& path) {
  const auto folder = std::filesystem::absolute(path).parent_path().string();
  codec::make_durable({open(folder.c_str(), O_RDONLY | O_CLOEXEC), "can't open " + folder}, folder);
}

descriptor open_for_rereading(const std::string& path) {
  auto input =
      path == "-" ? descriptor{dup(STDIN_FILENO), "can't read the standard input"} : open_input(path);
  if (lseek(input.get(), 0, SEEK_CUR) == 0) return input;
  const auto folder = std::filesystem::temp_directory_path().string();
  descriptor copy{open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600),
                  "can't make a file in " + folder};
  std::array<char, 65'536> bytes{};
  while (const auto count = read(input.get(), bytes.data(), bytes.size())) {
    if (count < 0) throw error{codec::with_errno("can't read " + path)};
    codec::write_whole(copy, {bytes.data(), static_cast<std::size_t>(count)}, folder);
  }
  return copy;
}

void print(std::string_view text, const patience& keeps_waiting) {
  constexpr std::chrono::milliseconds wait{100};
  for (std::chrono::milliseconds stalled_for{}; !text.empty();) {
    pollfd output{STDOUT_FILENO, POLLOUT, 0};
    if (poll(&output, 1, static_cast<int>(wait.count())) <= 0) {
      stalled_for += wait;
      if (keeps_waiting && !keeps_waiting(stalled_for))
        throw error{"stopped while nothing read standard output"};
      continue;
    }
    stalled_for = {};
    // A pipe with any room takes this much without blocking. Whole lines leave none torn if it goes no
    // further.
    auto part = text.substr(0, PIPE_BUF);
    if (const auto end = part.rfind('\n'); end != std::string_view::npos) part = part.substr(0, end + 1);
    const auto count = write(STDOUT_FILENO, part.data(), part.size());
    if (count < 0 && errno != EAGAIN && errno != EINTR)
      throw error{codec::with_errno("can't write to standard output")};
    if (count > 0) text.remove_prefix(static_cast<std::size_t>(count));
  }
}

std::size_t allow_all_descriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
}

stop_signals::stop_signals() {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGINT);
  sigaddset(&set, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  signals_ = {eventfd(0, EFD_CLOEXEC), "eventfd"};
  std::thread{[set, raised = descriptor{fcntl(signals_.get(), F_DUPFD_CLOEXEC, 0), "dup"}] {
    int number = 0;
    sigwait(&set, &number);
    eventfd_write(raised.get(), 1);
    // A supervisor may signal both the process and its group, and that is still the first.
    std::this_thread::sleep_for(std::chrono::seconds{1});
    for (const timespec no_wait{}; sigtimedwait(&set, nullptr, &no_wait) > 0;) {
    }
    sigwait(&set, &number);
    _exit(EXIT_FAILURE);
  }}.detach();
}

bool stop_signals::wait(std::chrono::milliseconds timeout) const {
  pollfd watched{signals_.get(), POLLIN, 0};
  return poll(&watched, 1, static_cast<int>(timeout.count())) > 0;
}

void stop_signals::throw_if_raised() const {
  if (wait({})) throw error{"stopped by a signal: run the same command again"};
}

bool stop_signals::keeps_waiting(std::chrono::milliseconds stalled_for) const {
  return stalled_for < std::chrono::seconds{2} || !wait({});
}

bool stop_signals::wait_for_input(int input) const {
  std::array watched{pollfd{signals_.get(), POLLIN, 0}, pollfd{input, POLLIN, 0}};
  while (poll(watched.data(), watched.size(), -1) < 0 && errno == EINTR) {
  }
  return watched[0].revents == 0;
}

}  // namespace bursar::cli
