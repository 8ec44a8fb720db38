#include "bench/command_runs.hpp"

#include <csignal>
#include <deque>
#include <fstream>
#include <future>

#include <fmt/format.h>
#include <unistd.h>

#include <bursar/error.hpp>

#include "tests/support/process.hpp"

namespace bursar::bench {
namespace {

void expect_ok(test::process& apply, std::size_t count, const line_observer& observe = {}) {
  for (; count != 0; --count) {
    const auto line = apply.read_line().value_or("");
    if (!line.starts_with(R"({"status":"ok")")) {
      // Or a writer would wait for ever for a command whose output nobody reads.
      apply.signal(SIGKILL);
      throw error{"apply failed: " + line + apply.errors()};
    }
    if (observe) observe(line);
  }
}

std::size_t lines_in(const std::string& text) {
  return static_cast<std::size_t>(std::ranges::count(text, '\n'));
}

/// Returns how many lines it has had answered.
std::size_t feed(test::process& apply, const std::function<std::string()>& next_line, seconds duration) {
  constexpr std::size_t chunk_lines = 128;
  constexpr std::size_t window = 1024;
  const stopwatch watch;
  std::size_t sent = 0;
  for (; sent < window || watch.elapsed() < duration; sent += chunk_lines) {
    // Reading as it writes keeps both pipes from filling.
    auto answers = std::async(std::launch::async, [&] { expect_ok(apply, sent < window ? 0 : chunk_lines); });
    std::string lines;
    for (std::size_t count = 0; count < chunk_lines; ++count) lines += next_line() + '\n';
    apply.write(lines);
    answers.get();
  }
  expect_ok(apply, window);
  return sent;
}

double resident_bytes(const test::process& running) {
  double total = 0;
  double resident = 0;
  std::ifstream{fmt::format("/proc/{}/statm", running.id())} >> total >> resident;
  return resident * getpagesize();
}

}  // namespace

std::string purchase_line(std::size_t account, std::string_view offer) {
  return fmt::format(R"({{"op":"purchase","account":"{}","key":"{}","offer":"{}"}})", account_name(account),
                     random_uuid(), offer) +
         '\n';
}

std::string balance_lines(std::size_t accounts) {
  std::string lines;
  for (std::size_t index = 0; index < accounts; ++index)
    lines += fmt::format(R"({{"op":"balance","account":"{}"}})", account_name(index)) + '\n';
  return lines;
}

double run_apply(const command& run, const std::string& untimed, const std::string& timed,
                 const line_observer& observe) {
  const auto count = lines_in(timed);
  const test::temporary_directory scratch;
  test::process apply{
      {run.program, "apply", "--db", run.url, scratch.write("requests.jsonl", untimed + timed)},
      {{{"BURSAR_DRAW_KEY", draw_key}}}};
  expect_ok(apply, lines_in(untimed));
  const stopwatch watch;
  expect_ok(apply, count, observe);
  const auto rate = static_cast<double>(count) / watch.elapsed().count();
  apply.wait();
  return rate;
}

std::vector<double> lone_medians_ms(std::span<const command> commands, const std::string& untimed,
                                    const std::function<std::string()>& next_line, seconds duration) {
  struct contender {
    explicit contender(const command& run) : apply{{run.program, "apply", "--db", run.url}} {}
    test::process apply;
    std::vector<seconds> latencies;
  };
  std::deque<contender> running{commands.begin(), commands.end()};
  for (auto& each : running) {
    const auto writer = std::async(std::launch::async, [&] { each.apply.write(untimed); });
    expect_ok(each.apply, lines_in(untimed));
  }
  const stopwatch watch;
  while (watch.elapsed() < duration) {
    for (auto& [apply, latencies] : running) {
      const auto line = next_line();
      const auto started = clock::now();
      apply.write(line);
      expect_ok(apply, 1);
      latencies.emplace_back(clock::now() - started);
    }
  }
  std::vector<double> medians;
  medians.reserve(running.size());
  for (const auto& each : running) medians.push_back(watch.stop(each.latencies).median_ms);
  return medians;
}

double run_applies(const std::string& url, std::size_t processes,
                   const std::function<std::string()>& next_line, seconds duration) {
  std::deque<test::process> running;
  while (running.size() < processes) {
    auto& apply = running.emplace_back(std::vector<std::string>{BURSAR_COMMAND, "apply", "--db", url});
    apply.write(purchase_line(0));
    expect_ok(apply, 1);
  }
  const stopwatch watch;
  std::vector<std::future<std::size_t>> feeders;
  feeders.reserve(processes);
  for (auto& apply : running)
    feeders.push_back(std::async(std::launch::async, feed, std::ref(apply), next_line, duration));
  std::size_t answered = 0;
  for (auto& each : feeders) answered += each.get();
  const auto rate = static_cast<double>(answered) / watch.elapsed().count();
  for (auto& apply : running) apply.wait();
  return rate;
}

double bytes_held_by_apply(const std::string& url, std::size_t accounts, std::size_t bound) {
  std::string lines;
  for (std::size_t index = 0; index < accounts; ++index) lines += purchase_line(index);
  const test::temporary_directory scratch;
  const auto settings = scratch.write("bursar.toml", fmt::format("max_resident_accounts = {}", bound));
  // Its input stays open, so that it is still there to be measured.
  test::process apply{{BURSAR_COMMAND, "apply", "--db", url, "--config", settings}};
  const auto writer = std::async(std::launch::async, [&] { apply.write(lines); });
  expect_ok(apply, accounts);
  writer.wait();
  const auto held = resident_bytes(apply);
  apply.wait();
  return held;
}

}  // namespace bursar::bench
