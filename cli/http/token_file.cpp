#include "cli/http/token_file.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include "cli/count_of.hpp"
#include "cli/posix.hpp"
#include "codec/json.hpp"
#include "codec/stored.hpp"
#include "codec/toml_table.hpp"
#include "economy/request/ops.hpp"
#include "persistence/randomness.hpp"

namespace bursar::cli::http {
namespace {

constexpr std::size_t max_token_file_bytes = std::size_t{1} << 20U;

std::string digest_in(const codec::toml_value& value) {
  constexpr std::size_t hex_digits = 64;
  const auto hex = value.text();
  // The message leaves out the text, which may be the token itself.
  if (hex.size() != hex_digits || !std::ranges::all_of(hex, absl::ascii_isxdigit))
    value.reject("must be the token's SHA-256, as 64 hex digits");
  auto digest = absl::HexStringToBytes(hex);
  if (digest == codec::digest("")) value.reject("is that of an empty token");
  return digest;
}

token_rights rights_in(const std::string& name, const codec::toml_value& entry) {
  if (const auto fault = economy::id_fault(name, economy::max_key_bytes)) entry.reject("the name " + *fault);
  entry.allow_only({"sha256", "ops", "max"});
  token_rights rights{name};
  for (const auto& each : entry.required("ops").elements()) {
    const auto op = each.text();
    if (op != force_right && !economy::op_named(op)) each.reject("there is no op " + economy::quoted(op));
    rights.ops.insert(op);
  }
  if (const auto most = entry.optional("max")) {
    auto& bounds = rights.max.emplace();
    for (const auto& [asset, units] : most->members()) {
      if (const auto fault = economy::catalog_id_fault(asset)) units.reject("the asset " + *fault);
      bounds[asset] = units.integer(0, max_amount);
    }
  }
  return rights;
}

}  // namespace

token_file::token_file(std::string path, metrics::log& log)
    : path_(std::move(path)), log_(log), last_(read()), judged_(last_) {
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
  if (const auto before = std::exchange(last_, read()); before != last_ || last_ == judged_) return;
  judged_ = last_;
  try {
    adopt(last_);
  } catch (const error& cause) {
    log_.write(log_level::error, "token file", fmt::format("the old tokens stay, since {}", cause.what()));
  }
}

token_file::reading token_file::read() const try {
  return {.text = read_file(path_, max_token_file_bytes)};
} catch (const error& cause) {
  return {.failure = cause.what()};
}

void token_file::adopt(const reading& file) {
  if (!file.failure.empty()) throw error{file.failure};
  const auto table = codec::parse_toml(file.text, path_);
  const codec::toml_value top{table, ""};
  top.allow_only({"tokens"});
  token_map listed;
  std::vector<std::string> unbounded;
  if (const auto entries = top.optional("tokens")) {
    for (const auto& [name, entry] : entries->members()) {
      const auto rights = std::make_shared<const token_rights>(rights_in(name, entry));
      const auto [first, is_new] = listed.emplace(digest_in(entry.required("sha256")), rights);
      if (!is_new) entry.reject("has the same sha256 as " + economy::quoted(first->second->name));
      if (rights->max && rights->ops.contains("reward")) unbounded.push_back(economy::quoted(name));
    }
  }
  const auto count = listed.size();
  {
    const std::scoped_lock lock{mutex_};
    tokens_ = std::move(listed);
  }
  log_.write(log_level::info, "tokens", fmt::format("{} has {}", path_, count_of(count, "token")));
  if (unbounded.empty()) return;
  log_.write(
      log_level::warning, "tokens",
      fmt::format("max doesn't bound the rewards that these may give: {}", fmt::join(unbounded, ", ")));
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

}  // namespace bursar::cli::http
