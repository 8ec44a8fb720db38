#include "gateway/tokens.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <boost/algorithm/hex.hpp>
#include <fmt/format.h>

#include "codec/count_of.hpp"
#include "codec/files.hpp"
#include "codec/json.hpp"
#include "codec/stored.hpp"
#include "codec/toml_table.hpp"
#include "economy/request/requests.hpp"
#include "persistence/randomness.hpp"

namespace bursar::http {
namespace {

constexpr std::size_t max_token_file_bytes = std::size_t{1} << 20U;

std::string digest_in(const codec::toml_value& value) {
  constexpr std::size_t hex_digits = 64;
  const auto hex = value.text();
  // The message leaves out the text, which may be the token itself.
  if (hex.size() != hex_digits || !std::ranges::all_of(hex, absl::ascii_isxdigit))
    value.reject("must be the token's SHA-256, as 64 hex digits");
  auto digest = boost::algorithm::unhex(hex);
  if (digest == codec::digest("")) value.reject("is that of an empty token");
  return digest;
}

std::shared_ptr<const amounts> budget_in(const codec::toml_value& most) {
  if (most.node().is_string()) {
    if (most.text() != "unlimited") most.reject("must be a table of assets, or \"unlimited\"");
    return nullptr;
  }
  amounts budget;
  for (const auto& [asset, units] : most.members()) {
    if (const auto fault = economy::catalog_id_fault(asset)) units.reject("the asset " + *fault);
    budget[asset] = units.integer(0, max_amount);
  }
  return std::make_shared<const amounts>(std::move(budget));
}

token_rights rights_in(const std::string& name, const codec::toml_value& entry) {
  if (const auto fault = economy::id_fault(name, economy::max_key_bytes)) entry.reject("the name " + *fault);
  entry.allow_only({"sha256", "ops", "max"});
  token_rights rights{name};
  const auto most = entry.optional("max");
  if (most) rights.max = budget_in(*most);
  for (const auto& each : entry.required("ops").elements()) {
    const auto op = each.text();
    const auto known = economy::op_named(op);
    if (!known && std::ranges::count(other_rights, op) == 0)
      each.reject("there is no op " + economy::in_quotes(op));
    if (known && economy::op_summaries.at(*known).gives_at_will && !most) {
      entry.reject(fmt::format(
          "may use {}, so it needs a daily budget such as max = {{ gold = 500 }}, or max = \"unlimited\"",
          op));
    }
    rights.ops.insert(op);
  }
  return rights;
}

token_map tokens_in(std::string_view text, const std::string& path) {
  const codec::toml_origin origin{path};
  const auto table = codec::parse_toml(text, origin);
  const codec::toml_value top{table, "", origin};
  top.allow_only({"tokens"});
  token_map listed;
  const auto entries = top.optional("tokens");
  if (!entries) return listed;
  for (const auto& [name, entry] : entries->members()) {
    const auto rights = std::make_shared<const token_rights>(rights_in(name, entry));
    const auto [first, is_new] = listed.emplace(digest_in(entry.required("sha256")), rights);
    if (!is_new) entry.reject("has the same sha256 as " + economy::in_quotes(first->second->name));
  }
  return listed;
}

}  // namespace

economy::fault token_rights::lacks(std::string_view right) const {
  if (ops.contains(right)) return std::nullopt;
  return fmt::format("token {} may not use {}", economy::in_quotes(name), right);
}

economy::fault token_rights::forbids(const request& asked) const {
  for (const auto right : {economy::op_name(asked), asked.force ? force_right : economy::op_name(asked)}) {
    if (auto fault = lacks(right)) return fault;
  }
  const auto steps = economy::steps_in(asked);
  for (std::size_t number = 0; number < steps.size(); ++number) {
    if (const auto fault = forbids(steps[number])) return economy::in_step(number, *fault);
  }
  return std::nullopt;
}

void token_rights::sign(request& asked) const {
  if (!economy::is_write(asked)) return;
  asked.operator_name = name;
  asked.operator_is_implied = true;
  asked.operator_budget = max;
  asked.operator_is_a_game = ops.contains("purchase") || ops.contains("spend");
  for (auto& step : economy::steps_in(asked)) step.operator_name.clear();
}

token_map read_tokens(const std::string& path) {
  return tokens_in(codec::read_file(path, max_token_file_bytes), path);
}

token_file::token_file(std::string path, metrics::log& log)
    : path_(std::move(path)), log_(log), last_(read()) {
  try {
    adopt(last_);
  } catch (const error& cause) {
    throw settings_error{cause.what()};
  }
}

std::shared_ptr<const token_rights> token_file::find(const std::string& digest) const {
  const std::scoped_lock lock{mutex_};
  const auto* found = economy::find(tokens_, digest);
  return found != nullptr ? *found : nullptr;
}

void token_file::reread() {
  const auto now = std::chrono::steady_clock::now();
  if (const auto before = std::exchange(last_, read()); before != last_) {
    is_judged_ = false;
    if (!tokens_end_) tokens_end_ = now + grace;
  } else if (!std::exchange(is_judged_, true)) {
    try {
      adopt(last_);
    } catch (const error& cause) {
      log_.write(log_level::error, "token file",
                 fmt::format("the old tokens stay for up to {} s, since {}", grace.count(), cause.what()));
    }
  }
  if (!tokens_end_ || now < *tokens_end_) return;
  const std::scoped_lock lock{mutex_};
  if (std::exchange(tokens_, {}).empty()) return;
  log_.write(log_level::error, "tokens ended",
             fmt::format("no named token works until {0} is mended: see `bursar token --check {0}`", path_));
}

token_file::reading token_file::read() const try {
  return {.text = codec::read_file(path_, max_token_file_bytes)};
} catch (const error& cause) {
  return {.failure = cause.what()};
}

void token_file::adopt(const reading& file) {
  if (!file.failure.empty()) throw error{file.failure};
  auto listed = tokens_in(file.text, path_);
  const auto count = listed.size();
  {
    const std::scoped_lock lock{mutex_};
    tokens_ = std::move(listed);
  }
  tokens_end_.reset();
  log_.write(log_level::info, "tokens", fmt::format("{} has {}", path_, codec::count_of(count, "token")));
}

std::string make_token() {
  // Shorter than its SHA-256, so that the file doesn't take the one for the other.
  constexpr std::size_t random_bytes = 24;
  return absl::BytesToHexString(persistence::new_secret().substr(0, random_bytes));
}

std::string token_entry(const std::string& name, const std::string& token) {
  const auto is_bare = [](unsigned char each) {
    return absl::ascii_isalnum(each) || each == '-' || each == '_';
  };
  std::vector<std::string> reads;
  for (const auto& op : economy::op_summaries) {
    if (op.kind == economy::op_kind::read) reads.push_back(fmt::format("\"{}\"", op.name));
  }
  return fmt::format(
      "[tokens.{}]\nsha256 = \"{}\"\nops = [{}]\n",
      std::ranges::all_of(name, is_bare) ? name : codec::escape_controls(codec::json_string(name)),
      absl::BytesToHexString(codec::digest(token)), fmt::join(reads, ", "));
}

}  // namespace bursar::http
