#include "books/reports/trace.hpp"

#include <deque>

#include <fmt/ostream.h>

#include "books/reports/plan.hpp"
#include "cli/commands/commands.hpp"
#include "cli/progress.hpp"
#include "codec/count_of.hpp"
#include "codec/json.hpp"
#include "metrics/standard_error.hpp"

namespace bursar::cli {
namespace {

using economy::traced_share;
using shares_by_account = economy::traced_shares::mapped_type;

struct trace_options {
  database_options database;
  std::vector<std::string> transactions;
  std::string account;
  std::string cause;
  std::string since;
  std::optional<std::string> until;
  bool json = false;
  bool plan = false;
  std::string operator_name;
  std::string reason;
};

std::string json_list(const std::vector<std::string>& texts) {
  std::vector<std::string> members;
  std::ranges::transform(texts, std::back_inserter(members), codec::json_string);
  return fmt::format("[{}]", fmt::join(members, ","));
}

std::string share_json(const std::string& account, const std::string& asset, const traced_share& share) {
  const auto [left, items] = share.left();
  auto json =
      fmt::format(R"({{"account":{},"asset":{},"received":{},"passed_on":{},"spent":{},"left":{})",
                  codec::json_string(account), codec::json_string(asset), fmt::streamed(share.received),
                  fmt::streamed(share.passed_on), fmt::streamed(share.spent), left);
  if (share.bought != 0) json += fmt::format(R"(,"bought":{})", fmt::streamed(share.bought));
  if (!share.also_paid.empty())
    json += R"(,"also_paid":)" + json_list({share.also_paid.begin(), share.also_paid.end()});
  if (share.recovered != 0) json += fmt::format(R"(,"recovered":{})", fmt::streamed(share.recovered));
  if (!share.on_hold.empty()) json += fmt::format(R"(,"on_hold":{})", left - share.in_hand.units);
  if (!items.empty()) json += R"(,"items":)" + json_list(items);
  return codec::escape_controls(json + '}') + '\n';
}

/// One asset's accounts, each under the one from which it is nearest to the origin.
class trace_tree {
 public:
  explicit trace_tree(const shares_by_account& accounts) : accounts_(accounts) {
    for (const auto& [id, share] : accounts) {
      if (share.given != 0 && parents_.emplace(id, "").second) tops_.push_back(id);
    }
    for (auto next = tops_; !next.empty(); next.pop_front()) {
      for (const auto& [to, units] : accounts.at(next.front()).passed_to) {
        if (parents_.emplace(to, next.front()).second) next.push_back(to);
      }
    }
  }

  std::string draw() && {
    for (; !tops_.empty(); tops_.pop_front()) {
      const auto& id = tops_.front();
      add_line(parents_.at(id).empty() ? describe(id) : id + ", continued:");
      add_branches(id, "", 1);
    }
    return std::move(text_);
  }

 private:
  /// Past it, a chain goes on at the margin.
  static constexpr int max_depth = 12;

  void add_line(const std::string& line) { text_ += "  " + metrics::printable(line) + '\n'; }

  [[nodiscard]] std::string describe(const std::string& id) const {
    const auto& share = accounts_.at(id);
    const auto [left, items] = share.left();
    auto line =
        fmt::format("{}: received {}, passed on {}, spent {}, left {}", id, fmt::streamed(share.received),
                    fmt::streamed(share.passed_on), fmt::streamed(share.spent), left);
    if (!share.on_hold.empty()) line += fmt::format(" ({} on hold)", left - share.in_hand.units);
    if (!items.empty()) line += fmt::format(": {}", fmt::join(items, ", "));
    if (!share.also_paid.empty())
      line += fmt::format("; also paid its own {}", fmt::join(share.also_paid, " and "));
    if (share.recovered != 0)
      line += fmt::format("; a plan took {} of the spent", fmt::streamed(share.recovered));
    return line;
  }

  void add_branches(const std::string& from, const std::string& margin, int depth) {
    const auto& branches = accounts_.at(from).passed_to;
    for (const auto& [to, units] : branches) {
      const bool is_last = to == branches.rbegin()->first;
      const bool is_its_place = parents_.at(to) == from;
      const bool breaks_off = is_its_place && depth == max_depth && !accounts_.at(to).passed_to.empty();
      add_line(fmt::format("{}{} {}{} to {}{}", margin, is_last ? "└─" : "├─", fmt::streamed(units),
                           accounts_.at(from).sellers.contains(to) ? " in a trade" : "",
                           is_its_place ? describe(to) : to + " (shown elsewhere)",
                           breaks_off ? " (continued below)" : ""));
      if (breaks_off) {
        tops_.push_back(to);
      } else if (is_its_place) {
        add_branches(to, margin + (is_last ? "   " : "│  "), depth + 1);
      }
    }
  }

  const shares_by_account& accounts_;
  /// Empty for one that the traced transactions gave to.
  std::map<std::string, std::string> parents_;
  std::deque<std::string> tops_;
  std::string text_;
};

std::string trace_heading(const std::string& asset, const shares_by_account& accounts) {
  traced_share all;
  for (const auto& [id, share] : accounts) {
    all.given += share.given;
    all.bought += share.bought;
    all.spent += share.spent;
    all.recovered += share.recovered;
  }
  std::vector<std::string> came;
  if (all.given != all.bought) came.push_back(fmt::format("{} given", fmt::streamed(all.given - all.bought)));
  if (all.bought != 0) came.push_back(fmt::format("{} bought", fmt::streamed(all.bought)));
  return fmt::format(
      "{}: {}, {} spent{}, {} left; {} reached\n", metrics::printable(asset), fmt::join(came, ", "),
      fmt::streamed(all.spent),
      all.recovered == 0 ? "" : fmt::format(" ({} taken by plans)", fmt::streamed(all.recovered)),
      fmt::streamed(all.given - all.spent), codec::count_of(accounts.size(), "account"));
}

/// With the operator and the reason of every line of the plan.
request plan_signature(const trace_options& given) {
  constexpr std::size_t id_bytes = 128;
  request signature{.account = given.account,
                    .key = "trace",
                    .op = unfreeze{},
                    .reason = given.reason,
                    .operator_name = given.operator_name.empty() ? "trace" : given.operator_name};
  if (signature.reason.empty() && given.transactions.empty()) {
    signature.reason = fmt::format("traced from {} since {}", given.cause.substr(0, id_bytes), given.since);
  } else if (signature.reason.empty()) {
    const auto others = given.transactions.size() - 1;
    signature.reason = fmt::format("traced from {}{}", given.transactions.front().substr(0, id_bytes),
                                   others == 0 ? "" : fmt::format(" and {} more", others));
  }
  if (const auto fault = economy::form_fault(signature)) throw settings_error{*fault};
  return signature;
}

int run_trace(const trace_options& given) {
  if (given.transactions.empty() && given.cause.empty())
    throw settings_error{"name the transactions, or give --cause and --since"};
  persistence::report_period period;
  if (!given.cause.empty()) period.from = time_option("--since", given.since);
  if (given.until) period.to = time_option("--until", *given.until);
  const auto signature = plan_signature(given);
  books::trace_origin origin{given.account, {given.transactions.begin(), given.transactions.end()}};
  const setup around{given.database};
  const administration database{around.patient_settings()};
  books::traced_exploit traced;
  std::vector<request> plan;
  {
    progress bar{"accounts"};
    const auto db = database.connect();
    const persistence::unit_of_work snapshot{*db, persistence::isolation::patient_snapshot};
    persistence::require_right_clock(*db, database.calendar_now());
    if (origin.transactions.empty())
      origin.transactions = books::transactions_of_cause(*db, given.account, given.cause, period);
    traced = books::trace_units(*db, origin, database.calendar_now(), [&](std::size_t accounts) {
      bar.update(static_cast<std::int64_t>(accounts), std::nullopt);
    });
    if (given.plan) plan = books::make_plan(*db, traced);
  }
  const auto& shares = traced.shares;
  if (given.transactions.empty())
    metrics::write_to_standard_error("traced " + codec::count_of(origin.transactions.size(), "transaction"));
  if (traced.transactions_added != 0) {
    metrics::write_to_standard_error(
        fmt::format("this includes {} of an earlier plan, which took some of the same units",
                    codec::count_of(traced.transactions_added, "other transaction")));
  }

  std::string text;
  if (given.plan) {
    for (auto& each : plan) {
      each.operator_name = signature.operator_name;
      each.reason = signature.reason;
      const auto line = codec::to_json(each);
      if (line.size() > codec::max_json_bytes)
        throw error{"a line of the plan would pass 64 KiB: trace fewer transactions at a time"};
      text += line + '\n';
    }
    if (plan.empty()) metrics::write_to_standard_error("nothing is left to take back");
  } else if (given.json) {
    for (const auto& [asset, accounts] : shares) {
      for (const auto& [account, share] : accounts) text += share_json(account, asset, share);
    }
  } else {
    const auto was_given = [](const auto& each) { return each.second.given != each.second.bought; };
    std::string of_goods;
    for (const auto& [asset, accounts] : shares)
      (std::ranges::any_of(accounts, was_given) ? text : of_goods) +=
          trace_heading(asset, accounts) + trace_tree{accounts}.draw();
    text += of_goods;
  }
  print(text);
  return EXIT_SUCCESS;
}

}  // namespace

void add_trace(command_group program) {
  auto [trace, given] = program.add("trace", "Follow what some transactions gave", run_trace);
  auto* ids = trace.add_option("TRANSACTION", given.transactions, "Their ids");
  trace.add_option("--account", given.account, "The account whose history shows them")->required();
  auto* cause =
      trace.add_option("--cause", given.cause, "In place of ids: all of a cause, such as reward:match_win")
          ->excludes(ids);
  cause->needs(
      trace.add_option("--since", given.since, "Their first moment")->type_name("RFC3339")->needs(cause));
  trace.add_option("--until", given.until, "The first moment left out")->type_name("RFC3339")->needs(cause);
  auto* json = trace.add_flag("--json", given.json, "Print one JSON object a line");
  auto* plan = trace.add_flag("--plan", given.plan, "Print lines for `apply` that take back what is left")
                   ->excludes(json);
  trace.add_option("--operator", given.operator_name, "For the plan's lines (default trace)")->needs(plan);
  trace.add_option("--reason", given.reason, "For the plan's lines")->needs(plan);
}

}  // namespace bursar::cli
