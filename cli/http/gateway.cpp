#include "cli/http/gateway.hpp"

#include <absl/strings/match.h>
#include <openssl/crypto.h>

#include "cli/http/routes.hpp"
#include "codec/stored.hpp"
#include "economy/request/requests.hpp"

namespace bursar::cli::http {
namespace {

constexpr std::size_t max_slots = 4096;
constexpr std::size_t max_connections = 8192;
/// Left for the database, the metrics and a node.
constexpr std::size_t other_descriptors = 256;
constexpr std::size_t large_reply_bytes = 4096;
constexpr std::size_t max_unsent_bytes = std::size_t{64} << 20;

std::size_t connections_within(std::size_t descriptors) {
  return std::min(max_connections, descriptors - std::min(other_descriptors, descriptors / 2));
}

}  // namespace

gateway::gateway(service& target, const gateway_settings& chosen)
    : target_(target),
      token_digest_(codec::digest(chosen.token)),
      on_turned_away_(chosen.on_turned_away),
      // Fewer than the connections, so that one is always left to answer a health check or to say
      // `overloaded`.
      free_slots_(std::min(max_slots, connections_within(chosen.descriptors) * 3 / 4)),
      server_(chosen.listen, *this, connections_within(chosen.descriptors)) {}

std::optional<reply> gateway::screen(const call& made) {
  if (made.reads("/healthz")) return reply{200, "{\"status\":\"ok\"}\n"};
  constexpr std::string_view scheme = "Bearer ";
  if (absl::EqualsIgnoreCase(std::string{made.authorization.substr(0, scheme.size())}, scheme.data())) {
    // Digests, so that not even the token's length shows in the time taken.
    const auto offered = codec::digest(made.authorization.substr(scheme.size()));
    if (CRYPTO_memcmp(offered.data(), token_digest_.data(), offered.size()) == 0) return std::nullopt;
  }
  return turn_away(401, "the bearer token is missing or wrong");
}

void gateway::serve(const call& made, responder respond) {
  auto routed = route(made);
  if (auto* refusal = std::get_if<reply>(&routed)) return respond(std::move(*refusal));
  if (const auto* invalid = std::get_if<result>(&routed)) {
    on_turned_away_(*invalid);
    return respond(to_reply(*invalid));
  }
  auto& asked = std::get<request>(routed);
  auto accounts = economy::accounts_of(asked);
  if (!take_slot(accounts)) {
    const auto overloaded = economy::reply_to(asked, error_code::overloaded, "too many calls are waiting");
    on_turned_away_(overloaded);
    return respond(to_reply(overloaded));
  }
  target_.submit(std::move(asked),
                 [this, accounts = std::move(accounts), respond = std::move(respond)](const result& outcome) {
                   free_slot(accounts);
                   respond(within_memory_bound(outcome));
                 });
}

bool gateway::take_slot(const std::vector<std::string>& accounts) {
  const std::scoped_lock lock{mutex_};
  const auto has_its_share = [&](const std::string& account) {
    const auto* taken = economy::find(slots_of_account_, account);
    return taken != nullptr && *taken >= free_slots_;
  };
  if (free_slots_ == 0 || std::ranges::any_of(accounts, has_its_share)) return false;
  --free_slots_;
  for (const auto& account : accounts) ++slots_of_account_[account];
  return true;
}

void gateway::free_slot(const std::vector<std::string>& accounts) {
  const std::scoped_lock lock{mutex_};
  ++free_slots_;
  for (const auto& account : accounts) {
    if (--slots_of_account_.at(account) == 0) slots_of_account_.erase(account);
  }
}

reply gateway::within_memory_bound(const result& outcome) {
  auto answer = to_reply(outcome);
  const auto bytes = answer.body.capacity();
  // The result of a write must reach its caller.
  if (bytes < large_reply_bytes || !outcome.ok() || !outcome.transaction.empty()) return answer;
  if (unsent_bytes_ >= max_unsent_bytes) {
    return to_reply(economy::plain_result(error_code::overloaded, "too many replies wait for their callers"));
  }
  unsent_bytes_ += bytes;
  answer.reservation = {nullptr, [this, bytes](void*) { unsent_bytes_ -= bytes; }};
  return answer;
}

}  // namespace bursar::cli::http
