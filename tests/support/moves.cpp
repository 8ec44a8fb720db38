#include "tests/support/moves.hpp"

#include <gtest/gtest.h>

#include "actors/engine_access.hpp"
#include "codec/account_line.hpp"
#include "codec/json.hpp"
#include "economy/moves/arrival.hpp"
#include "economy/moves/faults.hpp"
#include "economy/moves/forms.hpp"

namespace bursar::test {

using actors::engine_access;
namespace portable = economy::portable;

std::vector<std::string> export_lines(persistence::store& db, const books::export_order& order,
                                      const books::archive_folder* folder) {
  std::vector<std::string> lines;
  std::set<std::string> notices;
  books::export_accounts(
      db, order, folder,
      {[&](const books::exported_account& each, const auto& /*terms*/) {
         lines.push_back(codec::to_account_line(each.state));
       },
       [&](const chargeback& said) { notices.insert(codec::to_json(request{.op = said})); }});
  lines.insert(lines.end(), notices.begin(), notices.end());
  return lines;
}

std::vector<std::string> export_lines(const engine& economy, const books::export_order& order) {
  return export_lines(*engine_access::environment_of(economy).connect(), order);
}

std::vector<request> parts_to_import(const engine& economy, std::string_view line,
                                     std::vector<std::string> merged) {
  auto read = codec::from_account_line(std::string{line});
  if (const auto* said = std::get_if<chargeback>(&read)) return {{.op = *said}};
  const auto& whole = std::get<portable::account>(read);
  const auto catalog = engine_access::catalog_of(economy);
  EXPECT_EQ(economy::account_fault(whole, catalog->terms), std::nullopt) << line;
  return economy::plan_opening(
             whole,
             {codec::digest_of(whole), engine_access::environment_of(economy).calendar_now(), false,
              std::move(merged)},
             catalog->terms)
      .parts;
}

void import_lines(engine& economy, std::span<const std::string> lines) {
  std::vector<std::string> ids;
  std::map<std::string, std::string> merges;
  for (const auto& line : lines) {
    const auto read = codec::from_account_line(std::string{line});
    const auto* whole = std::get_if<portable::account>(&read);
    ids.push_back(whole != nullptr ? whole->id : "");
    if (whole != nullptr && !whole->into.empty()) merges[whole->id] = whole->into;
  }
  auto families = economy::families_of(merges);
  for (auto id = ids.begin(); const auto& line : lines) {
    std::vector<std::future<result>> replies;
    for (auto& part : parts_to_import(economy, line, families[*id++]))
      replies.push_back(economy.submit(std::move(part)));
    for (auto& each : replies) {
      const auto reply = each.get();
      EXPECT_TRUE(reply.ok()) << reply.message << " for " << line;
    }
  }
}

std::vector<std::string> without_ids(std::vector<std::string> lines) {
  const auto clear = [](portable::goods& some) {
    for (auto& each : some.items) each.is.id.clear();
  };
  for (auto& line : lines) {
    auto read = codec::from_account_line(std::string{line});
    auto* whole = std::get_if<portable::account>(&read);
    if (whole == nullptr) continue;
    whole->move_out.clear();
    clear(whole->goods);
    for (auto& each : whole->holds) {
      each.transaction.clear();
      clear(each.goods);
    }
    for (auto& first : whole->receipts) {
      economy::for_each_step(first, [&](portable::receipt& each) {
        clear(each.goods);
        if (each.refunded) clear(each.refunded->taken);
      });
    }
    line = codec::to_account_line(*whole);
  }
  return lines;
}

}  // namespace bursar::test
