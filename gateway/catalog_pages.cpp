#include "gateway/catalog_pages.hpp"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "books/reports/releases.hpp"
#include "codec/address.hpp"
#include "codec/catalog_file.hpp"
#include "codec/json.hpp"
#include "codec/odds.hpp"
#include "codec/stored.hpp"
#include "gateway/routes.hpp"

namespace bursar::http {

reply catalog_pages::operator()(const std::string& target) {
  if (target.starts_with(releases_path)) return releases(target);
  // Any read brings the engine's catalog up to date.
  const auto read = economy_.submit({.op = lookup{.source = "console"}}).get();
  if (!read.ok()) return to_reply(read);
  if (const auto latest = actors::engine_access::catalog_of(economy_); latest != shown_) {
    shown_ = latest;
    public_json_ = console_json_ = {};
  }
  const auto& terms = shown_->terms;
  if (target.starts_with(public_catalog_path)) {
    if (public_json_.empty()) public_json_ = codec::escape_controls(codec::to_public_json(terms)) + '\n';
    return {200, public_json_};
  }
  if (console_json_.empty())
    console_json_ = fmt::format("{{\"catalog\":{},\"odds\":{}}}\n", codec::to_json(terms),
                                codec::to_json(codec::disclose(terms)));
  return {200, console_json_};
}

reply catalog_pages::releases(const std::string& target) const {
  constexpr std::size_t versions_in_a_page = 10;
  constexpr std::size_t max_changes = 500;
  std::map<std::string, std::int64_t> asked{{"before", persistence::past_every_version}};
  for (const auto& [name, value] : codec::parse_url(target, "the path").query) {
    if (!absl::SimpleAtoi(value, &asked[name])) return turn_away(400, "before and version are whole numbers");
  }
  auto& shared = actors::engine_access::environment_of(economy_);
  const auto db = shared.connect();
  if (!asked.contains("version")) {
    const auto now = [&] { return shared.calendar_now(); };
    return {200, books::to_json(books::list_releases(*db, now, versions_in_a_page, asked["before"])) + '\n'};
  }
  auto changes = books::changes_of_release(*db, asked["version"]);
  const auto count = changes.size();
  if (count > max_changes) {
    std::stable_partition(changes.begin(), changes.end(), [](const auto& each) { return each.is_drastic; });
    changes.resize(max_changes);
  }
  return {200, fmt::format("{{\"count\":{},\"changes\":{}}}\n", count, codec::to_json(changes))};
}

}  // namespace bursar::http
