#include "codec/reader.hpp"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <boost/mp11/algorithm.hpp>
#include <fmt/format.h>

#include "codec/number.hpp"
#include "codec/time.hpp"

namespace bursar::codec {
namespace {

using economy::in_quotes;

/// The alternative with this index, as it is by default.
template <class Variant>
Variant blank(std::size_t index) {
  return boost::mp11::mp_with_index<std::variant_size_v<Variant>>(
      index, [](auto known) { return Variant{std::in_place_index<known>}; });
}

bool is_integer(const msgpack::object& from) {
  return from.type == msgpack::type::POSITIVE_INTEGER || from.type == msgpack::type::NEGATIVE_INTEGER;
}

/// A visitor for `op_traits::fields`.
struct name_collector {
  void required(std::string_view name, const auto& /*field*/) { names.emplace(name); }
  void optional(std::string_view name, const auto& /*field*/, bool /*shown*/ = true) { names.emplace(name); }

  std::set<std::string, std::less<>> names;
};

template <class... Ops>
auto fields_of_all(std::type_identity<std::variant<Ops...>> /*ops*/) {
  name_collector found;
  const auto add = [&](auto op) { economy::traits_of<decltype(op)>::fields(found, op); };
  (add(Ops{}), ...);
  return std::move(found.names);
}

/// One class for all requests writes the other ops' fields as null, or as empty collections. Under any other
/// name an empty one is a misspelling, and may have been meant as "none" or "free".
bool is_left_blank(std::string_view name, const msgpack::object& value) {
  static const auto of_any_op = fields_of_all(std::type_identity<operation>{});
  const bool is_empty = (value.type == msgpack::type::ARRAY && value.via.array.size == 0) ||
                        (value.type == msgpack::type::MAP && value.via.map.size == 0);
  return value.is_nil() || (is_empty && of_any_op.contains(name));
}

/// Text as it is, and a number or a boolean as JSON writes it.
std::optional<std::string> spelling_of(const msgpack::object& from) {
  switch (from.type) {
    case msgpack::type::STR:
    case written_number: return std::string{from.via.str.ptr, from.via.str.size};
    case msgpack::type::POSITIVE_INTEGER: return fmt::to_string(from.via.u64);
    case msgpack::type::NEGATIVE_INTEGER: return fmt::to_string(from.via.i64);
    case msgpack::type::BOOLEAN: return from.via.boolean ? "true" : "false";
    default: return std::nullopt;
  }
}

}  // namespace

void reader::read(const msgpack::object& from, bool& value) {
  const auto text = absl::AsciiStrToLower(spelling_of(from).value_or(""));
  const auto number = parse_decimal(text);
  const bool is_bit = number.kind == decimal::form::whole && (number.value == 0 || number.value == 1);
  if (!is_bit && text != "true" && text != "false") throw decode_error{"must be true or false"};
  value = text == "true" || number.value == 1;
}

void reader::read(const msgpack::object& from, std::int64_t& value) {
  if (is_integer(from) && (from.via.i64 < 0) == (from.type == msgpack::type::NEGATIVE_INTEGER)) {
    value = from.via.i64;
    return;
  }
  if (from.is_nil()) throw decode_error{"must be a whole number, not null"};
  const auto text = spelling_of(from).value_or("");
  const auto number = parse_decimal(text);
  if (number.kind == decimal::form::too_large) throw decode_error{"is too large"};
  // In much of the world, the text "1.000" is a thousand.
  const bool ambiguous = from.type == msgpack::type::STR && text.ends_with(".000");
  if (number.kind != decimal::form::whole || ambiguous) {
    throw decode_error{"must be a whole number, with no separator between its digits"};
  }
  value = number.value;
}

void reader::read(const msgpack::object& from, double& value) {
  // A packer may write a whole number as an integer.
  if (!is_integer(from) && from.type != msgpack::type::FLOAT64) throw decode_error{"must be a number"};
  value = is_integer(from) ? static_cast<double>(from.via.i64) : from.via.f64;
}

void reader::read(const msgpack::object& from, std::string& value) {
  value = text_of(from);
}

void reader::read(const msgpack::object& from, timestamp& value) {
  std::int64_t milliseconds = 0;
  read(from, milliseconds);
  value = timestamp{std::chrono::milliseconds{milliseconds}};
}

void reader::read(const msgpack::object& from, std::chrono::seconds& value) {
  std::int64_t seconds = 0;
  read(from, seconds);
  value = std::chrono::seconds{seconds};
}

void reader::read(const msgpack::object& from, economy::cycle& value) {
  const auto length = parse_cycle(text_of(from));
  if (!length) reject_name(text_of(from));
  value = *length;
}

void reader::read(const msgpack::object& from, absl::TimeZone& value) {
  const auto zone = load_time_zone(std::string{text_of(from)});
  if (!zone)
    throw decode_error{fmt::format("{} is not in this machine's time zone data", in_quotes(text_of(from)))};
  value = *zone;
}

void reader::read(const msgpack::object& from, operation& value) {
  const auto index = economy::op_named(text_of(from));
  if (!index) {
    std::vector<std::string_view> sendable;
    for (const auto& each : economy::op_summaries) {
      if (each.kind != economy::op_kind::by_time && !each.migrates) sendable.push_back(each.name);
    }
    throw decode_error{
        fmt::format("{} is unknown; the ops are {}", in_quotes(text_of(from)), fmt::join(sendable, ", "))};
  }
  value = blank<operation>(*index);
}

void reader::read(const msgpack::object& from, error_code& value) {
  value = named<error_code>(text_of(from)).value_or(error_code::other);
}

void reader::read(const msgpack::object& from, id_field<std::string>& value) {
  if (from.type != written_number && !is_integer(from)) {
    value.text = text_of(from);
    if (value.text.empty() && !value.may_be_empty) throw decode_error{"is empty: for none, leave it out"};
    return;
  }
  value.text = spelling_of(from).value();
  if (value.text.find_first_of(".eE") == std::string::npos) return;
  const auto number = parse_decimal(value.text);
  if (number.kind != decimal::form::whole || number.padded) {
    throw decode_error{
        fmt::format("{} may have been rounded: write the id in quotes", in_quotes(value.text))};
  }
  value.text = fmt::to_string(number.value);
}

void reader::read(const msgpack::object& from, id_list<std::vector<std::string>>& list) {
  if (from.type == msgpack::type::STR) {
    list.ids = absl::StrSplit(std::string{text_of(from)}, ',', absl::SkipWhitespace{});
    for (auto& id : list.ids) absl::StripAsciiWhitespace(&id);
    return;
  }
  for (const auto& element : elements_of(from)) {
    id_field id{list.ids.emplace_back()};
    read(element, id);
  }
}

void reader::read(const msgpack::object& from, labels<std::map<std::string, std::string>>& value) {
  for (const auto& member : members_of(from)) {
    if (member.val.is_nil()) continue;
    auto text = spelling_of(member.val);
    if (!text) reject_within(text_of(member.key), decode_error{"must be text"});
    if (const auto number = parse_decimal(*text);
        member.val.type == written_number && number.kind == decimal::form::whole) {
      text = fmt::to_string(number.value);
    }
    if (!value.pairs.emplace(text_of(member.key), std::move(*text)).second)
      reject_repeat(text_of(member.key));
  }
}

void reader::read(const msgpack::object& from, spelt_out<std::optional<timestamp>>& time) {
  const auto text = spelling_of(from).value_or("");
  time.value = parse_time(text);
  if (time.value) return;
  throw decode_error{
      fmt::format(R"(must be a time with an offset, such as "2027-01-15T09:00:00Z", on a day that exists{})",
                  text.size() > 6 && text[text.size() - 6] == ' ' ? "; in a URL, write + as %2B" : "")};
}

void reader::read(const msgpack::object& from, spelt_out<std::optional<std::chrono::seconds>>& length) {
  length.value = parse_duration(spelling_of(from).value_or(""));
  if (!length.value) throw decode_error{R"(must be a whole number with s, m, h or d, from "1s" to "3650d")"};
}

void reader::read(const msgpack::object& from, lifetime<std::optional<std::chrono::seconds>>& length) {
  const auto text = spelling_of(from).value_or("");
  length.value = text == "ever" ? new_item::for_good : parse_duration(text);
  if (!length.value)
    throw decode_error{R"(must be "ever", or a whole number with s, m, h or d, from "1s" to "3650d")"};
}

void reader::read(const msgpack::object& from, smallest_units<amount>& money) {
  // By ISO 4217 these have no smaller unit, so 1600.0 can mean only one thing.
  constexpr auto undivided =
      std::to_array<std::string_view>({"BIF", "CLP", "DJF", "GNF", "ISK", "JPY", "KMF", "KRW", "PYG", "RWF",
                                       "UGX", "VND", "VUV", "XAF", "XOF", "XPF"});
  const auto text = is_integer(from) ? "" : spelling_of(from).value_or("");
  if (text.find_first_of(".,") != std::string::npos && std::ranges::count(undivided, money.currency) == 0)
    throw decode_error{"must be in the currency's smallest unit, with no point: 999 for $9.99"};
  read(from, money.value);
}

void reader::read(const msgpack::object& from, never_null<std::optional<amount>>& count) {
  if (!count.is_money) return read(from, count.value.emplace());
  const std::string any_currency;
  smallest_units<amount> money{count.value.emplace(), any_currency};
  read(from, money);
}

std::span<const msgpack::object> reader::read_list(const msgpack::object& from, const char* if_short,
                                                   auto&... values) const {
  const auto parts = elements_of(from);
  if (parts.size() < sizeof...(values)) throw decode_error{if_short};
  auto next = parts.begin();
  (read(*next++, values), ...);
  return {next, parts.end()};
}

void reader::read(const msgpack::object& from, economy::ledger_line& line) const {
  read_list(from, "a ledger line must hold an asset, a change and a balance", line.asset, line.change,
            line.balance_after);
}

void reader::read(const msgpack::object& from, economy::lot& units) const {
  const auto rest =
      read_list(from, "a lot must hold its units, a time and a step", units.units, units.at, units.step);
  std::int64_t delay = 0;
  if (!rest.empty()) read(rest.front(), delay);
  units.delay = std::chrono::milliseconds{delay};
  if (units.units < 1 || units.step.count() < 0 || delay < 0) throw decode_error{"a lot is out of range"};
}

void reader::read(const msgpack::object& from, economy::paid_lot& lot) const {
  read_list(from, "a paid lot must hold a slot, units, money, a currency and a store", lot.slot, lot.units,
            lot.money, lot.currency, lot.store);
  if (!economy::is_in_range(lot)) throw decode_error{"a paid lot is out of range"};
}

void reader::read(const msgpack::object& from, economy::lot_change& change) const {
  read_list(from, "a change to a paid lot must have six parts", change.flow, change.units, change.money,
            change.left, change.hold, change.came_from);
  if (std::min(change.units, change.money) < -max_amount || std::max(change.units, change.money) > max_amount)
    throw decode_error{"a change to a paid lot is out of range"};
}

void reader::read(const msgpack::object& from, economy::record& value) const {
  const auto members = members_of(from);
  if (members.size() != 1) throw decode_error{"a record must have one field"};
  const auto* name = std::ranges::find(economy::record_names, text_of(members.front().key));
  if (name == economy::record_names.end()) reject_name(text_of(members.front().key));
  value = blank<economy::record>(static_cast<std::size_t>(name - economy::record_names.begin()));
  object(from, [&](auto& visitor) { describe(visitor, value); });
}

void reader::read(const msgpack::object& from, short_draws<std::vector<draw>>& draws) const {
  for (const auto& element : elements_of(from)) {
    const auto parts = elements_of(element);
    draw next;
    if (parts.size() == 4) {
      read(parts[2], next.table);
      read(parts[3], next.pity);
    } else if (parts.size() == 2 && !draws.list.empty()) {
      next.table = draws.list.back().table;
      for (const auto& [counter, count] : draws.list.back().pity)
        next.pity[counter] = std::min(count, max_amount) + 1;
    } else {
      throw decode_error{"a draw must hold its entries, its grants, its table and its counts"};
    }
    read(parts[0], next.entries);
    read(parts[1], next.grants);
    draws.list.push_back(std::move(next));
  }
}

void reader::read(const msgpack::object& from, std::vector<request>& steps) const {
  for (const auto& element : elements_of(from)) {
    try {
      read(element, steps.emplace_back());
      // An id that the caller forgot to fill in would otherwise charge the batch's account.
      const auto names_account = [](const msgpack::object_kv& member) {
        return text_of(member.key) == "account" && !member.val.is_nil();
      };
      if (steps.back().account.empty() && std::ranges::any_of(members_of(element), names_account))
        throw decode_error{"account is empty: leave it out to mean the batch's"};
    } catch (const decode_error& cause) {
      throw decode_error{economy::in_step(steps.size() - 1, cause.what())};
    }
  }
}

reader::fields::fields(const reader& owner, const msgpack::object& from)
    : reader_(owner), members_(members_of(from)) {
  if (members_.size() > read_.size()) throw decode_error{"has too many fields"};
}

const msgpack::object_kv* reader::fields::take(std::string_view name) {
  const msgpack::object_kv* found = nullptr;
  for (std::size_t index = 0; index < members_.size(); ++index) {
    if (text_of(members_[index].key) != name) continue;
    if (found != nullptr) reject_repeat(name);
    found = &members_[index];
    read_.set(index);
  }
  return found;
}

void reader::fields::reject_unread() const {
  for (std::size_t index = 0; index < members_.size(); ++index) {
    if (read_.test(index)) continue;
    const auto& [name, value] = members_[index];
    if (!is_left_blank(text_of(name), value))
      throw unknown_field{fmt::format("unknown field {}", in_quotes(text_of(name)))};
  }
}

bool reader::has_only_null(const msgpack::object& from) {
  return from.is_nil() ||
         (from.type == msgpack::type::MAP && from.via.map.size == 1 && from.via.map.ptr->val.is_nil());
}

msgpack::object reader::as_object(const msgpack::object& from, std::string_view name,
                                  msgpack::object_kv& only) {
  if (from.type == msgpack::type::MAP) return from;
  only.key.type = msgpack::type::STR;
  only.key.via.str = {static_cast<std::uint32_t>(name.size()), name.data()};
  only.val = from;
  msgpack::object whole;
  whole.type = msgpack::type::MAP;
  whole.via.map = {1, &only};
  return whole;
}

std::string_view reader::text_of(const msgpack::object& from) {
  if (from.type != msgpack::type::STR) throw decode_error{"must be text"};
  return {from.via.str.ptr, from.via.str.size};
}

std::span<const msgpack::object> reader::elements_of(const msgpack::object& from) {
  if (from.type != msgpack::type::ARRAY) throw decode_error{"must be a list"};
  return {from.via.array.ptr, from.via.array.size};
}

std::span<const msgpack::object_kv> reader::members_of(const msgpack::object& from) {
  if (from.type == msgpack::type::ARRAY && from.via.array.size == 0) return {};
  if (from.type != msgpack::type::MAP) throw decode_error{"must be an object"};
  return {from.via.map.ptr, from.via.map.size};
}

void reader::reject_name(std::string_view name) {
  throw decode_error{fmt::format("{} is unknown", in_quotes(name))};
}

void reader::reject_repeat(std::string_view field) {
  throw decode_error{fmt::format("repeated field {}", in_quotes(field))};
}

void reader::reject_missing(std::string_view field) {
  throw decode_error{fmt::format("missing field {}", in_quotes(field))};
}

void reader::reject_element(std::size_t index, const decode_error& cause) {
  throw decode_error{fmt::format("element {}: {}", index, cause.what())};
}

void reader::reject_within(std::string_view field, const decode_error& cause) {
  throw decode_error{fmt::format("{}: {}", in_quotes(field), cause.what())};
}

}  // namespace bursar::codec
