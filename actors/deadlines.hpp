#pragma once

#include <deque>

#include "actors/call.hpp"

namespace bursar::actors {

/// Every deadline of an engine. All calls get the same time, so they fall due in the order of their arrival.
class deadlines {
 public:
  explicit deadlines(std::size_t max_pending) : max_pending_(max_pending) {}

  void watch(const call_ptr&);

  /// Answers the calls that are due by `now` and still open.
  void expire(instant now, error_code, std::string_view message);

  [[nodiscard]] std::optional<instant> next() const;

 private:
  struct entry {
    instant due;
    std::weak_ptr<actors::call> call;
  };

  std::size_t max_pending_;
  std::deque<entry> entries_;
  /// Calls that were answered `unknown`, by account and unique key. Each lives until its commit is settled,
  /// and until then a resend that runs out of time is `unknown` too.
  std::map<std::pair<std::string, std::string>, std::weak_ptr<call>> in_doubt_;
};

}  // namespace bursar::actors
