#include "economy/catalog/stock.hpp"

namespace bursar::economy {

stock_period stock_period_of(const std::string& id, const offer_terms& offer, const calendar& days,
                             timestamp now) {
  using namespace std::chrono;
  if (!offer.refills()) return {id};
  // By its date, so that a new time zone or hour refills nothing.
  if (const auto* length = std::get_if<period>(&offer.stock_per))
    return {id + '#' + days.first_date_of(*length, now), days.end_of(*length, now)};
  const auto length = std::get<seconds>(offer.stock_per);
  const auto began = now - (now - offer.starts.value_or(timestamp{})) % length;
  return {id + '#' + std::to_string(floor<seconds>(began).time_since_epoch().count()), began + length};
}

bool is_period_count(std::string_view key) {
  return key.find('#') != std::string_view::npos;
}

amount most_sold(const std::string& key, const catalog& terms) {
  const auto& offer = terms.offers.at(key.substr(0, key.find('#')));
  return offer.refills() && !is_period_count(key) ? max_amount : offer.stock.value();
}

}  // namespace bursar::economy
