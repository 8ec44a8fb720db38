// The write protocol from an account's side, with no messaging.
#pragma once

#include "actors/call.hpp"
#include "actors/recent_results.hpp"
#include "economy/decide.hpp"
#include "persistence/jobs/jobs.hpp"

namespace bursar::actors {

/// What an engine knows of an account. Whoever has it may decide for that account.
struct wallet {
  std::string id;
  /// As committed. Empty until it is loaded.
  std::optional<economy::account_state> state{};
  recent_results recent{};
  /// Its last write met a lock that another session holds.
  bool blocked = false;
};

/// Of a call of the wallet's account.
std::size_t weight_of(const call&, const context&, const wallet&);

/// Takes some calls of one account to their answers, with one job in flight at a time.
class round {
 public:
  /// The weight of the calls that a round may take.
  static constexpr std::size_t max_weight = 512;

  /// The first wallet is the calls' own. Any others are those of a lone transfer, in the order of
  /// `other_parties`.
  round(context&, std::vector<wallet>, std::vector<call_ptr>);
  round(const round&) = delete;
  round& operator=(const round&) = delete;
  ~round() = default;

  /// Each fills in `next` and returns true, or returns false once every call is answered. Neither throws.
  bool start(persistence::job& next);
  bool resume(persistence::job& finished, persistence::job& next);

  /// How long the next job should wait, so that rivals for an account fall out of step.
  [[nodiscard]] std::chrono::microseconds pause() const { return pause_; }

  std::vector<wallet> take_wallets() && { return std::move(wallets_); }

 private:
  bool guarded(const auto& step, persistence::job& next);
  bool absorb(persistence::job& finished, persistence::job& next);
  void adopt(persistence::load&);
  void adopt(const persistence::submission&);
  bool decide(persistence::job& next);
  void drop_late_calls();
  void begin_draft();
  void fail_all(std::string_view cause);
  void address(persistence::job&) const;
  bool ask_for_load(persistence::job&);

  context& context_;
  std::vector<wallet> wallets_;
  std::vector<call_ptr> calls_;
  economy::facts facts_;
  /// The catalog of the last load. Every call arrived before that load, so it is fresh enough for all.
  persistence::catalog_cache::entry loaded_catalog_;
  std::optional<economy::draft> draft_;
  /// For each call, once the draft is committed.
  std::vector<result> replies_;
  int times_stale_ = 0;
  persistence::holder_id turn_ = persistence::holder_id::none;
  std::chrono::microseconds pause_{};
};

}  // namespace bursar::actors
