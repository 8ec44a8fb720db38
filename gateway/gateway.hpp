#pragma once

#include <atomic>
#include <mutex>
#include <unordered_map>

#include "gateway/console.hpp"
#include "gateway/player_data.hpp"
#include "gateway/readiness.hpp"
#include "gateway/slow_calls.hpp"

namespace bursar::http {

inline constexpr std::size_t min_token_bytes = 16;
inline constexpr std::size_t max_token_bytes = 1024;

struct gateway_settings {
  listener_settings listen;
  /// It may do anything. Empty for none.
  std::string token;
  /// The process's limit on open files.
  std::size_t descriptors = 0;
  /// Hears of each call that was answered without the service.
  service::callback on_turned_away{};
  /// Null for none. It must outlive the gateway.
  const token_file* named_tokens = nullptr;
  /// For the download of a player's data. Null for none, and it must otherwise outlive the gateway.
  const books::archive_folder* archive = nullptr;
};

/// Serves requests and the console over HTTP. It never waits for a result, so that many calls share a commit.
/// Stop the engine before destroying it.
class gateway final : site {
 public:
  /// Throws `error`.
  gateway(engine&, const gateway_settings&);
  ~gateway() override;

  [[nodiscard]] codec::endpoint address() const { return server_.address(); }

  /// It goes on answering, but tells load balancers and callers to move on.
  void begin_to_drain();
  /// See `server::stop_listening`.
  void stop_listening() { server_.stop_listening(); }

 private:
  /// Null for the gateway's own token.
  using caller = std::shared_ptr<const token_rights>;

  std::optional<reply> screen(const call&) override;
  void serve(const call&, responder) override;

  [[nodiscard]] reply answer_probe() const;
  [[nodiscard]] std::optional<caller> identify(const call&) const;
  void serve_slowly(slow_calls&, std::string_view target, responder);
  /// Unless the token lacks the right.
  void serve_slowly(slow_calls&, const call&, const caller&, std::string_view right, responder);
  void pass_on(std::variant<request, result, reply> routed, responder);
  void submit(request, responder);

  /// An account gets no more slots than are free, so that a slow one always leaves some to the others.
  bool take_slot(const std::vector<std::string>& accounts);
  void free_slot(const std::vector<std::string>& accounts);
  /// For the reply to a read.
  reply within_memory_bound(reply);

  service& target_;
  std::string token_digest_;
  const token_file* named_tokens_;
  service::callback on_turned_away_;
  std::mutex mutex_;
  /// A call has a slot while it waits for its result.
  std::size_t free_slots_;
  std::unordered_map<std::string, std::size_t> slots_of_account_;
  /// Of large replies that their callers have yet to take.
  std::atomic<std::size_t> unsent_bytes_ = 0;
  std::atomic<bool> is_draining_ = false;
  readiness readiness_;
  slow_calls catalog_;
  slow_calls economy_;
  /// Apart, since they read every account.
  slow_calls holders_;
  slow_calls exports_;
  server server_;
};

}  // namespace bursar::http
