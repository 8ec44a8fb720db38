// How a type names its fields, once for reading and writing, in JSON and in msgpack. For each field it calls
//   v.required(name, field)
//   v.optional(name, field)         written unless it is empty, zero or false
//   v.optional(name, field, shown)  written if `shown`
// A reader leaves a missing optional field as it is. The names are stored, so they never change.
#pragma once

#include <string_view>
#include <type_traits>

namespace bursar::economy {

/// Marks text that may be given as an integer.
template <class String>
struct id_field {
  String& text;
  /// Otherwise "" is taken for an id that the caller forgot to fill in.
  bool may_be_empty = true;
};

template <class String>
id_field(String&) -> id_field<String>;

template <class V>
void optional_id(V& v, std::string_view name, auto& text) {
  id_field field{text};
  v.optional(name, field, !text.empty());
}

/// For an account whose absence has an effect of its own, such as to destroy what it would get.
template <class V>
void optional_account(V& v, std::string_view name, auto& text) {
  id_field<std::remove_reference_t<decltype(text)>> field{text, false};
  v.optional(name, field, !text.empty());
}

/// Marks ids that may also be given as one text with commas between them, as in a URL.
template <class List>
struct id_list {
  List& ids;
};

template <class V, class List>
void optional_ids(V& v, std::string_view name, List& ids) {
  id_list<List> field{ids};
  v.optional(name, field, !ids.empty());
}

/// Marks a time or a duration that is text in every format, since a bare number could be of any unit.
template <class Value>
struct spelt_out {
  Value& value;
};

template <class V>
void optional_spelt_out(V& v, std::string_view name, auto& value) {
  spelt_out<std::remove_reference_t<decltype(value)>> field{value};
  v.optional(name, field, value.has_value());
}

/// Marks a duration that is spelt out, or "ever" for `new_item::for_good`.
template <class Value>
struct lifetime {
  Value& value;
};

/// Marks real money, where "10.00" is far more likely dollars than cents.
template <class Number>
struct smallest_units {
  Number& value;
  const std::string& currency;
};

template <class Optional>
struct never_null {
  Optional& value;
  /// It is real money, in a currency that the request doesn't name.
  bool is_money = false;
};

/// For a number whose absence means "all", so that null, which may have been NaN, must not pass for it.
template <class V, class Optional>
void optional_count(V& v, std::string_view name, Optional& count) {
  never_null<Optional> field{count};
  v.optional(name, field, count.has_value());
}

template <class V, class Optional>
void optional_money(V& v, std::string_view name, Optional& money) {
  never_null<Optional> field{money, true};
  v.optional(name, field, money.has_value());
}

template <class V>
void required_id(V& v, std::string_view name, auto& text) {
  id_field field{text};
  v.required(name, field);
}

}  // namespace bursar::economy
