#include "persistence/old_receipts.hpp"

#include "persistence/catalogs.hpp"
#include "persistence/sifting.hpp"

namespace bursar::persistence {
namespace {

bool has_plain_paid_reward(const economy::catalog& terms) {
  const auto is_paid = [&](const auto& goods) { return terms.is_paid(goods.first); };
  return std::ranges::any_of(terms.rewards, [&](const auto& each) {
    return each.second.kind() == economy::reward_kind::plain &&
           std::ranges::any_of(each.second.grants, is_paid);
  });
}

/// Most games have none, and are spared the search.
bool may_have_old_receipts(store& db) {
  const unit_of_work transaction{db, isolation::latest};
  for (auto row = db.read(query::catalog{}); row; row = db.read(query::catalog{row->version})) {
    const auto terms = read_catalog_version(db, row->version);
    if (!terms || has_plain_paid_reward(*terms)) return true;
  }
  return false;
}

void claim_page(store& db, std::span<const codec::row> rows) {
  std::map<std::string, claim_row> due;
  for (const auto& row : rows) {
    try {
      if (const auto claim = old_receipt_claim(codec::decode(row))) {
        const auto name = codec::digest(*claim);
        due.try_emplace(name, claim_row{name, {row.account, row.sequence}});
      }
    } catch (const codec::decode_error&) {
      continue;  // The audit names it, and a repair makes its claim once it is whole.
    }
  }
  const unit_of_work transaction{db, isolation::latest};
  std::vector<std::string> names;
  names.reserve(due.size());
  for (const auto& [name, claim] : due) names.push_back(name);
  for (const auto& taken : db.read(query::by_key<claim_row>{names})) due.erase(taken.name);
  change_set missing;
  for (const auto& [name, claim] : due) missing.put(claim);
  db.write(missing);
  if (!due.empty()) db.make_durable();
}

}  // namespace

std::optional<std::string> old_receipt_claim(const economy::entry& stored) {
  const auto* claimed = std::get_if<reward>(&stored.request->op);
  if (claimed == nullptr || !claimed->payment || claimed->source.empty() || !stored.is_applied())
    return std::nullopt;
  bool has_its_own = false;
  stored.for_each<economy::claim_record>([&](const auto& /*claim*/) { has_its_own = true; });
  return has_its_own ? std::nullopt : std::optional{economy::source_claim(claimed->source)};
}

void claim_old_receipts(store& db, metrics::log& log) {
  if (!may_have_old_receipts(db)) return;
  log.write(log_level::info, "schema",
            "searching the transactions for receipts that plain rewards have paid");
  for (sifting search{{.ops = {"reward"}, .naming = codec::encode_id("payment")}}; !search.is_done();) {
    const auto rows = [&] {
      const unit_of_work transaction{db, isolation::latest};
      return search.next_rows(db);
    }();
    try_while_racing([&] { claim_page(db, rows); });
  }
}

}  // namespace bursar::persistence
