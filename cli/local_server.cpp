// Three locks coordinate the processes. Each user shares `users.lock`. The keeper and the server hold
// `server.lock` while they live. `start.lock` lets one user at a time arrive or leave.
#include "cli/local_server.hpp"

#include <csignal>
#include <fstream>
#include <thread>

#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <bursar/error.hpp>

#include "codec/address.hpp"

namespace bursar::cli {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr auto poll_period = 20ms;
constexpr auto start_timeout = 120s;
constexpr int server_lock_fd = 3;
constexpr int users_lock_fd = 4;

fs::path find_program(std::initializer_list<std::string_view> names,
                      const std::string& first_directory = {}) {
  const auto* path = std::getenv("PATH");
  const auto directories =
      fmt::format("{}:{}:/usr/sbin:/usr/bin", first_directory, path != nullptr ? path : "");
  for (const auto directory : absl::StrSplit(directories, ':', absl::SkipEmpty{})) {
    for (const auto name : names) {
      auto candidate = fs::path{std::string{directory}} / name;
      if (access(candidate.c_str(), X_OK) == 0) return candidate;
    }
  }
  throw settings_error{
      fmt::format("no database was given, and {} isn't installed: pass --db, or install "
                  "mariadb-server-core",
                  fmt::join(names, " or "))};
}

bool is_mariadb(const fs::path& program) {
  return fs::canonical(program).filename() == "mariadbd";
}

/// MariaDB listens before it has finished starting, and hangs for good if it is told to stop in between. So a
/// server that `is_starting` must also send its greeting.
bool takes_connections(const fs::path& socket_path, bool is_starting) {
  const descriptor probe{socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"};
  sockaddr_un address{AF_UNIX, {}};
  socket_path.string().copy(std::data(address.sun_path), sizeof address.sun_path - 1);
  if (connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return false;
  constexpr int wait_ms = 1000;
  pollfd greeting{probe.get(), POLLIN, 0};
  return !is_starting || (poll(&greeting, 1, wait_ms) == 1 && greeting.revents == POLLIN);
}

/// 0 until the server has written it.
pid_t written_pid(const fs::path& directory) {
  pid_t server = 0;
  std::ifstream{directory / "data" / "server.pid"} >> server;
  return server;
}

/// A program that is ready to run. After a fork, a threaded process mustn't allocate.
class command {
 public:
  command(std::vector<std::string> words, const fs::path& directory)
      : words_(std::move(words)), directory_(directory) {
    for (auto& word : words_) argv_.push_back(word.data());
    argv_.push_back(nullptr);
  }

  /// Moves a forked process into the directory, and away from its parent's terminal, pipes and signal mask.
  void leave_parent() const {
    setsid();
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, nullptr);
    if (chdir(directory_.c_str()) != 0) _exit(EXIT_FAILURE);
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(open("server.log", O_WRONLY | O_CREAT | O_APPEND, 0600), STDOUT_FILENO);
    dup2(STDOUT_FILENO, STDERR_FILENO);
  }

  [[noreturn]] void replace_this_process() const {
    execv(argv_.front(), argv_.data());
    _exit(EXIT_FAILURE);
  }

 private:
  std::vector<std::string> words_;
  std::string directory_;
  std::vector<char*> argv_;
};

[[noreturn]] void keep(const command& server, int running) {
  dup2(fcntl(running, F_DUPFD, users_lock_fd + 1), server_lock_fd);
  close_range(users_lock_fd, ~0U, 0);
  server.leave_parent();
  dup2(open("users.lock", O_RDONLY), users_lock_fd);
  const auto child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    close_range(users_lock_fd, ~0U, 0);
    server.replace_this_process();
  }
  while (waitpid(child, nullptr, WNOHANG) == 0) {
    if (flock(users_lock_fd, LOCK_EX | LOCK_NB) == 0) kill(child, SIGTERM);
    std::this_thread::sleep_for(2 * poll_period);
  }
  // Before users.lock, or the next user would take the server to be running.
  flock(server_lock_fd, LOCK_UN);
  _exit(EXIT_SUCCESS);
}

}  // namespace

local_server::local_server(options chosen) : options_(std::move(chosen)) {
  fs::create_directories(options_.directory);
  fs::permissions(options_.directory, fs::perms::owner_all);
  using_ = lock_file("users.lock");
  ensure_running();
}

local_server::~local_server() {
  try {
    const auto leaving = lock_file("start.lock");
    flock(leaving.get(), LOCK_EX);
    const bool last = flock(using_.get(), LOCK_EX | LOCK_NB) == 0;
    // The keeper may have got in first. Then this waits until it has stopped the server.
    if (!last) flock(using_.get(), LOCK_SH);
    flock(using_.get(), LOCK_UN);
    if (last) flock(lock_file("server.lock").get(), LOCK_EX);
    if (keeper_ != 0) waitpid(keeper_, nullptr, last ? 0 : WNOHANG);
  } catch (const error&) {
    // The directory has been removed. The keeper stops the server even so.
  }
}

fs::path local_server::socket() const {
  return options_.directory / "data" / "server.sock";
}

std::string local_server::url(std::string_view database) const {
  return fmt::format("mysql://root@localhost/{}?socket={}", codec::percent_encode(database),
                     codec::percent_encode(socket().string()));
}

pid_t local_server::pid() const {
  const auto server = written_pid(options_.directory);
  if (server == 0) fail("isn't running");
  return server;
}

void local_server::ensure_running() {
  const auto arriving = lock_file("start.lock");
  flock(arriving.get(), LOCK_EX);
  flock(using_.get(), LOCK_SH);
  bool started = false;
  for (const auto limit = std::chrono::steady_clock::now() + start_timeout;;
       std::this_thread::sleep_for(poll_period)) {
    if (const auto running = lock_file("server.lock"); flock(running.get(), LOCK_EX | LOCK_NB) == 0) {
      if (std::exchange(started, true)) fail("ended as it started");
      if (!fs::exists(options_.directory / "data")) initialize();
      start_keeper(running);
    }
    if (takes_connections(socket(), started) && written_pid(options_.directory) != 0) return;
    if (std::chrono::steady_clock::now() > limit) fail("didn't start within 120 s");
  }
}

descriptor local_server::lock_file(std::string_view name) const {
  const auto path = options_.directory / name;
  return {open(path.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0600), "can't open " + path.string()};
}

std::vector<std::string> local_server::server_command(const std::string& data) const {
  // Data of one server is no use to the other, so the directory remembers which made it.
  const auto program = fs::read_symlink(options_.directory / "program");
  if (!fs::exists(program)) fail(fmt::format("needs {}, which is gone", program.string()));
  std::vector<std::string> words{program, "--no-defaults",
                                 "--datadir=" + fs::absolute(options_.directory / data).string()};
  // As it starts, a server deletes what look like its temporary files, also those of other servers in /tmp.
  words.emplace_back("--tmpdir=.");
  if (geteuid() == 0) words.emplace_back("--user=root");
  if (!is_mariadb(program)) words.emplace_back("--mysqlx=OFF");
  return words;
}

void local_server::fail(std::string_view what) const {
  throw error{fmt::format("the local database server {}; see {}", what,
                          (options_.directory / "server.log").string())};
}

void local_server::initialize() {
  const auto program =
      fs::absolute(options_.program.empty() ? find_program({"mysqld", "mariadbd"}) : options_.program);
  fs::remove(options_.directory / "program");
  fs::create_symlink(program, options_.directory / "program");
  // Under another name until it is whole, so that an interrupted run leaves nothing that looks like data.
  fs::remove_all(options_.directory / "unfinished");
  auto words = server_command("unfinished");
  if (is_mariadb(program)) {
    words.at(0) = find_program({"mariadb-install-db"}, program.parent_path());
    words.at(2) = "--datadir=./unfinished";
    words.insert(words.end(), {"--auth-root-authentication-method=normal", "--skip-test-db"});
  } else {
    words.emplace_back("--initialize-insecure");
  }
  const command installer{std::move(words), options_.directory};
  const auto child = fork();
  if (child == 0) {
    installer.leave_parent();
    installer.replace_this_process();
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child || status != 0) fail("couldn't be set up");
  fs::rename(options_.directory / "unfinished", options_.directory / "data");
}

void local_server::start_keeper(const descriptor& running) {
  auto words = server_command("data");
  // The server resolves these in its data directory, so a long path to it does no harm.
  words.insert(words.end(), {"--socket=server.sock", "--pid-file=server.pid"});
  words.insert(words.end(), options_.arguments.begin(), options_.arguments.end());
  const command server{std::move(words), options_.directory};
  if (keeper_ != 0) waitpid(keeper_, nullptr, 0);
  fs::remove(options_.directory / "data" / "server.pid");
  keeper_ = fork();
  if (keeper_ == 0) keep(server, running.get());
  if (keeper_ < 0) fail("couldn't be started");
}

}  // namespace bursar::cli
