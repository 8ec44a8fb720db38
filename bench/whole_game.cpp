#include "bench/whole_game.hpp"

#include <fmt/format.h>

#include "bench/engine_runs.hpp"
#include "bench/seasons.hpp"

namespace bursar::bench {
namespace {

constexpr std::size_t guild_banks = 4;

request pay(const std::string& from, std::string to) {
  return write_by(from, transfer{{{from, std::move(to), {{"gold", 5}}}}});
}

/// Of the first field with this name. Parsing each result would take the cores from the contenders.
std::string text_of(std::string_view field, const std::string& json) {
  const auto start = json.find(fmt::format(R"("{}":")", field)) + field.size() + 4;
  return json.substr(start, json.find('"', start) - start);
}

}  // namespace

std::string game_catalog(std::size_t offers) {
  std::string toml = R"(
    assets.gold.tradable = true
    assets.stamina.regen = { every = "6m", amount = 1, up_to = 1000000 }
    rewards.match_win.grants.gold = 500
  )";
  for (std::size_t offer = 0; offer < offers; ++offer) {
    toml +=
        fmt::format("assets.good_{0} = {{}}\noffers.good_{0} = {{ price.gold = {1}, grants.good_{0} = 1 }}\n",
                    offer, price);
  }
  return toml.append(banner_catalog());
}

std::string any_offer(std::size_t offers) {
  return fmt::format("good_{}", random_below(offers));
}

request players::next() {
  auto account = anyone();
  auto roll = random_below(100);
  const auto takes = [&](std::size_t percent) { return std::exchange(roll, roll - percent) < percent; };
  if (takes(20)) return {.account = account, .op = reward{"match_win", random_uuid()}};
  if (takes(20)) return write_by(account, purchase{any_offer(offers_)});
  if (takes(5)) return write_by(account, purchase{"ten_pull"});
  if (takes(20)) return write_by(account, spend{{{"stamina", 1}}});
  if (takes(5)) return any_transfer();
  if (takes(5)) return pay(account, "guild:" + std::to_string(random_below(guild_banks)));
  if (takes(5)) return hold_or_sell(account);
  if (takes(2)) return {.account = account, .op = history{.limit = 20}};
  return {.account = account, .op = balance{}};
}

request players::any_transfer() {
  const auto account = anyone();
  return pay(account, other_than(account));
}

void players::observe(const std::string& result) {
  if (result.starts_with(R"({"status":"ok","op":"hold")"))
    open_holds_.emplace_back(text_of("account", result), text_of("transaction", result));
}

std::string players::other_than(const std::string& account) const {
  auto other = anyone();
  return other != account ? other : other_than(account);
}

request players::hold_or_sell(const std::string& account) {
  if (open_holds_.empty() || random_below(2) == 0)
    return write_by(account, hold{.assets = {{"gold", 100}}, .lasts = std::chrono::hours{24}});
  const auto [seller, opened] = std::move(open_holds_.front());
  open_holds_.pop_front();
  const capture sale{opened, other_than(seller)};
  return write_by(seller, sale);
}

}  // namespace bursar::bench
