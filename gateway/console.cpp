#include "gateway/console.hpp"

#include <fmt/format.h>

#include "codec/address.hpp"
#include "codec/json.hpp"
#include "console/files.hpp"
#include "economy/request/requests.hpp"
#include "gateway/routes.hpp"

namespace bursar::http {
namespace {

/// With Trusted Types and no policy, the browser lets no script turn text into markup.
constexpr auto page_headers = std::to_array<header_line>({
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; "
     "trusted-types 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cache-Control", "no-cache"},
});

std::string_view type_of_file(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  return name.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

}  // namespace

std::optional<reply> find_file(const call& made) {
  if (!made.target.starts_with("/console")) return std::nullopt;
  // The page names its files and the routes relative to /console, so that a proxy can put a prefix before it.
  if (made.reads("/console/")) {
    static constexpr auto to_page = std::to_array<header_line>({{"Location", "../console"}});
    return reply{.status = 308, .body = {}, .content_type = "text/plain", .headers = to_page};
  }
  for (const auto& [name, text] : console::page_files()) {
    if (made.reads(name == "index.html" ? "/console" : fmt::format("/console/{}", name)))
      return reply{.status = 200,
                   .body = {},
                   .content_type = type_of_file(name),
                   .headers = page_headers,
                   .fixed_body = text};
  }
  return std::nullopt;
}

reply describe_session(const token_rights* token) {
  std::vector<std::string> ops;
  const auto add = [&](std::string_view right) {
    if (!right.empty() && (token == nullptr || token->ops.contains(right)))
      ops.push_back(fmt::format("\"{}\"", right));
  };
  std::ranges::for_each(economy::op_names, add);
  std::ranges::for_each(other_rights, add);
  std::vector<std::string> refunds;
  for (const auto& op : economy::op_summaries) {
    if (op.refunds == economy::refundable::no) continue;
    refunds.push_back(
        fmt::format(R"("{}":"{}")", op.name, op.refunds == economy::refundable::yes ? "yes" : "with_force"));
  }
  auto json =
      fmt::format(R"({{"ops":[{}],"refundable":{{{}}})", fmt::join(ops, ","), fmt::join(refunds, ","));
  if (token != nullptr) json += R"(,"name":)" + codec::json_string(token->name);
  if (token != nullptr && token->max) json += R"(,"max":)" + codec::to_json(*token->max);
  return {200, json + "}\n"};
}

std::variant<request, result, reply> trial_purchase(const call& made, const token_rights* token) try {
  for (const auto& read : {request{.op = shop{}}, request{.op = balance{}}}) {
    if (auto fault = token != nullptr ? token->forbids(read) : std::nullopt)
      return economy::reply_to(read, error_code::forbidden, std::move(*fault));
  }
  request trial{.op = purchase{}, .dry_run = true};
  for (const auto& [name, value] : codec::parse_url(made.target, "the path").query) {
    if (name == "account") trial.account = value;
    if (name == "offer") trial.op = purchase{value};
  }
  return trial;
} catch (const settings_error& cause) {
  return turn_away(400, cause.what());
}

}  // namespace bursar::http
