#include <list>

#include "actors/interfaces.hpp"

namespace bursar::actors {
namespace {

class account_owner {
 public:
  account_owner(account_actor::pointer self, context_ptr shared, std::string id, dispatcher_actor dispatcher)
      : self_(self),
        context_(std::move(shared)),
        dispatcher_(std::move(dispatcher)),
        wallet_(wallet{std::move(id)}) {}

  /// A null borrower means a call of this account.
  void enqueue(loan_order next) {
    queue_.push_back(std::move(next));
    advance();
  }

  void borrow(loan lent) {
    const auto* transfer = lent.transfer.get();
    loans_.emplace(transfer, std::move(lent));
    advance();
  }

  void take_back(wallet returned) {
    wallet_ = std::move(returned);
    advance();
  }

  void resume(persistence::job& finished) {
    auto next = std::make_shared<addressed_job>();
    const bool goes_on = round_->resume(finished, *next);
    proceed(goes_on, std::move(next));
    advance();
  }

 private:
  /// Works through the queue for as long as the wallet is at home.
  void advance() {
    while (wallet_ && !queue_.empty()) {
      auto& [first, borrower] = queue_.front();
      if (borrower) {
        self_->send(borrower, loan{std::move(first), take_wallet(), self_});
        queue_.pop_front();
      } else if (const auto others = economy::other_parties(first->request()); others.empty()) {
        begin_round(take_plain_calls(), {});
      } else if (loans_.count(first.get()) == others.size()) {
        begin_transfer();
      } else {
        return;
      }
    }
  }

  wallet take_wallet() { return std::exchange(wallet_, std::nullopt).value(); }

  std::vector<call_ptr> take_plain_calls() {
    std::vector<call_ptr> calls;
    for (std::size_t weight = 0; !queue_.empty() && weight < round::max_weight; queue_.pop_front()) {
      auto& [next, borrower] = queue_.front();
      if (borrower || !economy::other_parties(next->request()).empty()) break;
      weight += weight_of(*next, *context_, wallet_.value());
      calls.push_back(std::move(next));
    }
    return calls;
  }

  void begin_transfer() {
    auto transfer = std::move(queue_.front().transfer);
    queue_.pop_front();
    std::map<std::string, loan> by_account;
    while (auto lent = loans_.extract(transfer.get())) {
      const auto id = lent.mapped().wallet.id;
      by_account.emplace(id, std::move(lent.mapped()));
    }
    std::vector<wallet> borrowed;
    for (auto& [id, lent] : by_account) {
      borrowed.push_back(std::move(lent.wallet));
      lenders_.push_back(std::move(lent.lender));
    }
    begin_round({std::move(transfer)}, std::move(borrowed));
  }

  void begin_round(std::vector<call_ptr> calls, std::vector<wallet> wallets) {
    wallets.insert(wallets.begin(), take_wallet());
    round_ = std::make_unique<round>(*context_, std::move(wallets), std::move(calls));
    auto next = std::make_shared<addressed_job>();
    const bool goes_on = round_->start(*next);
    proceed(goes_on, std::move(next));
  }

  void proceed(bool goes_on, addressed_job_ptr next) {
    if (!goes_on) return end_round();
    next->owner = self_;
    if (round_->pause().count() == 0) return self_->send(dispatcher_, std::move(next));
    self_->delayed_send(dispatcher_, round_->pause(), std::move(next));
  }

  void end_round() {
    auto wallets = std::move(*std::exchange(round_, nullptr)).take_wallets();
    wallet_ = std::move(wallets.front());
    for (std::size_t index = 0; index < lenders_.size(); ++index) {
      self_->send(lenders_[index], std::move(wallets[index + 1]));
    }
    lenders_.clear();
  }

  account_actor::pointer self_;
  context_ptr context_;
  dispatcher_actor dispatcher_;
  /// Empty while a round or another account has it.
  std::optional<wallet> wallet_;
  /// A list, since an empty deque takes 600 bytes.
  std::list<loan_order> queue_;
  std::multimap<const call*, loan> loans_;
  std::unique_ptr<round> round_;
  /// Of the round's borrowed wallets.
  std::vector<account_actor> lenders_;
};

account_actor::behavior_type account(account_actor::stateful_pointer<std::optional<account_owner>> self,
                                     context_ptr shared, std::string id, dispatcher_actor dispatcher) {
  auto* state = &self->state.emplace(self, std::move(shared), std::move(id), std::move(dispatcher));
  return {
      [state](call_ptr& own) {
        state->enqueue({std::move(own), {}});
      },
      [state](loan_order& order) { state->enqueue(std::move(order)); },
      [state](loan& lent) { state->borrow(std::move(lent)); },
      [state](wallet& returned) { state->take_back(std::move(returned)); },
      [state](const addressed_job_ptr& finished) { state->resume(*finished); },
  };
}

}  // namespace

account_actor spawn_account(caf::actor_system& system, context_ptr shared, std::string id,
                            dispatcher_actor dispatcher) {
  return system.spawn<caf::hidden + caf::lazy_init>(account, std::move(shared), std::move(id),
                                                    std::move(dispatcher));
}

}  // namespace bursar::actors
