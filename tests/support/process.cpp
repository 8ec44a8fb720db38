#include "tests/support/process.hpp"

#include <array>
#include <csignal>
#include <fstream>
#include <random>
#include <sstream>
#include <thread>

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <bursar/error.hpp>

namespace bursar::test {
namespace {

namespace fs = std::filesystem;

/// Its reading end and its writing end.
std::pair<cli::descriptor, cli::descriptor> make_pipe() {
  std::array ends{-1, -1};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw error{"no pipe"};
  return {cli::descriptor{ends[0], "pipe"}, cli::descriptor{ends[1], "pipe"}};
}

sockaddr_in loopback(std::uint16_t port) {
  return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
}

}  // namespace

temporary_directory::temporary_directory() {
  auto name = (fs::temp_directory_path() / "bursar-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) throw error{"can't make " + name};
  path_ = name;
}

temporary_directory::~temporary_directory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string temporary_directory::write(const std::string& name, std::string_view content) const {
  std::ofstream{path_ / name} << content;
  return path_ / name;
}

std::string contents_of(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream{file}.rdbuf();
  return text.str();
}

bool eventually(const std::function<bool()>& holds, std::chrono::seconds limit) {
  for (const auto end = std::chrono::steady_clock::now() + limit; !holds();) {
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  }
  return true;
}

std::uint16_t free_port() {
  std::random_device random;
  while (true) {
    const auto port = static_cast<std::uint16_t>(12'000 + random() % 20'000);
    const auto address = loopback(port);
    const cli::descriptor trial{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"};
    if (bind(trial.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) return port;
  }
}

cli::descriptor connect_to(std::uint16_t port) {
  cli::descriptor link{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"};
  const auto address = loopback(port);
  if (connect(link.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw error{"nothing listens on port " + std::to_string(port)};
  }
  return link;
}

bool is_listening(std::uint16_t port) {
  try {
    connect_to(port);
    return true;
  } catch (const error&) {
    return false;
  }
}

process::process(std::vector<std::string> words, const launch& how) {
  std::signal(SIGPIPE, SIG_IGN);
  // The developer's own database must stay out of it.
  std::vector<std::string> all{"env",
                               "-u",
                               "BURSAR_DB",
                               "-u",
                               "BURSAR_HTTP_TOKEN",
                               "-u",
                               "BURSAR_DRAW_KEY",
                               "-C",
                               how.directory.empty() ? scratch_.path() : how.directory};
  for (const auto& [name, value] : how.environment) all.emplace_back(name).append("=").append(value);
  all.insert(all.end(), std::make_move_iterator(words.begin()), std::make_move_iterator(words.end()));
  std::vector<char*> argv;
  argv.reserve(all.size() + 1);
  for (auto& word : all) argv.push_back(word.data());
  argv.push_back(nullptr);

  auto [child_input, input] = make_pipe();
  auto [output, child_output] = make_pipe();
  const cli::descriptor log{open((scratch_.path() / "errors").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600),
                            "log"};
  pid_ = fork();
  if (pid_ < 0) throw error{"can't fork"};
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(child_input.get(), STDIN_FILENO);
    dup2(child_output.get(), STDOUT_FILENO);
    dup2(log.get(), STDERR_FILENO);
    close_range(STDERR_FILENO + 1, ~0U, 0);
    execv("/usr/bin/env", argv.data());
    _exit(EXIT_FAILURE);
  }
  input_ = std::move(input);
  output_ = std::move(output);
}

process::~process() {
  signal(SIGKILL);
  if (pid_ != 0) waitpid(pid_, nullptr, 0);
}

bool process::write(std::string_view text) {
  return ::write(input_.get(), text.data(), text.size()) == std::ssize(text);
}

bool process::read_more() {
  std::array<char, 16384> chunk{};
  const auto count = read(output_.get(), chunk.data(), chunk.size());
  unread_.erase(0, std::exchange(line_start_, 0));
  if (count > 0) unread_.append(chunk.data(), static_cast<std::size_t>(count));
  return count > 0;
}

std::optional<std::string> process::read_line() {
  do {
    if (const auto end = unread_.find('\n', line_start_); end != std::string::npos) {
      const auto start = std::exchange(line_start_, end + 1);
      return unread_.substr(start, end - start);
    }
  } while (read_more());
  return std::nullopt;
}

std::string process::errors() const {
  return contents_of(scratch_.path() / "errors");
}

void process::signal(int number) const {
  if (pid_ != 0) kill(pid_, number);
}

finished process::wait() {
  close_input();
  while (read_more()) {
  }
  int status = 0;
  waitpid(std::exchange(pid_, 0), &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), std::exchange(unread_, {}), errors()};
}

finished run(std::vector<std::string> words, std::string_view input, const launch& how) {
  // From a file, since a full pipe each way would block both sides.
  const temporary_directory scratch;
  words.insert(words.begin(), {"sh", "-c", R"(exec "$@" < "$0")", scratch.write("input", input)});
  return process{std::move(words), how}.wait();
}

void redis_server::start() {
  process_.emplace(std::vector<std::string>{"redis-server", "--bind", "127.0.0.1", "--port",
                                            std::to_string(port_), "--dir", data_.path(), "--save", "3600 1",
                                            "--logfile", "log"});
  if (!eventually([&] { return is_listening(port_); }))
    throw error{"redis-server didn't start: " + process_->errors()};
}

void redis_server::stop() {
  process_.value().signal(SIGTERM);
  process_->wait();
}

}  // namespace bursar::test
