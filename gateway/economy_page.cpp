#include "gateway/economy_page.hpp"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "books/reports/outlook.hpp"
#include "codec/address.hpp"
#include "codec/json.hpp"
#include "codec/time.hpp"
#include "codec/totals.hpp"
#include "persistence/totals/recount.hpp"

namespace bursar::http {
namespace {

using books::day_range;
using codec::json_string;
using economy::day_number;
using economy::format_day;
using query_fields = std::map<std::string, std::string>;

constexpr day_number max_days = 3660;
/// Up to so many are shown by the hour.
constexpr day_number max_hourly_days = 3;
constexpr day_number overview_days = 7;
constexpr day_number ceiling_days = 14;
constexpr std::size_t max_ceiling_hits = 20;
constexpr std::size_t max_stores = 200;
constexpr std::size_t max_versions = 1000;
constexpr std::size_t max_versions_searched = 50'000;
constexpr std::size_t max_holders = 10;

query_fields query_of(const std::string& target) {
  const auto url = codec::parse_url(target, "the path");
  return {url.query.begin(), url.query.end()};
}

std::string sum_json(economy::wide_amount sum) {
  return '"' + codec::to_decimal(sum) + '"';
}

std::string time_json(timestamp time) {
  return '"' + codec::format_time(time) + '"';
}

std::string list_json(const auto& items, const auto& to_json) {
  std::string json = "[";
  for (const auto& each : items) (json += json.size() > 1 ? "," : "") += to_json(each);
  return json + ']';
}

std::string recipients_json(const economy::recipients& largest) {
  auto accounts = largest.all();
  std::ranges::stable_sort(accounts, std::greater<>{}, &economy::recipients::list::value_type::second);
  return list_json(accounts, [](const auto& each) {
    return fmt::format("[{},{}]", json_string(each.first), each.second);
  });
}

std::string surges_json(const books::asset_outlook& asset) {
  return list_json(asset.surges, [](const books::asset_outlook::surge& each) {
    return fmt::format(R"({{"day":"{}","cause":{},"is_made":{},"units":{},"usual":{},"recipients":{}}})",
                       format_day(each.day), json_string(each.cause), each.is_made, sum_json(each.units),
                       sum_json(each.usual), recipients_json(each.largest));
  });
}

/// Each is a list, for its size: the day or the hour, the cause, made, destroyed, transactions, and an hour's
/// recipients.
std::string total_json(const std::pair<economy::total_key, economy::total>& each) {
  const auto& [key, sum] = each;
  const bool is_hour = key.span == economy::time_span::hour;
  return fmt::format("[{},{},{},{},{}{}]", is_hour ? time_json(key.from) : '"' + format_day(key.day) + '"',
                     json_string(key.cause), sum_json(sum.sums.made), sum_json(sum.sums.destroyed),
                     sum.sums.entries, is_hour ? ',' + recipients_json(sum.largest) : "");
}

/// Reads one snapshot.
class economy_view {
 public:
  economy_view(persistence::store& db, persistence::environment& shared)
      : db_(db),
        catalog_(shared.catalogs.follow(db)),
        now_(shared.calendar_now()),
        today_(calendar().day_at(now_).date),
        totals_(db) {}

  [[nodiscard]] std::string overview() const {
    const day_range days{today_ - overview_days + 1, today_};
    const auto assets = list_json(books::supply_outlook(totals_, days, ""), [](const auto& each) {
      economy::total_sums sums;
      for (const auto& [key, sum] : each.second.days) sums += sum.sums;
      return fmt::format(
          R"({{"asset":{},"opening":{},"made":{},"destroyed":{},"transactions":{},"surges":{}}})",
          json_string(each.first), sum_json(each.second.opening), sum_json(sums.made),
          sum_json(sums.destroyed), sums.entries, surges_json(each.second));
    });
    return fmt::format(R"({{{},"assets":{},"ceilings":{}}})", period(days), assets, ceilings(days, ""));
  }

  [[nodiscard]] std::string asset(const query_fields& fields) const {
    const auto& id = fields.at("asset");
    if (!catalog_->terms.assets.contains(id))
      throw settings_error{"the catalog has no asset " + economy::in_quotes(id)};
    const auto days = days_of(fields);
    const auto outlook = std::move(books::supply_outlook(totals_, days, id)[id]);
    const bool by_hour = days.last - days.first < max_hourly_days;
    return fmt::format(
        R"({{{},"by_hour":{},"opening":{},"totals":{},"surges":{},"versions":{},"ceilings":{},"money":{}}})",
        period(days), by_hour, sum_json(outlook.opening),
        by_hour ? list_json(books::supply_by_hour(totals_, days, id), total_json)
                : list_json(outlook.days, total_json),
        surges_json(outlook), versions(days),
        ceilings({std::max(days.first, days.last - ceiling_days + 1), days.last}, id), money(days));
  }

 private:
  [[nodiscard]] const economy::calendar& calendar() const { return catalog_->terms.calendar; }

  [[nodiscard]] timestamp start_of(day_number day) const {
    return calendar().start_of_day(now_, std::chrono::days{day - today_});
  }

  [[nodiscard]] day_range days_of(const query_fields& fields) const {
    const auto day_or = [&](const char* name, day_number otherwise) {
      const auto* text = economy::find(fields, name);
      const auto day = text != nullptr ? economy::parse_day(*text) : otherwise;
      if (!day) throw settings_error{fmt::format("{} must be a day, such as 2026-12-24", name)};
      return *day;
    };
    day_number count = 30;
    const auto* text = economy::find(fields, "days");
    if (text != nullptr && (!absl::SimpleAtoi(*text, &count) || count < 1 || count > max_days))
      throw settings_error{fmt::format("days must be from 1 to {}", max_days)};
    const auto last = day_or("to", today_);
    const day_range days{day_or("from", last - count + 1), last};
    if (days.first > days.last) throw settings_error{"the period ends before it begins"};
    if (days.last - days.first >= max_days)
      throw settings_error{fmt::format("a period has at most {} days", max_days)};
    return days;
  }

  [[nodiscard]] std::string period(day_range days) const {
    return fmt::format(R"("from":"{}","to":"{}","today":"{}","begins":{},"ends":{},"now":{})",
                       format_day(days.first), format_day(days.last), format_day(today_),
                       time_json(start_of(days.first)), time_json(start_of(days.last + 1)), time_json(now_));
  }

  [[nodiscard]] std::string versions(day_range days) const {
    auto published =
        db_.read(persistence::query::publications{.max_rows = max_versions_searched, .in_effect_by = now_});
    for (auto& each : published) each.time = each.release.at.value_or(each.time);
    std::erase_if(published, [start = start_of(days.first), end = start_of(days.last + 1)](const auto& each) {
      return each.time < start || each.time >= end;
    });
    published.resize(std::min(published.size(), max_versions));
    std::ranges::reverse(published);
    return list_json(published, [this](const persistence::publication_row& each) {
      return fmt::format(R"({{"version":{},"time":{},"day":"{}"}})", each.version, time_json(each.time),
                         format_day(calendar().day_at(each.time).date));
    });
  }

  [[nodiscard]] std::string ceilings(day_range days, const std::string& asset) const {
    return list_json(
        books::ceiling_hits(totals_, days, asset, max_ceiling_hits), [](const books::ceiling_hit& each) {
          return fmt::format(R"({{"account":{},"asset":{},"refusals":{},"units":{},"from":{},"until":{}}})",
                             json_string(each.account), json_string(each.asset), each.refusals,
                             sum_json(each.units), time_json(each.from), time_json(each.until));
        });
  }

  /// Those with the most payments first.
  [[nodiscard]] std::string money(day_range days) const {
    const auto all = books::money_by_store(totals_, days);
    std::vector<std::pair<std::pair<std::string, std::string>, books::store_money>> stores{all.begin(),
                                                                                           all.end()};
    std::ranges::stable_sort(stores, std::greater<>{}, [](const auto& each) { return each.second.payments; });
    stores.resize(std::min(stores.size(), max_stores));
    const auto shown = list_json(stores, [](const auto& each) {
      const auto& [id, line] = each;
      return fmt::format(
          R"({{"store":{},"currency":{},"payments":{},"paid":{},"spent":{},"refunded":{},"unspent":{}}})",
          json_string(id.first), json_string(id.second), line.payments, sum_json(line.paid),
          sum_json(line.spent), sum_json(line.refunded), sum_json(line.unspent));
    });
    return fmt::format(R"({{"stores":{},"more":{}}})", shown, all.size() - stores.size());
  }

  persistence::store& db_;
  persistence::catalog_cache::entry catalog_;
  timestamp now_;
  day_number today_;
  persistence::totals_reader totals_;
};

}  // namespace

reply economy_page::operator()(const std::string& target) const {
  const auto fields = query_of(target);
  const auto db = shared_.connect();
  const persistence::unit_of_work snapshot{*db, persistence::isolation::patient_snapshot};
  persistence::require_counted_totals(*db);
  const economy_view view{*db, shared_};
  return {200, (fields.contains("asset") ? view.asset(fields) : view.overview()) + '\n'};
}

reply holders_page::operator()(const std::string& target) {
  constexpr int times_its_cost = 50;
  const auto asset = query_of(target)["asset"];
  const auto started = shared_.now();
  std::erase_if(kept_, [&](const auto& each) { return each.second.until <= started; });
  if (const auto* earlier = economy::find(kept_, asset)) return {200, earlier->json};
  const auto db = shared_.connect();
  if (!shared_.catalogs.refresh(*db)->terms.assets.contains(asset))
    throw settings_error{"the catalog has no asset " + economy::in_quotes(asset)};
  const persistence::unit_of_work snapshot{*db, persistence::isolation::patient_snapshot};
  const auto as_of = shared_.calendar_now();
  const auto holders =
      list_json(books::report_holders(*db, asset, max_holders), [](const books::holder& each) {
        return fmt::format(R"({{"account":{},"amount":{},"on_hold":{}}})", json_string(each.account),
                           each.units, each.on_hold);
      });
  auto& kept = kept_[asset] = {fmt::format("{{\"as_of\":{},\"holders\":{}}}\n", time_json(as_of), holders),
                               started + times_its_cost * (shared_.now() - started)};
  return {200, kept.json};
}

}  // namespace bursar::http
