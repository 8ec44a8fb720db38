// Writes any described value through an output: `json_output` or `msgpack_output`.
#pragma once

#include <string>

#include <fmt/format.h>

#include "codec/names.hpp"
#include "codec/shapes.hpp"
#include "codec/time.hpp"

namespace bursar::codec {

/// Calls `visit(name, field)` for each field that is to be written.
template <class Visit>
struct shown_fields {
  Visit visit;

  void required(std::string_view name, const auto& field) { visit(name, field); }

  void optional(std::string_view name, const auto& field, bool shown) {
    if (shown) visit(name, field);
  }

  void optional(std::string_view name, const auto& field) {
    if constexpr (requires { field.empty(); }) {
      optional(name, field, !field.empty());
    } else {
      optional(name, field, static_cast<bool>(field));
    }
  }
};

template <class Visit>
shown_fields(Visit) -> shown_fields<Visit>;

template <class Output>
class writer {
 public:
  explicit writer(fmt::memory_buffer& bytes) : out_(bytes) {}

  /// Writes as one object the fields that `describe_fields(visitor)` names.
  void object(const auto& describe_fields) {
    std::size_t size = 0;
    if constexpr (Output::needs_sizes) {
      shown_fields count{[&](std::string_view, const auto&) { ++size; }};
      describe_fields(count);
    }
    out_.begin_object(size);
    shown_fields put{[this](std::string_view name, const auto& field) {
      out_.text(name);
      this->write(field);
    }};
    describe_fields(put);
    out_.end_object();
  }

  template <class T>
  void write(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      out_.text(name_of(value));
    } else {
      object([&](auto& fields) { describe(fields, value); });
    }
  }

  void write(bool value) { out_.boolean(value); }
  void write(std::int64_t value) { out_.integer(value); }
  void write(double value) { out_.real(value); }
  void write(const std::string& value) { out_.text(value); }
  void write(timestamp value) { out_.time(value); }
  void write(std::chrono::seconds value) { out_.integer(value.count()); }
  void write(const economy::cycle& value) { out_.text(format_cycle(value)); }
  void write(const absl::TimeZone& value) { out_.text(value.name()); }
  void write(const operation& value) { out_.text(economy::op_names.at(value.index())); }
  void write(const id_field<const std::string>& value) { out_.text(value.text); }
  void write(const id_list<const std::vector<std::string>>& list) { write(list.ids); }

  void write(const spelt_out<const std::optional<timestamp>>& time) {
    out_.text(format_time(time.value.value()));
  }

  void write(const spelt_out<const std::optional<std::chrono::seconds>>& length) {
    out_.text(format_duration(length.value.value()));
  }

  void write(const lifetime<const std::optional<std::chrono::seconds>>& length) {
    out_.text(length.value == new_item::for_good ? "ever" : format_duration(length.value.value()));
  }

  void write(const smallest_units<const amount>& money) { write(money.value); }
  void write(const never_null<const std::optional<amount>>& count) { write(count.value); }

  template <class Map>
  void write(const labels<Map>& value) {
    write(value.pairs);
  }

  template <class List>
  void write(const single<List>& value) {
    write(value.list.front());
  }

  template <class T>
  void write(const std::optional<T>& value) {
    if (value) {
      write(*value);
    } else {
      out_.null();
    }
  }

  template <class T>
  void write(const economy::boxed<T>& value) {
    write(*value);
  }

  void write(const economy::ledger_line& line) { write_list(line.asset, line.change, line.balance_after); }

  void write(const short_draws<const std::vector<draw>>& draws) {
    out_.begin_array(draws.list.size());
    for (const draw* before = nullptr; const auto& each : draws.list) {
      if (before != nullptr && is_as_expected(each, *before)) {
        write_list(each.entries, each.grants);
      } else {
        write_list(each.entries, each.grants, each.table, each.pity);
      }
      before = &each;
    }
    out_.end_array();
  }

  void write(const economy::lot& units) {
    if (units.delay.count() == 0) return write_list(units.units, units.at, units.step);
    write_list(units.units, units.at, units.step, std::int64_t{units.delay.count()});
  }

  void write(const economy::paid_lot& lot) {
    write_list(lot.slot, lot.units, lot.money, lot.currency, lot.store);
  }

  void write(const economy::lot_change& change) {
    write_list(change.flow, change.units, change.money, change.left, change.hold, change.came_from);
  }

  template <class T>
  void write(const std::vector<T>& values) {
    out_.begin_array(values.size());
    for (const auto& value : values) write(value);
    out_.end_array();
  }

  template <named_values Map>
  void write(const Map& values) {
    out_.begin_object(values.size());
    for (const auto& [name, value] : values) {
      out_.text(name);
      write(value);
    }
    out_.end_object();
  }

 private:
  void write_list(const auto&... values) {
    out_.begin_array(sizeof...(values));
    (write(values), ...);
    out_.end_array();
  }

  Output out_;
};

template <class Output>
std::string write(const auto& value) {
  fmt::memory_buffer bytes;
  writer<Output>{bytes}.write(value);
  return fmt::to_string(bytes);
}

template <class Output>
std::string write_fields(const auto& describe_fields) {
  fmt::memory_buffer bytes;
  writer<Output>{bytes}.object(describe_fields);
  return fmt::to_string(bytes);
}

}  // namespace bursar::codec
