// How a type names its fields, once for reading and writing, in JSON and in msgpack. For each field it calls
//   v.required(name, field)
//   v.optional(name, field)         written unless it is empty, zero or false
//   v.optional(name, field, shown)  written if `shown`
// A reader leaves a missing optional field as it is. The names are stored, so they never change.
#pragma once

#include <string_view>

namespace bursar::economy {

/// Marks text that may be given as an integer.
template <class String>
struct id_field {
  String& text;
};

template <class String>
id_field(String&) -> id_field<String>;

template <class V>
void optional_id(V& v, std::string_view name, auto& text) {
  id_field field{text};
  v.optional(name, field, !text.empty());
}

template <class V>
void required_id(V& v, std::string_view name, auto& text) {
  id_field field{text};
  v.required(name, field);
}

}  // namespace bursar::economy
