#include "bench/delay_proxy.hpp"

#include <array>
#include <deque>

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <bursar/error.hpp>

namespace bursar::bench {
namespace {

/// `attach` is `bind` or `connect`.
cli::descriptor socket_at(const std::filesystem::path& path, int (*attach)(int, const sockaddr*, socklen_t)) {
  cli::descriptor made{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "can't make a socket"};
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  path.string().copy(address.sun_path, sizeof address.sun_path - 1);
  if (attach(made.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    throw error{"can't use the socket " + path.string()};
  return made;
}

struct delayed_bytes {
  clock::time_point due;
  int to = -1;
  std::string bytes;
};

/// Until either side closes.
void pass_on(const cli::descriptor& client, const cli::descriptor& server, std::chrono::microseconds delay) {
  // The default would add 50 us to each wait.
  prctl(PR_SET_TIMERSLACK, 1);
  std::array<pollfd, 2> sides{{{client.get(), POLLIN, 0}, {server.get(), POLLIN, 0}}};
  std::deque<delayed_bytes> on_the_way;
  std::vector<char> buffer(std::size_t{256} * 1024);
  while (true) {
    for (; !on_the_way.empty() && on_the_way.front().due <= clock::now(); on_the_way.pop_front()) {
      const auto& [due, to, bytes] = on_the_way.front();
      if (send(to, bytes.data(), bytes.size(), MSG_NOSIGNAL) != std::ssize(bytes)) return;
    }
    const auto left = on_the_way.empty() ? clock::duration{} : on_the_way.front().due - clock::now();
    const timespec wait{0, std::max<long>(std::chrono::nanoseconds{left}.count(), 0)};
    ppoll(sides.data(), sides.size(), on_the_way.empty() ? nullptr : &wait, nullptr);
    for (std::size_t from = 0; from < sides.size(); ++from) {
      if (sides.at(from).revents == 0) continue;
      const auto count = read(sides.at(from).fd, buffer.data(), buffer.size());
      if (count <= 0) return;
      on_the_way.push_back(
          {clock::now() + delay, sides.at(1 - from).fd, {buffer.data(), static_cast<std::size_t>(count)}});
    }
  }
}

}  // namespace

delay_proxy::delay_proxy(std::filesystem::path target, std::chrono::microseconds round_trip)
    : listener_(socket_at(socket(), bind)) {
  listen(listener_.get(), SOMAXCONN);
  acceptor_ = std::jthread{[this, target = std::move(target), round_trip] {
    for (int client = 0; (client = accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)) >= 0;)
      links_.emplace_back(pass_on, cli::descriptor{client, ""}, socket_at(target, connect), round_trip / 2);
  }};
}

delay_proxy::~delay_proxy() {
  shutdown(listener_.get(), SHUT_RDWR);
}

}  // namespace bursar::bench
