#include "gateway/gateway.hpp"

#include <absl/strings/match.h>
#include <openssl/crypto.h>

#include "codec/stored.hpp"
#include "economy/request/requests.hpp"
#include "gateway/catalog_pages.hpp"
#include "gateway/economy_page.hpp"
#include "gateway/routes.hpp"

namespace bursar::http {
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

reply all_is_well() {
  return {200, "{\"status\":\"ok\"}\n"};
}

reply wrong_token() {
  return turn_away(401, "the bearer token is missing or wrong, or has fewer than 16 bytes");
}

}  // namespace

gateway::gateway(engine& target, const gateway_settings& chosen)
    : target_(target),
      token_digest_(chosen.token.empty() ? "" : codec::digest(chosen.token)),
      named_tokens_(chosen.named_tokens),
      on_turned_away_(chosen.on_turned_away),
      // Fewer than the connections, so that one is always left to answer a health check or to say
      // `overloaded`.
      free_slots_(std::min(max_slots, connections_within(chosen.descriptors) * 3 / 4)),
      readiness_(target),
      catalog_(catalog_pages{target}),
      economy_(economy_page{target}),
      holders_(holders_page{target}),
      exports_(player_data{target, chosen.archive}),
      server_(chosen.listen, *this, connections_within(chosen.descriptors)) {}

gateway::~gateway() {
  // While the server lives.
  for (auto* each : {&catalog_, &economy_, &holders_, &exports_}) each->close();
}

void gateway::begin_to_drain() {
  is_draining_ = true;
  server_.shed_connections();
}

reply gateway::answer_probe() const {
  if (is_draining_) return to_reply(economy::plain_result(error_code::stopping, "the gateway is stopping"));
  auto fault = readiness_.fault();
  return fault ? to_reply(economy::plain_result(error_code::database, std::move(*fault))) : all_is_well();
}

std::optional<gateway::caller> gateway::identify(const call& made) const {
  constexpr std::string_view scheme = "Bearer ";
  if (!absl::EqualsIgnoreCase(std::string{made.authorization.substr(0, scheme.size())}, scheme.data()))
    return std::nullopt;
  // The file has only digests, so this is where a short named token shows.
  if (made.authorization.size() < scheme.size() + min_token_bytes) return std::nullopt;
  // Digests, so that not even the token's length shows in the time taken.
  const auto offered = codec::digest(made.authorization.substr(scheme.size()));
  if (!token_digest_.empty() && CRYPTO_memcmp(offered.data(), token_digest_.data(), offered.size()) == 0)
    return caller{};
  auto named = named_tokens_ != nullptr ? named_tokens_->find(offered) : nullptr;
  return named ? std::optional{std::move(named)} : std::nullopt;
}

std::optional<reply> gateway::screen(const call& made) {
  if (made.reads("/healthz")) return all_is_well();
  if (made.reads("/readyz")) return answer_probe();
  if (auto file = find_file(made)) return file;
  return identify(made) ? std::nullopt : std::optional{wrong_token()};
}

void gateway::serve(const call& made, responder respond) {
  // The token may have been removed while the body was on its way.
  const auto token = identify(made);
  if (!token) return respond(wrong_token());
  if (made.reads(session_path)) return respond(describe_session(token->get()));
  for (const auto path : {public_catalog_path, catalog_path}) {
    if (made.reads(path)) return serve_slowly(catalog_, path, std::move(respond));
  }
  if (made.reads(releases_path))
    return serve_slowly(catalog_, made, *token, releases_right, std::move(respond));
  if (made.reads(economy_path))
    return serve_slowly(economy_, made, *token, economy_right, std::move(respond));
  if (made.reads(holders_path))
    return serve_slowly(holders_, made, *token, economy_right, std::move(respond));
  if (made.reads(export_path)) return serve_slowly(exports_, made, *token, export_right, std::move(respond));
  if (made.reads(can_buy_path)) return pass_on(trial_purchase(made, token->get()), std::move(respond));
  auto routed = route(made);
  if (auto* asked = std::get_if<request>(&routed); asked != nullptr && *token) {
    if (auto fault = (*token)->forbids(*asked)) {
      routed = economy::reply_to(*asked, error_code::forbidden, std::move(*fault));
    } else {
      (*token)->sign(*asked);
    }
  }
  pass_on(std::move(routed), std::move(respond));
}

void gateway::serve_slowly(slow_calls& calls, std::string_view target, responder respond) {
  calls.serve(target, [this, respond = std::move(respond)](reply answer) {
    respond(within_memory_bound(std::move(answer)));
  });
}

void gateway::serve_slowly(slow_calls& calls, const call& made, const caller& token, std::string_view right,
                           responder respond) {
  if (auto fault = token ? token->lacks(right) : std::nullopt)
    return respond(to_reply(economy::plain_result(error_code::forbidden, std::move(*fault))));
  serve_slowly(calls, made.target, std::move(respond));
}

void gateway::pass_on(std::variant<request, result, reply> routed, responder respond) {
  if (auto* refusal = std::get_if<reply>(&routed)) return respond(std::move(*refusal));
  if (const auto* invalid = std::get_if<result>(&routed)) {
    on_turned_away_(*invalid);
    return respond(to_reply(*invalid));
  }
  submit(std::get<request>(std::move(routed)), std::move(respond));
}

void gateway::submit(request asked, responder respond) {
  auto accounts = economy::accounts_of(asked);
  if (!take_slot(accounts)) {
    const auto overloaded = economy::reply_to(asked, error_code::overloaded, "too many calls are waiting");
    on_turned_away_(overloaded);
    return respond(to_reply(overloaded));
  }
  target_.submit(std::move(asked),
                 [this, accounts = std::move(accounts), respond = std::move(respond)](const result& outcome) {
                   free_slot(accounts);
                   // The result of a write must reach its caller.
                   const bool is_read = outcome.ok() && outcome.transaction.empty();
                   respond(is_read ? within_memory_bound(to_reply(outcome)) : to_reply(outcome));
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

reply gateway::within_memory_bound(reply answer) {
  const auto bytes = answer.body.capacity();
  if (bytes < large_reply_bytes) return answer;
  if (unsent_bytes_ >= max_unsent_bytes) {
    return to_reply(economy::plain_result(error_code::overloaded, "too many replies wait for their callers"));
  }
  unsent_bytes_ += bytes;
  answer.reservation = {nullptr, [this, bytes](void*) { unsent_bytes_ -= bytes; }};
  return answer;
}

}  // namespace bursar::http
