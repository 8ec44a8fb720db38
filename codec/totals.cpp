#include "codec/totals.hpp"

#include <fmt/ostream.h>

#include "codec/msgpack_output.hpp"
#include "codec/reader.hpp"
#include "codec/recent_balances.hpp"

namespace bursar::codec {
namespace {

/// msgpack has no wide integer, so each is a quotient and a remainder of this.
constexpr std::int64_t wide_base = std::int64_t{1} << 62U;
constexpr std::size_t values_in_a_total = 16;

void write_total(msgpack_output& out, const economy::total_key& key, const economy::total& sum) {
  for (const auto* text : {&key.book, &key.asset, &key.cause, &key.currency, &key.store}) out.text(*text);
  out.integer(key.day);
  out.time(key.from);
  out.time(key.until);
  out.integer(sum.sums.entries);
  for (const auto wide : {sum.sums.made, sum.sums.destroyed, sum.sums.money}) {
    out.integer(static_cast<std::int64_t>(wide / wide_base));
    out.integer(static_cast<std::int64_t>(wide % wide_base));
  }
  out.text(encode(sum.largest));
}

void read_total(const msgpack::object*& next, economy::total_map& into) {
  const auto take = [&]<class Value>(Value value) {
    reader::read(*next++, value);
    return value;
  };
  economy::total_key key;
  for (auto* text : {&key.book, &key.asset, &key.cause, &key.currency, &key.store})
    *text = take(std::string{});
  key.day = take(std::int64_t{});
  // So that damage can't stop the sorting, and with it the events.
  if (std::ranges::count(economy::book::all, key.book) == 0 || key.asset.size() > 64 ||
      key.cause.size() > 128 || key.currency.size() > 16 || key.store.size() > 64 ||
      key.day < economy::earliest_day || key.day > economy::latest_day)
    throw decode_error{"it has a total that no table can hold"};
  key.from = take(timestamp{});
  key.until = take(timestamp{});
  economy::total sum{{take(std::int64_t{})}};
  for (auto* wide : {&sum.sums.made, &sum.sums.destroyed, &sum.sums.money}) {
    *wide = economy::wide_amount{take(std::int64_t{})} * wide_base;
    *wide += take(std::int64_t{});
  }
  sum.largest = decode_recipients(take(std::string{}));
  into[std::move(key)] += sum;
}

}  // namespace

std::vector<std::string> encode_hours(const economy::total_map& hours, std::size_t max_totals) {
  std::vector<std::string> runs;
  auto next = hours.begin();
  for (auto left = hours.size(); left != 0;) {
    const auto count = std::min(left, max_totals);
    fmt::memory_buffer bytes;
    msgpack_output out{bytes};
    out.begin_array(count * values_in_a_total);
    for (const auto end = left - count; left != end; --left, ++next)
      write_total(out, next->first, next->second);
    runs.push_back(fmt::to_string(bytes));
  }
  return runs;
}

economy::total_map decode_hours(std::string_view bytes) {
  economy::total_map hours;
  if (bytes.empty()) return hours;
  msgpack::zone zone;
  const auto list = parse_msgpack(bytes, zone);
  if (list.type != msgpack::type::ARRAY || list.via.array.size % values_in_a_total != 0)
    throw decode_error{"its totals must be a list, with 16 values for each"};
  for (const auto* next = list.via.array.ptr; next != list.via.array.ptr + list.via.array.size;)
    read_total(next, hours);
  return hours;
}

std::string encode(const economy::recipients& largest) {
  std::string list;
  for (const auto& [account, units] : largest.all()) {
    if (units > 0) set_recent(list, account, units);
  }
  return list;
}

economy::recipients decode_recipients(std::string_view list) {
  economy::recipients largest;
  for (const auto& [account, units] : decode_recent(list)) largest.add(account, units);
  return largest;
}

std::string to_decimal(economy::wide_amount number) {
  const auto narrow = static_cast<std::int64_t>(number);
  return narrow == number ? std::to_string(narrow) : fmt::to_string(fmt::streamed(number));
}

}  // namespace bursar::codec
