// An account's queue, and the lending of wallets.
//
// A call is decided by its host, which borrows the wallets of its other accounts. Each of those queues an
// order to lend in the call's place. So the oldest call is at the front of all its queues, and none can wait
// for another in a circle.
#include <list>

#include <boost/container/flat_set.hpp>

#include "actors/interfaces.hpp"
#include "actors/prefetch.hpp"

namespace bursar::actors {
namespace {

class account_owner final : public round_host {
 public:
  account_owner(account_actor::pointer self, context_ptr shared, std::string id,
                dispatcher_address dispatcher)
      : self_(self),
        context_(std::move(shared)),
        dispatcher_(std::move(dispatcher)),
        id_(id),
        wallet_(wallet{std::move(id)}) {}

  void host(call_ptr next) {
    if (wallet_) wallet_->prefetch();
    // The order to review may have come before it.
    if (next->is_closed()) return next->fail(error_code::database, "");
    for_each_lender(*next, [&](const std::string& id) { lenders_[id].calls.insert(next->number); });
    queue_.emplace_back(std::move(next));
    advance();
  }

  void queue_order(loan_order next) {
    auto* last = queue_.empty() ? nullptr : std::get_if<loan_order>(&queue_.back());
    if (last != nullptr && last->host == next.host) {
      *last = std::move(next);
      if (!wallet_ && queue_.size() == 1) self_->send(last->host, loan_extension{id_, last->through, self_});
      return;
    }
    drop_overdue_orders();
    queue_.emplace_back(std::move(next));
    advance();
  }

  void take_back(returned_wallet returned) {
    wallet_ = std::move(returned.wallet);
    // Otherwise an extension has crossed the wallet on its way.
    if (std::get<loan_order>(queue_.front()).through == returned.through) queue_.pop_front();
    advance();
  }

  void borrow(loan lent) {
    const auto from = lenders_.try_emplace(lent.wallet.id).first;
    from->second.loans.push_back(std::move(lent));
    return_if_unneeded(from);
    advance();
  }

  void extend(const loan_extension& longer) {
    const auto from = lenders_.find(longer.account);
    if (from == lenders_.end()) return;
    for (auto& lent : from->second.loans) {
      if (lent.lender == longer.lender) lent.through = longer.through;
    }
    advance();
  }

  void resume(persistence::job& finished) {
    prefetch(*round_);
    prefetch(finished.request);
    proceed(round_->resume(finished));
    advance();
  }

  /// Drops the waiting calls that have been answered meanwhile, which may have wallets that others need.
  void review() {
    queue_.remove_if([&](const queued& each) {
      const auto* waiting = std::get_if<call_ptr>(&each);
      if (waiting == nullptr || !(*waiting)->is_closed()) return false;
      (*waiting)->fail(error_code::database, "");
      release_wallets(**waiting);
      return true;
    });
    advance();
  }

  std::vector<call_ptr> take_calls(std::size_t room) override {
    std::vector<call_ptr> calls;
    for (std::size_t weight = 0; weight < room && calls.size() < own_wallet().max_calls && is_front_ready();
         queue_.pop_front()) {
      const auto& next = calls.emplace_back(std::get<call_ptr>(std::move(queue_.front())));
      weight += weight_of(*next, own_wallet());
      taken_.push_back(next);
    }
    return calls;
  }

  void put_back(call_number first) override {
    for (; !taken_.empty() && taken_.back()->number >= first; taken_.pop_back()) {
      queue_.emplace_front(std::move(taken_.back()));
    }
  }

  void give_back(economy::work_share share) override { self_->send(dispatcher_.actor, share); }

  wallet& own_wallet() override { return wallet_.value(); }

  wallet& wallet_of(const std::string& account) override {
    return account == id_ ? own_wallet() : lenders_.at(account).loans.front().wallet;
  }

 private:
  using queued = std::variant<call_ptr, loan_order>;

  /// Another account that the calls hosted here name.
  struct lender {
    boost::container::flat_set<call_number> calls;
    /// The first is in use. There is a second only if the account left memory, and came back, while its old
    /// actor had a loan out for calls that were answered already.
    std::list<loan> loans;
  };
  using lender_map = std::map<std::string, lender>;

  void for_each_lender(const call& hosted, const auto& visit) const {
    hosted.for_each_account([&](const std::string& account) {
      if (account != id_) visit(account);
    });
  }

  [[nodiscard]] bool is_front_ready() const {
    const auto* next = queue_.empty() ? nullptr : std::get_if<call_ptr>(&queue_.front());
    if (next == nullptr) return false;
    bool has_wallets = true;
    for_each_lender(**next, [&](const std::string& account) {
      const auto& loans = lenders_.at(account).loans;
      has_wallets = has_wallets && !loans.empty() && loans.front().through >= (*next)->number;
    });
    return has_wallets || (*next)->is_closed();
  }

  /// Works through the queue for as long as the wallet is at home and idle.
  void advance() {
    while (wallet_ && !round_ && !queue_.empty()) {
      if (const auto* order = std::get_if<loan_order>(&queue_.front())) {
        self_->send(order->host, loan{std::exchange(wallet_, std::nullopt).value(), order->through, self_});
      } else if (is_front_ready()) {
        round_ = std::make_unique<round>(*context_, *this);
        proceed(round_->start());
      } else {
        break;
      }
    }
  }

  void proceed(std::optional<next_job> next) {
    if (!next) {
      round_.reset();
      for (const auto& ended : std::exchange(taken_, {})) release_wallets(*ended);
      return;
    }
    auto sent = std::make_shared<addressed_job>();
    sent->request = std::move(next->request);
    sent->owner = self_;
    if (next->pause.count() == 0) return dispatcher_.send(std::move(sent));
    self_->delayed_send(dispatcher_.actor, next->pause, std::move(sent));
  }

  void release_wallets(const call& ended) {
    for_each_lender(ended, [&](const std::string& account) {
      const auto from = lenders_.find(account);
      from->second.calls.erase(ended.number);
      return_if_unneeded(from);
    });
  }

  void return_if_unneeded(lender_map::iterator from) {
    const auto& calls = from->second.calls;
    from->second.loans.remove_if([&](loan& lent) {
      if (!calls.empty() && *calls.begin() <= lent.through) return false;
      self_->send(lent.lender, returned_wallet{std::move(lent.wallet), lent.through});
      return true;
    });
    if (calls.empty()) lenders_.erase(from);
  }

  /// Their calls no longer count as pending, so nothing else would bound them while this account is stuck.
  void drop_overdue_orders() {
    while (queue_.size() > 1) {
      const auto second = std::next(queue_.begin());
      const auto* order = std::get_if<loan_order>(&*second);
      if (order == nullptr || order->due + context_->settings.deadline > context_->now()) return;
      queue_.erase(second);
    }
  }

  account_actor::pointer self_;
  context_ptr context_;
  dispatcher_address dispatcher_;
  std::string id_;
  /// Empty while it is lent, for the order at the front of the queue.
  std::optional<wallet> wallet_;
  /// A list, since an empty deque takes 600 bytes.
  std::list<queued> queue_;
  lender_map lenders_;
  std::unique_ptr<round> round_;
  /// The round's calls. Their wallets stay until it ends.
  std::vector<call_ptr> taken_;
};

account_actor::behavior_type account(account_actor::stateful_pointer<std::optional<account_owner>> self,
                                     context_ptr shared, std::string id, dispatcher_address dispatcher) {
  auto* state = &self->state.emplace(self, std::move(shared), std::move(id), std::move(dispatcher));
  return {
      [state](call_ptr& hosted) { state->host(std::move(hosted)); },
      [state](loan_order& order) { state->queue_order(std::move(order)); },
      [state](loan& lent) { state->borrow(std::move(lent)); },
      [state](const loan_extension& longer) { state->extend(longer); },
      [state](returned_wallet& returned) { state->take_back(std::move(returned)); },
      [state](const addressed_job_ptr& finished) { state->resume(*finished); },
      [state](review_atom) { state->review(); },
  };
}

}  // namespace

void prefetch_account(const account_actor& handle) {
  using whole = caf::actor_storage<account_actor::stateful_base<std::optional<account_owner>>>;
  prefetch(caf::actor_cast<caf::actor_control_block*>(handle), sizeof(whole));
}

account_actor spawn_account(caf::actor_system& system, context_ptr shared, std::string id,
                            dispatcher_address dispatcher) {
  return system.spawn<caf::hidden + caf::lazy_init>(account, std::move(shared), std::move(id),
                                                    std::move(dispatcher));
}

}  // namespace bursar::actors
