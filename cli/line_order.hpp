#pragma once

#include <unordered_map>

#include <bursar/service.hpp>

#include "actors/sender.hpp"

namespace bursar::cli {

/// Keeps each account's lines behind one of them that has failed, so that none is refused for lack of it.
class line_order {
 public:
  enum class rule {
    none,
    /// For a file: running it again gives each account its lines in order.
    until_the_end,
    /// For a pipe, whose writer may be reading the results.
    until_resent
  };

  struct turn {
    actors::sender from;
    /// Of a write under `until_resent`.
    std::string identity{};
    bool is_resend = false;
    /// Whether all that was sent before must be answered first, since it could overtake the resend.
    bool must_wait = false;
  };

  explicit line_order(rule chosen) : rule_(chosen) {}

  turn turn_of(const request&);

  /// Just before the request is sent, with the callback that this returns. The order must outlive that call.
  service::callback begin(const turn&, service::callback done);

 private:
  void note_failure(std::uint64_t id, const std::string& identity);

  rule rule_;
  std::shared_ptr<actors::failure_order> failures_ = std::make_shared<actors::failure_order>();
  std::uint64_t last_id_ = 0;
  /// Of the line before.
  std::uint64_t previous_id_ = 0;
  std::mutex mutex_;
  /// The id of each failed write that has yet to be resent, up to the bound on blocks.
  std::unordered_map<std::string, std::uint64_t> failed_;
};

}  // namespace bursar::cli
