// What the gateway serves under /console. The page does all else through the public routes.
#pragma once

#include <condition_variable>
#include <thread>

#include "actors/engine_access.hpp"
#include "gateway/server.hpp"
#include "gateway/tokens.hpp"

namespace bursar::http {

/// The page or one of its files, which need no token.
std::optional<reply> find_file(const call&);

inline constexpr std::string_view session_path = "/console/session";
inline constexpr std::string_view catalog_path = "/console/catalog";
inline constexpr std::string_view can_buy_path = "/console/can-buy";

/// Who has signed in, what they may do, and which ops can be refunded. Null is the gateway's own token.
reply describe_session(const token_rights*);

/// The dry run of a purchase, for the query's `account` and `offer`. It shows no more than `shop` and
/// `balance` do, so it needs their rights, and not that to buy.
std::variant<request, result, reply> trial_purchase(const call&, const token_rights*);

/// The current catalog with its odds, as JSON. Exact odds can take seconds, so it has a thread of its own.
class catalog_page {
 public:
  /// The engine must outlive it.
  explicit catalog_page(engine& economy) : economy_(economy), thread_([this] { answer_callers(); }) {}
  ~catalog_page() { close(); }

  /// It doesn't block. Past 64 callers that wait, the answer is `overloaded`.
  void serve(site::responder);

  /// Returns once it has called its last responder.
  void close();

 private:
  void answer_callers();
  reply current();

  engine& economy_;
  persistence::catalog_cache::entry shown_;
  std::string json_;
  std::mutex mutex_;
  std::condition_variable called_;
  std::vector<site::responder> waiting_;
  bool is_closed_ = false;
  std::thread thread_;
};

}  // namespace bursar::http
