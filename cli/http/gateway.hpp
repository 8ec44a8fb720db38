#pragma once

#include <atomic>
#include <mutex>
#include <unordered_map>

#include <bursar/service.hpp>

#include "cli/http/server.hpp"

namespace bursar::cli::http {

inline constexpr std::size_t max_token_bytes = 1024;

struct gateway_settings {
  codec::endpoint listen;
  std::string token;
  /// The process's limit on open files.
  std::size_t descriptors = 0;
  /// Hears of each call that was answered without the service.
  service::callback on_turned_away{};
};

/// Serves requests over HTTP. It never waits for a result, so that many calls share a commit. Stop the
/// service before destroying it.
class gateway final : site {
 public:
  /// Throws `error`.
  gateway(service&, const gateway_settings&);

  [[nodiscard]] codec::endpoint address() const { return server_.address(); }

 private:
  std::optional<reply> screen(const call&) override;
  void serve(const call&, responder) override;

  /// An account gets no more slots than are free, so that a slow one always leaves some to the others.
  bool take_slot(const std::vector<std::string>& accounts);
  void free_slot(const std::vector<std::string>& accounts);
  reply within_memory_bound(const result&);

  service& target_;
  std::string token_digest_;
  service::callback on_turned_away_;
  std::mutex mutex_;
  /// A call has a slot while it waits for its result.
  std::size_t free_slots_;
  std::unordered_map<std::string, std::size_t> slots_of_account_;
  /// Of large replies that their callers have yet to take.
  std::atomic<std::size_t> unsent_bytes_ = 0;
  server server_;
};

}  // namespace bursar::cli::http
