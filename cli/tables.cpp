#include "cli/tables.hpp"

#include <fmt/format.h>

#include "codec/time.hpp"
#include "economy/catalog/catalog.hpp"
#include "economy/request/requests.hpp"
#include "economy/rules/draws.hpp"
#include "metrics/printable.hpp"

namespace bursar::cli {
namespace {

/// In terminal cells, as fmt counts them when it pads.
std::size_t width_of(const std::string& text) {
  const auto field = 2 * text.size();
  return field + text.size() - fmt::formatted_size("{:<{}}", text, field);
}

std::string cell_for(const std::string& asset, const amounts& listed) {
  const auto* units = economy::find(listed, asset);
  return units != nullptr ? std::to_string(*units) : "";
}

std::string next_change_of(const std::string& asset, const result& reply) {
  if (const auto* rises = economy::find(reply.next_regen, asset)) return "rises at " + to_the_second(*rises);
  const auto* lots = economy::find(reply.expiring, asset);
  if (lots == nullptr || lots->empty()) return "";
  return fmt::format("loses {} at {}", lots->front().amount, to_the_second(lots->front().at));
}

/// In brackets, after a space. Empty if the request has no offer or reward with a name.
std::string name_of_deal(const request& asked, const economy::catalog& terms) {
  const auto* deal = economy::deal_of(asked, terms).first;
  return deal == nullptr || deal->notes.name.empty() ? "" : fmt::format(" ({})", deal->notes.name);
}

std::string notes_of(const transaction& stored) {
  const auto& asked = stored.request;
  std::vector<std::string> notes;
  const auto note = [&](std::string_view name, std::string_view value) {
    if (!value.empty()) notes.push_back(fmt::format("{}: {}", name, value));
  };
  note("key", asked.key);
  note("batch", stored.result.batch);
  note("source", economy::deal_names_of(asked).source);
  if (const auto* paid = economy::payment_of(asked))
    note("payment", fmt::format("{} {} at {}", paid->amount, paid->currency, paid->store));
  note("refunded by", fmt::format("{}", fmt::join(stored.result.refunded_by, ", ")));
  if (const auto& changed = stored.result.items; !changed.empty() && !economy::is_any_of<edit>(asked)) {
    note("item",
         changed.front().id + (changed.size() == 1 ? "" : fmt::format(" and {} more", changed.size() - 1)));
    if (const auto& until = changed.front().until; until && changed.size() == 1)
      note("until", to_the_second(*until));
  }
  amounts drawn;
  for (const auto& each : stored.result.draws) ++drawn[fmt::format("{}", fmt::join(each.entries, "/"))];
  std::vector<std::string> counted;
  for (const auto& [entries, times] : drawn) counted.push_back(fmt::format("{} x{}", entries, times));
  note("drew", fmt::format("{}", fmt::join(counted, ", ")));
  note("operator", asked.operator_name);
  note("reason", asked.reason);
  for (const auto& [name, value] : asked.metadata) note(name, value);
  return fmt::format("{}", fmt::join(notes, "; "));
}

}  // namespace

std::string to_the_second(timestamp time) {
  const auto text = codec::format_time(time);
  return text.substr(0, text.rfind('.'));
}

std::string lay_out(table rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      row[column] = metrics::printable(row[column]);
      widths[column] = std::max(widths[column], width_of(row[column]));
    }
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (widths[column] != 0) text += fmt::format("{:<{}}  ", row[column], widths[column]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string summarize(const result& reply) {
  if (!reply.ok())
    return fmt::format("{} ({}): {}", to_string(reply.status), to_string(reply.error), reply.message);
  std::vector<std::string> parts;
  for (const auto& [asset, change] : reply.changes) {
    parts.push_back(fmt::format("{} {:+} ({})", asset, change, reply.balances.at(asset)));
  }
  const auto add = [&](const amounts& listed, std::string_view fate) {
    for (const auto& [asset, units] : listed) parts.push_back(fmt::format("{} {} {}", units, asset, fate));
  };
  add(reply.discarded, "discarded");
  add(reply.converted, "converted");
  add(reply.shortfall, "short");
  add(reply.owed, "owed");
  add(reply.repaid, "repaid");
  return parts.empty() ? "ok" : fmt::format("{}", fmt::join(parts, ", "));
}

std::string balance_table(const result& reply, const economy::catalog& terms) {
  const auto heading = fmt::format("{} at version {}{}\n", metrics::printable(reply.account), reply.version,
                                   reply.frozen_all ? ", frozen, also for grants and rewards"
                                   : reply.frozen   ? ", frozen"
                                                    : "");
  if (reply.closed)
    return heading + (reply.into.empty() ? "closed by an export\n"
                                         : "closed: merged into " + metrics::printable(reply.into) + '\n');
  auto balances = reply.balances;
  for (const auto& [asset, units] : reply.on_hold) balances.try_emplace(asset);
  for (const auto& [asset, units] : reply.debts) balances.try_emplace(asset);
  for (const auto& [asset, time] : reply.next_regen) balances.try_emplace(asset);
  if (balances.empty()) return heading + "holds nothing\n";
  const bool has_times = !reply.next_regen.empty() || !reply.expiring.empty();
  const bool has_names = std::ranges::any_of(
      balances, [&](const auto& each) { return !terms.terms_of(each.first).notes.name.empty(); });
  table rows{{"ASSET", has_names ? "NAME" : "", "AMOUNT", reply.on_hold.empty() ? "" : "ON HOLD",
              reply.debts.empty() ? "" : "OWED", has_times ? "NEXT (UTC)" : ""}};
  for (const auto& [asset, units] : balances) {
    rows.push_back({asset, terms.terms_of(asset).notes.name, std::to_string(units),
                    cell_for(asset, reply.on_hold), cell_for(asset, reply.debts),
                    next_change_of(asset, reply)});
  }
  std::string bags;
  for (const auto& [id, bag] : reply.bags) {
    if (bag.used != 0)
      bags += fmt::format("bag {}: {} of {} slots\n", metrics::printable(id), bag.used, bag.slots);
  }
  return heading + lay_out(std::move(rows)) + bags;
}

std::string history_table(const result& reply, const economy::catalog& terms) {
  std::string end;
  if (reply.next) end = fmt::format("for older ones, add --before {}\n", *reply.next);
  if (const auto before = reply.archived_before)
    end = fmt::format("those from before {} are archived: add --archive DIR\n", codec::format_time(*before));
  if (reply.transactions.empty() && !reply.next)
    return fmt::format("{} has no transactions to show\n{}", metrics::printable(reply.account), end);
  table rows{{"TIME (UTC)", "TRANSACTION", "WHAT", "CHANGE (BALANCE)", "NOTES"}};
  for (const auto& stored : reply.transactions) {
    rows.push_back(
        {to_the_second(stored.result.time), stored.result.transaction,
         economy::subject_of(stored.request, stored.result.account) + name_of_deal(stored.request, terms),
         summarize(stored.result), notes_of(stored)});
  }
  return lay_out(std::move(rows)) + end;
}

std::string odds_table(const codec::disclosure& tables) {
  if (tables.empty()) return "the catalog has no tables\n";
  table rows{{"TABLE", "ENTRY", "BASE", "LONG RUN"}};
  for (const auto& [id, entries] : tables) {
    for (const auto& [name, chance] : entries)
      rows.push_back({id, name, codec::percent(chance.base), codec::percent(chance.long_run.value())});
  }
  return lay_out(std::move(rows));
}

}  // namespace bursar::cli
