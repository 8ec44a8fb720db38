// This release's command, with and without write-behind, beside that of another build.
#pragma once

#include "bench/command_runs.hpp"
#include "bench/figures.hpp"
#include "tests/support/process.hpp"

namespace bursar::bench {

/// Each contender keeps one database for all rounds.
class releases {
 public:
  /// Gives each account enough purchases to have been saved at least once. `other_command` may be
  /// empty.
  releases(const testbed&, const std::string& other_command, figures&);

  /// Warm and cold purchases through `apply`.
  void run_applies(figures&) const;
  void run_gateways(figures&) const;
  /// In this process, as the part `warm` runs.
  void run_write_behind(figures&) const;

  /// Audits the databases, and drops them.
  void finish() const;

 private:
  struct contender {
    std::string name;
    command run;
  };

  [[nodiscard]] std::string any_offer() const;
  void open_shop(const command&) const;
  [[nodiscard]] std::string openings() const;
  [[nodiscard]] std::string purchases(std::size_t count) const;

  testbed place_;
  test::temporary_directory scratch_;
  std::string catalog_;
  std::vector<contender> contenders_;
};

}  // namespace bursar::bench
