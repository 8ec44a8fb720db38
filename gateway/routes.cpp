#include "gateway/routes.hpp"

#include <bursar/error.hpp>

#include "codec/address.hpp"
#include "codec/json.hpp"
#include "economy/request/form.hpp"
#include "economy/request/requests.hpp"

namespace bursar::http {
namespace {

using fields = std::vector<codec::outer_field>;

reply json_reply(unsigned status, const result& body) {
  return {status, to_json(body) + '\n'};
}

std::variant<request, result, reply> parse(std::string_view body, const fields& outer) {
  auto parsed = codec::parse_request(body.empty() ? "{}" : body, outer);
  if (const auto* invalid = std::get_if<result>(&parsed)) return *invalid;
  return std::get<request>(std::move(parsed));
}

reply only(std::string_view method) {
  auto refusal = turn_away(405, "this path takes only " + std::string{method});
  refusal.allow = method;
  return refusal;
}

}  // namespace

std::variant<request, result, reply> route(const call& made) {
  codec::url url;
  try {
    url = codec::parse_url(made.target, "the path");
  } catch (const settings_error& cause) {
    return turn_away(400, cause.what());
  }
  const auto& path = url.path;
  const bool of_account = path.size() == 4 && path[0] == "v1" && path[1] == "accounts";
  if (!of_account &&
      (path.size() != 2 || path[0] != "v1" || (path[1] != "lookup" && path[1] != "chargeback")))
    return turn_away(404, "there is no such path");
  const auto& op = path.back();
  fields outer{{"op", op}};
  if (of_account) outer.push_back({"account", path[2]});

  const auto index = economy::op_named(op);
  if (!index) return turn_away(400, "there is no op " + economy::in_quotes(op));
  const auto kind = economy::op_summaries.at(*index).kind;
  if (kind == economy::op_kind::read) {
    if (made.method != "GET") return only("GET");
    if (!made.body.empty()) return turn_away(400, "a read takes its fields in the query, not in a body");
    for (const auto& [name, value] : url.query) {
      // It is how a first page's cursor of null is written.
      if ((name != "before" && name != "after") || !value.empty()) outer.push_back({name, value});
    }
    return parse({}, outer);
  }
  if (made.method != "POST") return only("POST");
  if (!url.query.empty()) return turn_away(400, "a write takes its fields in the body, not in the query");
  if (kind != economy::op_kind::keyed_write) return parse(made.body, outer);
  if (made.keys.size() == 1) outer.push_back({"key", made.keys.front()});
  auto parsed = parse(made.body, outer);
  const auto* asked = std::get_if<request>(&parsed);
  if (asked == nullptr || made.keys.size() == 1 || (made.keys.empty() && asked->dry_run)) return parsed;
  return turn_away(400, "a write needs one Idempotency-Key header");
}

reply to_reply(const result& outcome) {
  switch (outcome.status) {
    case status::ok: return json_reply(200, outcome);
    case status::invalid: return json_reply(outcome.error == error_code::forbidden ? 403 : 400, outcome);
    case status::conflict: return json_reply(409, outcome);
    case status::refused: return json_reply(422, outcome);
    case status::unavailable: return json_reply(503, outcome);
    case status::unknown: break;
  }
  return json_reply(504, outcome);
}

reply turn_away(unsigned status, std::string message) {
  return json_reply(status, codec::bad_request(std::move(message)));
}

}  // namespace bursar::http
