// The write protocol from the accounts' side, with no messaging.
#pragma once

#include "actors/call.hpp"
#include "actors/wallet.hpp"
#include "economy/decide.hpp"
#include "persistence/jobs/jobs.hpp"

namespace bursar::actors {

/// Of a call that this account hosts.
std::size_t weight_of(const call&, const wallet& host);

/// The account that a round runs in.
class round_host {
 public:
  virtual ~round_host() = default;

  /// The calls at the front of the queue whose wallets are here, until they weigh `room`. One that has been
  /// answered may lack its wallets.
  virtual std::vector<call_ptr> take_calls(std::size_t room) = 0;
  /// Returns the calls taken, from this one on, to the front of the queue.
  virtual void put_back(call_number first) = 0;

  /// Of a `share_request` that was granted.
  virtual void give_back(economy::work_share) = 0;

  virtual wallet& own_wallet() = 0;
  /// Of an account that one of the calls taken names.
  virtual wallet& wallet_of(const std::string& account) = 0;
};

struct next_job {
  persistence::job_request request;
  /// How long it should wait first.
  std::chrono::microseconds pause{};
};

/// Takes some calls that share their host to their answers, with one job in flight at a time.
class round {
 public:
  /// The weight of the calls that a round may take.
  static constexpr std::size_t max_weight = 512;

  round(context& shared, round_host& host) : context_(shared), host_(host) {}
  round(const round&) = delete;
  round& operator=(const round&) = delete;
  ~round() = default;

  /// Each is empty once every call is answered or put back. Neither throws.
  std::optional<next_job> start();
  std::optional<next_job> resume(persistence::job& finished);

 private:
  struct open_call {
    call_ptr call;
    /// It has the answer for when the draft is committed.
    economy::decision decided{};
    /// The accounts that its rule read, and that it doesn't name.
    std::vector<std::string> learnt{};

    [[nodiscard]] bool involves(const std::string& account) const;
    [[nodiscard]] bool is_write() const;
  };

  using step = std::optional<next_job>;

  step guarded(const auto& take_step);
  step absorb(persistence::verdicts::done&, persistence::job_request&);
  step absorb(persistence::verdicts::loaded&, persistence::job_request&);
  step absorb(persistence::verdicts::waiting&, persistence::job_request&);
  step absorb(persistence::verdicts::stale&, persistence::job_request&);
  step absorb(persistence::verdicts::misinformed&, persistence::job_request&);
  step absorb(persistence::verdicts::locked&, persistence::job_request&);
  step absorb(persistence::verdicts::expired&, persistence::job_request&);
  step absorb(persistence::verdicts::failed&, persistence::job_request&);

  enum class pass { whole, needs_load, has_failed_call };

  step decide(std::chrono::microseconds pause = {});
  pass decide_each(economy::draft&, const economy::catalog&);
  [[nodiscard]] bool can_load_items_alone(const economy::questions&) const;
  economy::facts& facts();
  economy::draft begin_draft();
  next_job submit(economy::draft&&, const persistence::published_catalog&, std::chrono::microseconds pause);
  step load(economy::questions, std::chrono::microseconds pause = {},
            const std::vector<std::string>& stale_accounts = {});
  [[nodiscard]] persistence::job_request request_for(decltype(persistence::job_request::task)) const;

  /// Empty if the round has a share of that class, or needs none.
  step await_share(economy::work_share, std::chrono::microseconds pause = {});
  void give_back_share();
  [[nodiscard]] economy::work_share share_of_calls() const;
  step load_larger(std::size_t bytes_left_out, persistence::load);

  void take_calls();
  void drop_late_calls();
  void gather_wallets();
  void cut_at(std::vector<open_call>::iterator);
  void give_way(const std::vector<std::string>& stale_accounts);
  [[nodiscard]] bool has_waited_enough(const wallet& locked, bool is_shared_host, instant now) const;
  void step_aside(const wallet& locked);
  void note_unlocked(wallet&);
  void fail_all(std::string_view cause);

  context& context_;
  round_host& host_;
  std::vector<open_call> calls_;
  /// Of every account that the calls involve.
  std::map<std::string_view, wallet*> wallets_;
  /// Of accounts that no call names. They are never borrowed, since that could make two rounds wait for each
  /// other. The database treats them like another process's.
  std::map<std::string, wallet> private_copies_;
  /// Null while there are none, as for most warm writes.
  std::unique_ptr<economy::facts> facts_;
  /// The catalog of the last load. Every call arrived before that load, so it is fresh enough for all.
  persistence::catalog_cache::entry loaded_catalog_;
  /// Kept while one load leads to the next. Otherwise time could raise new questions as fast as loads answer
  /// them.
  std::optional<timestamp> decided_at_;
  /// Of the clock as the last draft read it. Each job has the database check that.
  persistence::clock_offset clock_{};
  /// Of the submission in flight.
  economy::questions submitted_;
  persistence::turn turn_;
  economy::work_share share_;
  /// The load that waits for a share.
  std::unique_ptr<economy::questions> deferred_;
  /// For its loads, once one has met large rows.
  std::size_t room_bytes_ = 0;
  /// The most that one of them has left out.
  std::size_t large_bytes_ = 0;
  int times_stale_ = 0;
  int times_waited_ = 0;
  bool has_loaded_items_alone_ = false;
  /// It has put calls back, and takes no more.
  bool is_cut_ = false;
};

}  // namespace bursar::actors
