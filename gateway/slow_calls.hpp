#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <thread>

#include "gateway/server.hpp"

namespace bursar::http {

/// Answers calls that may block, one at a time, on a thread of its own. Calls that wait with the same target
/// share an answer.
class slow_calls {
 public:
  /// A `settings_error` from it is answered with `bad_request`, and any other exception with `unavailable`.
  using answerer = std::function<reply(const std::string& target)>;

  explicit slow_calls(answerer answer) : answer_(std::move(answer)), thread_([this] { answer_callers(); }) {}
  ~slow_calls() { close(); }

  /// It doesn't block. Past 64 callers that wait, the answer is `overloaded`.
  void serve(std::string_view target, site::responder);

  /// Returns once it has called its last responder.
  void close();

 private:
  void answer_callers();
  reply answer(const std::string& target) const;

  answerer answer_;
  std::mutex mutex_;
  std::condition_variable called_;
  std::multimap<std::string, site::responder> waiting_;
  /// Its targets, oldest first.
  std::deque<std::string> order_;
  bool is_closed_ = false;
  std::thread thread_;
};

}  // namespace bursar::http
