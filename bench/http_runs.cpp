#include "bench/http_runs.hpp"

#include <csignal>

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <bursar/error.hpp>

#include "tests/support/process.hpp"

namespace bursar::bench {
namespace {

constexpr std::size_t connections = 64;

/// One thread for all connections, so that the callers take little of the machine.
class callers {
 public:
  explicit callers(std::uint16_t port) {
    while (links_.size() < connections)
      watched_.push_back({links_.emplace_back(test::connect_to(port)).get(), POLLIN, 0});
  }

  /// Until `next_call` gives nothing. Returns how many were answered, and throws unless each was `ok`.
  std::size_t run(const std::function<std::string()>& next_call) {
    std::size_t sent = 0;
    const auto send_next = [&](int link) {
      const auto call = next_call();
      if (call.empty()) return;
      if (send(link, call.data(), call.size(), MSG_NOSIGNAL) != std::ssize(call))
        throw error{"serve has gone"};
      ++sent;
    };
    for (const auto& link : watched_) send_next(link.fd);
    for (std::size_t answered = 0; answered < sent;) {
      poll(watched_.data(), watched_.size(), -1);
      for (const auto& link : watched_) {
        if (link.revents == 0) continue;
        read_reply(link.fd);
        ++answered;
        send_next(link.fd);
      }
    }
    return sent;
  }

 private:
  static void read_reply(int link) {
    std::string reply;
    for (std::array<char, 4096> buffer{}; !reply.ends_with("}\n");) {
      const auto count = read(link, buffer.data(), buffer.size());
      if (count <= 0) throw error{"serve has gone"};
      reply.append(buffer.data(), static_cast<std::size_t>(count));
    }
    if (!reply.starts_with("HTTP/1.1 200")) throw error{"a call wasn't ok: " + reply};
  }

  std::vector<cli::descriptor> links_;
  std::vector<pollfd> watched_;
};

}  // namespace

double run_http(const command& run, const testbed& place, const std::function<std::string()>& next_offer) {
  const test::temporary_directory scratch;
  const auto token = random_uuid();
  const auto port = test::free_port();
  test::process serve{{run.program, "serve", "--db", run.url, "--http", fmt::format("127.0.0.1:{}", port),
                       "--config", scratch.write("bursar.toml", "audit_interval_seconds = 0")},
                      {.environment = {{"BURSAR_HTTP_TOKEN", token}}}};
  if (!test::eventually([&] { return test::is_listening(port); }))
    throw error{"serve failed: " + serve.errors()};
  const auto start_of = [&](std::string_view method, std::size_t account, std::string_view op) {
    return fmt::format("{} /v1/accounts/{}/{} HTTP/1.1\r\nHost: bursar\r\nAuthorization: Bearer {}\r\n",
                       method, account_name(account), op, token);
  };
  callers all{port};
  std::size_t loaded = 0;
  all.run([&] { return loaded < place.accounts ? start_of("GET", loaded++, "balance") + "\r\n" : ""; });
  const stopwatch watch;
  const auto answered = all.run([&] {
    if (watch.elapsed() >= place.duration) return std::string{};
    const auto body = fmt::format(R"({{"offer":"{}"}})", next_offer());
    return start_of("POST", random_below(place.accounts), "purchase") +
           fmt::format("Idempotency-Key: {}\r\nContent-Length: {}\r\n\r\n{}", random_uuid(), body.size(),
                       body);
  });
  const auto rate = static_cast<double>(answered) / watch.elapsed().count();
  serve.signal(SIGTERM);
  serve.wait();
  return rate;
}

}  // namespace bursar::bench
