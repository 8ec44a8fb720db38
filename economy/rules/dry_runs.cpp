#include "economy/rules/dry_runs.hpp"

namespace bursar::economy {
namespace {

void hide(result& reply, const std::set<std::string, std::less<>>& unstored) {
  const auto is_unstored = [&](std::string_view id) { return unstored.contains(id.substr(0, id.find('.'))); };
  reply.dry_run = !std::exchange(reply.transaction, {}).empty();
  reply.draws.clear();
  if (is_unstored(reply.batch)) reply.batch.clear();
  if (is_unstored(reply.details.transaction)) reply.details.transaction.clear();
  std::erase_if(reply.refunded_by, is_unstored);
  for (auto& each : reply.items) {
    if (is_unstored(each.id)) each.id.clear();
  }
  for (auto& step : reply.steps) hide(step, unstored);
  for (auto& side : reply.sides) hide(side, unstored);
}

}  // namespace

void show_as_dry_run(result& reply, const situation& s) {
  std::set<std::string, std::less<>> unstored;
  for (const auto& each : s.books.entries_since(s.began)) unstored.insert(each.transaction);
  hide(reply, unstored);
  reply.dry_run = reply.ok() || reply.status == status::refused;
}

}  // namespace bursar::economy
