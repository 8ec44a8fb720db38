#include "books/reports/paid.hpp"

#include "codec/json.hpp"
#include "economy/request/requests.hpp"
#include "persistence/catalogs.hpp"

namespace bursar::books {
namespace {

using economy::lot_flow;

/// Bounds the report's memory, against a caller that makes up a store for each payment.
constexpr std::size_t max_paid_lines = 100'000;

class paid_sums {
 public:
  paid_sums(const economy::catalog& terms, report_period period) : terms_(terms), period_(period) {}

  void add(const economy::entry& entry) {
    std::set<std::string_view> in_lots;
    entry.for_each<economy::paid_record>([&](const economy::paid_record& lots) {
      in_lots.insert(lots.asset);
      were_paid_.insert(lots.asset);
      for (const auto& each : lots.changes)
        count({lots.asset, each.left.currency, each.left.store}, each.flow, {each.units, each.money},
              entry.time);
    });
    entry.for_each_gain([&](const std::string& asset, amount gain) {
      if (terms_.is_paid(asset) && !in_lots.contains(asset)) add_unpaid(entry, asset, gain);
    });
  }

  std::map<paid_line_id, paid_line> finish() && {
    // A period that ended before an asset was paid had no line for it then.
    std::erase_if(lines_, [this](const auto& each) {
      const auto& asset = each.first.asset;
      return each.second == paid_line{} ||
             (!were_paid_.contains(asset) && terms_.terms_of(asset).paid_since >= period_.to);
    });
    return std::move(lines_);
  }

 private:
  /// For an entry from before the asset was paid: what its lots would have said.
  void add_unpaid(const economy::entry& entry, const std::string& asset, amount gain) {
    economy::debt_record debt;
    entry.for_each<economy::debt_record>([&](const economy::debt_record& each) {
      if (each.asset == asset) debt = each;
    });
    count({asset}, lot_flow::refunded, {-debt.repaid}, entry.time);
    const auto units = gain + debt.owed;
    // Its sides cancel out, but for what one gets back and another only owes.
    if (!economy::changes_supply(entry)) return count({asset}, lot_flow::bought, {units}, entry.time);
    const bool undoes = economy::is_any_of<refund>(*entry.request);
    if (economy::is_any_of<chargeback>(*entry.request))
      return count({asset}, lot_flow::refunded, {units}, entry.time);
    const auto flow = (units > 0) == undoes ? lot_flow::spent
                      : undoes              ? lot_flow::refunded
                                            : lot_flow::bought;
    count({asset}, flow, {units}, entry.time);
  }

  void count(paid_line_id id, lot_flow flow, paid_total change, timestamp at) {
    if (flow == lot_flow::moved) return;
    auto& line = lines_[std::move(id)];
    if (lines_.size() > max_paid_lines)
      throw error{"the payments name more than 100000 pairs of currency and store, which no report takes"};
    const bool is_earlier = at < period_.from;
    const bool adds = is_earlier || flow == lot_flow::bought;
    auto& column = is_earlier                ? line.opening
                   : adds                    ? line.bought
                   : flow == lot_flow::spent ? line.spent
                                             : line.refunded;
    column.units += adds ? change.units : -change.units;
    column.money += adds ? change.money : -change.money;
  }

  const economy::catalog& terms_;
  report_period period_;
  std::map<paid_line_id, paid_line> lines_;
  std::set<std::string> were_paid_;
};

}  // namespace

std::map<paid_line_id, paid_line> report_paid(store& db, report_period period,
                                              const std::function<void(std::int64_t)>& on_progress) {
  // One for all, or it might see gems spent in one account and not bought in another.
  const unit_of_work transaction{db, isolation::patient_snapshot};
  const auto catalog = catalog_cache{}.follow(db, db.read(query::survey{}).catalog);
  std::set<std::string> texts;
  for (const auto& [id, asset] : catalog->terms.assets) {
    if (!asset.paid) continue;
    const auto in_lines = codec::json_string(id);
    texts.insert({id, in_lines.substr(1, in_lines.size() - 2)});
  }
  paid_sums sums{catalog->terms, period};
  for (sifting rows{{.to = period.to, .texts = {texts.begin(), texts.end()}}};
       !texts.empty() && !rows.is_done();) {
    for (const auto& entry : rows.next(db)) sums.add(entry);
    if (on_progress) on_progress(rows.rows_passed());
  }
  return std::move(sums).finish();
}

}  // namespace bursar::books
