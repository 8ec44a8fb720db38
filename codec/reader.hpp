// Reads any described value from a msgpack object. JSON is parsed into the same objects.
#pragma once

#include <bitset>
#include <span>
#include <string>

#include <msgpack/object.hpp>

#include "codec/decode_error.hpp"
#include "codec/names.hpp"
#include "codec/shapes.hpp"

namespace bursar::codec {

/// Only text that operators may edit in SQL can have fields that are ignored.
enum class unknown_fields { rejected, ignored };

/// The type of a JSON number that isn't a plain 64-bit integer. It holds the number's text, as a STR does.
inline constexpr auto written_number = msgpack::type::BIN;

/// Each function throws `decode_error`.
///
/// Languages write one value in several ways, and each that has one exact meaning is read as that value:
/// `100.0`, `1e2` and `"100"`; `1` and `"true"`; `[]` for an empty object; `""` and null for none.
class reader {
 public:
  explicit reader(unknown_fields policy = unknown_fields::rejected) : policy_(policy) {}

  /// Reads the fields that `describe_fields(visitor)` names.
  void object(const msgpack::object& from, const auto& describe_fields) const {
    fields visitor{*this, from};
    describe_fields(visitor);
    if (policy_ == unknown_fields::rejected) visitor.reject_unread();
  }

  template <class T>
  void read(const msgpack::object& from, T& value) const {
    if constexpr (std::is_enum_v<T>) {
      const auto known = named<T>(text_of(from));
      if (!known) reject_name(text_of(from));
      value = *known;
    } else if constexpr (requires { T::short_field; }) {
      msgpack::object_kv only;
      object(as_object(from, T::short_field, only), [&](auto& visitor) { describe(visitor, value); });
    } else {
      object(from, [&](auto& visitor) { describe(visitor, value); });
    }
  }

  static void read(const msgpack::object&, bool&);
  static void read(const msgpack::object&, std::int64_t&);
  static void read(const msgpack::object&, double&);
  static void read(const msgpack::object&, std::string&);
  static void read(const msgpack::object&, timestamp&);
  static void read(const msgpack::object&, std::chrono::seconds&);
  static void read(const msgpack::object&, economy::cycle&);
  static void read(const msgpack::object&, absl::TimeZone&);
  static void read(const msgpack::object&, operation&);
  static void read(const msgpack::object&, error_code&);
  static void read(const msgpack::object&, id_field<std::string>&);
  static void read(const msgpack::object&, id_list<std::vector<std::string>>&);
  static void read(const msgpack::object&, labels<std::map<std::string, std::string>>&);
  static void read(const msgpack::object&, spelt_out<std::optional<timestamp>>&);
  static void read(const msgpack::object&, spelt_out<std::optional<std::chrono::seconds>>&);
  static void read(const msgpack::object&, lifetime<std::optional<std::chrono::seconds>>&);
  static void read(const msgpack::object&, smallest_units<amount>&);
  static void read(const msgpack::object&, never_null<std::optional<amount>>&);

  void read(const msgpack::object&, economy::ledger_line&) const;
  void read(const msgpack::object&, economy::lot&) const;
  void read(const msgpack::object&, economy::paid_lot&) const;
  void read(const msgpack::object&, economy::lot_change&) const;
  void read(const msgpack::object&, economy::record&) const;
  void read(const msgpack::object&, short_draws<std::vector<draw>>&) const;
  void read(const msgpack::object&, std::vector<request>& steps) const;

  template <class List>
  void read(const msgpack::object& from, single<List>& value) const {
    read(from, value.list.emplace_back());
  }

  template <class T>
  void read(const msgpack::object& from, economy::boxed<T>& value) const {
    read(from, value.emplace());
  }

  template <class T>
  void read(const msgpack::object& from, std::optional<T>& value) const {
    read(from, value.emplace());
  }

  template <class T>
  void read(const msgpack::object& from, std::vector<T>& values) const {
    for (const auto& element : elements_of(from)) {
      try {
        read(element, values.emplace_back());
      } catch (const decode_error& cause) {
        reject_element(values.size() - 1, cause);
      }
    }
  }

  template <named_values Map>
  void read(const msgpack::object& from, Map& values) const {
    if constexpr (requires { values.reserve(0); }) values.reserve(members_of(from).size());
    for (const auto& member : members_of(from)) {
      if (requires { Map::mapped_type::null_is_never; } && has_only_null(member.val)) continue;
      const auto [place, is_new] = values.try_emplace(std::string{text_of(member.key)});
      if (!is_new) reject_repeat(place->first);
      read_member(member, place->second);
    }
  }

 private:
  /// The visitor that `describe` is given.
  class fields {
   public:
    fields(const reader&, const msgpack::object&);

    void required(std::string_view name, auto& field) {
      const auto* member = take(name);
      if (member == nullptr) reject_missing(name);
      reader_.read_member(*member, field);
    }

    void optional(std::string_view name, auto& field, bool /*shown*/ = true) {
      const auto* member = take(name);
      // Null means "none". A number that has a default is never none: JavaScript writes NaN as null.
      using type = std::remove_cvref_t<decltype(field)>;
      const bool takes_null =
          !std::is_same_v<type, std::int64_t> && !std::is_same_v<type, never_null<std::optional<amount>>>;
      if (member != nullptr && !(takes_null && member->val.is_nil())) reader_.read_member(*member, field);
    }

    void reject_unread() const;

   private:
    const msgpack::object_kv* take(std::string_view name);

    const reader& reader_;
    std::span<const msgpack::object_kv> members_;
    std::bitset<64> read_;
  };

  void read_member(const msgpack::object_kv& member, auto& value) const {
    try {
      read(member.val, value);
    } catch (const decode_error& cause) {
      reject_within(text_of(member.key), cause);
    }
  }

  /// Reads a list's first elements, and returns the rest.
  std::span<const msgpack::object> read_list(const msgpack::object&, const char* if_short,
                                             auto&... values) const;

  /// An object as it is, and any other value as the `only` member of one.
  static msgpack::object as_object(const msgpack::object&, std::string_view name, msgpack::object_kv& only);
  /// Null, or an object whose one member is null.
  static bool has_only_null(const msgpack::object&);
  static std::string_view text_of(const msgpack::object&);
  static std::span<const msgpack::object> elements_of(const msgpack::object&);
  static std::span<const msgpack::object_kv> members_of(const msgpack::object&);
  [[noreturn]] static void reject_name(std::string_view);
  [[noreturn]] static void reject_repeat(std::string_view field);
  [[noreturn]] static void reject_missing(std::string_view field);
  [[noreturn]] static void reject_element(std::size_t index, const decode_error& cause);
  [[noreturn]] static void reject_within(std::string_view field, const decode_error& cause);

  unknown_fields policy_;
};

/// Each is bounded in depth and by the size of its input. The object points into `zone` and the input.
msgpack::object parse_msgpack(std::string_view bytes, msgpack::zone&);
msgpack::object parse_json(std::string_view text, msgpack::zone&);

}  // namespace bursar::codec
