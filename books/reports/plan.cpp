#include "books/reports/plan.hpp"

#include <absl/strings/escaping.h>
#include <boost/endian/conversion.hpp>

#include "codec/json.hpp"
#include "economy/rules/plans.hpp"
#include "economy/trace/plan.hpp"
#include "persistence/archive/keys.hpp"
#include "persistence/sifting.hpp"

namespace bursar::books {
namespace {

/// Counts each origin's chain of refunds and plans, and returns the rows that made the last links.
std::vector<codec::position> count_links(store& db, std::span<const economy::entry> origins,
                                         plan_basis& basis) {
  std::map<const economy::entry*, codec::position> last_links;
  std::vector<const economy::entry*> open;
  for (const auto& each : origins) open.push_back(&each);
  for (std::size_t link = 1; !open.empty(); ++link) {
    std::map<std::string, const economy::entry*> by_name;
    std::vector<std::string> names;
    for (const auto* each : std::exchange(open, {})) {
      basis.origins[each->account][each->transaction] = static_cast<amount>(link - 1);
      by_name[names.emplace_back(
          codec::digest(economy::refund_claim(each->transaction, each->account, link)))] = each;
    }
    for (const auto& claim : db.read(query::by_key<claim_row>{names}))
      last_links[open.emplace_back(by_name.at(claim.name))] = claim.made_by;
  }
  std::set<codec::position> makers;
  for (const auto& [origin, maker] : last_links) makers.insert(maker);
  return {makers.begin(), makers.end()};
}

plan_basis basis_of(store& db, const traced_exploit& traced) {
  plan_basis basis;
  auto earlier = traced.plans_met;
  for_each_row(db, count_links(db, traced.origins, basis), [&](const codec::row& row) {
    const auto last = decode_for_report(row);
    if (const auto* line = std::get_if<adjust>(&last.request->op); line != nullptr && line->plan)
      earlier.insert(line->plan->id);
  });
  for (const auto id : earlier) {
    const auto tally = economy::plan_tally(std::to_string(id));
    const auto lines = db.read(query::stock{{&tally, 1}})[tally];
    // A full one has been replaced already.
    if (lines > 0 && lines < max_amount) basis.replaces[std::to_string(id)] = lines;
  }
  return basis;
}

std::int64_t id_of(const std::vector<economy::planned_request>& plan) {
  std::string digest = codec::digest("");
  for (const auto& line : plan) digest = codec::digest(digest.append(codec::to_json(line.request)));
  return static_cast<std::int64_t>(
             boost::endian::load_big_u48(reinterpret_cast<const unsigned char*>(digest.data()))) +
         1;
}

void give_keys(store& db, std::vector<economy::planned_request>& plan, std::int64_t id) {
  constexpr std::size_t digest_bytes = 12;
  std::vector<economy::planned_request*> unkeyed;
  unkeyed.reserve(plan.size());
  for (auto& each : plan) unkeyed.push_back(&each);
  for (int attempt = 1; !unkeyed.empty(); ++attempt) {
    std::vector<account_key> keys;
    for (auto* each : unkeyed) {
      const auto name = codec::digest(fmt::format("{} {}", id, each->subject)).substr(0, digest_bytes);
      each->request.key = fmt::format("trace:{}:{}", absl::BytesToHexString(name), attempt);
      keys.push_back({each->request.account, each->request.key});
    }
    std::set<account_key> used;
    for (auto& row : db.read(query::keys{keys})) used.insert({std::move(row.account), std::move(row.key)});
    for (const auto& [key, first] : ask_archived_keys(db, keys).get()) used.insert(key);
    std::erase_if(unkeyed, [&](const auto* each) {
      return !used.contains({each->request.account, each->request.key});
    });
  }
}

}  // namespace

std::vector<request> make_plan(store& db, const traced_exploit& traced) {
  auto basis = basis_of(db, traced);
  basis.id = id_of(economy::plan_recovery(traced.shares, basis));
  auto plan = economy::plan_recovery(traced.shares, basis);
  give_keys(db, plan, basis.id);
  std::vector<request> requests;
  requests.reserve(plan.size());
  for (auto& each : plan) requests.push_back(std::move(each.request));
  return requests;
}

}  // namespace bursar::books
