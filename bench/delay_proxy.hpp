#pragma once

#include <filesystem>
#include <list>
#include <thread>

#include "bench/measure.hpp"
#include "tests/support/process.hpp"

namespace bursar::bench {

/// A Unix socket that leads to another, with a round trip that takes longer and no limit on bandwidth. Its
/// clients must have gone before it ends.
class delay_proxy {
 public:
  delay_proxy(std::filesystem::path target, std::chrono::microseconds round_trip);
  delay_proxy(const delay_proxy&) = delete;
  delay_proxy& operator=(const delay_proxy&) = delete;
  ~delay_proxy();

  [[nodiscard]] std::filesystem::path socket() const { return folder_.path() / "socket"; }

 private:
  test::temporary_directory folder_;
  cli::descriptor listener_;
  std::list<std::jthread> links_;
  std::jthread acceptor_;
};

}  // namespace bursar::bench
