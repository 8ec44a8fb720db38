// A game in its steady state: a shop of many offers, and accounts with a history. This build plays it beside
// another, each in a database that lasts for all rounds.
#pragma once

#include "bench/command_runs.hpp"
#include "bench/figures.hpp"
#include "bench/whole_game.hpp"

namespace bursar::bench {

class live_game {
 public:
  /// `other_command` may be empty. Each figure of that build has a name that starts with "other_".
  live_game(const testbed&, const std::string& other_command, figures&);

  /// This build alone, in this process.
  void run_embedded();
  /// Warm, cold and lone purchases, transfers and the whole game's mix, through `bursar apply`.
  void run_all();
  void run_gateways();

  /// Gives the server a buffer pool of at most an eighth of each database.
  void outgrow_the_pool();
  void run_large();

  /// Audits this build's database, and drops it.
  void finish() const;

 private:
  struct contender {
    std::string prefix;
    command run;
    bench::players players;
  };

  void run_purchases();
  void run_transfers();
  void run_mix();
  void run_lone_purchases();

  /// Has `measure` take each contender's figure. They take turns at going first.
  void compare(const std::string& name, const std::string& unit,
               const std::function<double(contender&)>& measure);
  void note(const std::string& name, const std::string& unit, const std::vector<double>& values);
  /// For a timed run, if they go at this rate. All contenders make as many, so that their tables stay alike.
  [[nodiscard]] std::string lines(double per_second, const std::function<std::string()>& next) const;
  [[nodiscard]] std::string any_purchase() const;
  /// So many by each account, in random order.
  [[nodiscard]] std::string purchases_by_all(std::size_t times) const;

  testbed place_;
  figures& taken_;
  /// This build is the last.
  std::vector<contender> contenders_;
  std::map<std::string, std::size_t> turns_;
};

}  // namespace bursar::bench
