#include "economy/catalog/stock.hpp"

namespace bursar::economy {
namespace {

constexpr std::string_view restored_suffix = "#restored";

}  // namespace

stock_period stock_period_of(const std::string& first_id, const offer_terms& offer, const calendar& days,
                             timestamp now) {
  using namespace std::chrono;
  if (!offer.restocks()) return {first_id};
  // By its date, so that a new time zone or hour refills nothing.
  if (const auto* length = std::get_if<period>(&offer.stock_per))
    return {first_id + '#' + days.first_date_of(*length, now), days.end_of(*length, now)};
  const auto length = std::get<seconds>(offer.stock_per);
  const auto began = now - (now - offer.starts.value_or(timestamp{})) % length;
  return {first_id + '#' + std::to_string(floor<seconds>(began).time_since_epoch().count()), began + length};
}

bool is_first_count(std::string_view key) {
  return key.find('#') == std::string_view::npos;
}

std::string restored_key(const std::string& key) {
  return key + std::string{restored_suffix};
}

amount net_sold(const amounts& counts, const std::string& key) {
  return amount_in(counts, key) - std::clamp<amount>(amount_in(counts, restored_key(key)), 0, max_amount);
}

amount most_sold(const std::string& key, const catalog& terms) {
  if (key.ends_with(restored_suffix)) return max_amount;
  const auto first_id = key.substr(0, key.find('#'));
  const auto* renamed = find(terms.index.renamed_stocks, first_id);
  const auto& offer = terms.offers.at(renamed != nullptr ? *renamed : first_id);
  return offer.restocks() && is_first_count(key) ? max_amount : offer.stock.value();
}

}  // namespace bursar::economy
