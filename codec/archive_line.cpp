// A line has the entry's event, and beside it only those columns that don't follow from that. So the common
// line compresses to little. A row that wouldn't come back byte for byte is added whole.
#include "codec/archive_line.hpp"

#include <absl/strings/escaping.h>
#include <boost/endian/conversion.hpp>

#include "codec/json.hpp"
#include "codec/json_output.hpp"
#include "codec/reader.hpp"
#include "codec/writer.hpp"
#include "economy/request/form.hpp"

namespace bursar::codec {
namespace {

/// An empty list.
constexpr std::string_view no_records = "\x90";

/// Those that aren't text are in base64.
struct other_columns {
  std::string notes{};
  std::string remarks{};
  /// Without the checksum. Empty for `no_records`, and "" for a row of schema 1.
  std::optional<std::string> records{};
  std::string whole_row{};

  static void fields(auto& v, auto& x) {
    v.optional("stored_notes", x.notes);
    v.optional("stored_remarks", x.remarks);
    v.optional("stored_records", x.records);
    v.optional("stored_row", x.whole_row);
  }
};

std::string from_base64(const std::string& text) {
  std::string bytes;
  if (!absl::Base64Unescape(text, &bytes)) throw decode_error{"it has a field that isn't base64"};
  return bytes;
}

transaction shown_in_archive(const economy::entry& stored) {
  auto shown = economy::to_transaction(stored);
  shown.result.account.clear();
  if (stored.kind() != economy::entry_kind::batch) return shown;
  // Its steps have lines of their own, and a sum must count each change once.
  auto& net = shown.result;
  for (auto* each :
       {&net.changes, &net.balances, &net.discarded, &net.shortfall, &net.repaid, &net.converted})
    each->clear();
  net.items.clear();
  return shown;
}

std::string write_line(const row& stored, const economy::entry* decoded, const other_columns& others) {
  return escape_controls(write_fields<json_output>([&](auto& v) {
    v.required("account", stored.account);
    v.required("sequence", stored.sequence);
    if (decoded != nullptr) {
      v.required("id", stored.transaction + ":" + stored.account);
      const auto shown = shown_in_archive(*decoded);
      describe(v, shown);
      v.optional("has_steps", decoded->kind() == economy::entry_kind::batch);
    }
    other_columns::fields(v, others);
  }));
}

bool gives_back(std::string_view line, const row& stored) try {
  return from_archive_line(line) == stored;
} catch (const decode_error&) {
  return false;
}

/// All but the remarks and the records.
economy::entry read_event(const msgpack::object& line) {
  economy::entry shown;
  request asked;
  std::string time;
  amounts changes;
  amounts balances;
  reader{unknown_fields::ignored}.object(line, [&](auto& v) {
    v.required("account", shown.account);
    v.required("sequence", shown.sequence);
    v.required("transaction", shown.transaction);
    v.required("version", shown.version);
    v.required("time", time);
    v.required("catalog_version", shown.catalog_version);
    v.optional("changes", changes);
    v.optional("balances", balances);
    v.optional("batch", shown.batch);
    v.required("request", asked);
  });
  shown.time = parse_time(time).value_or(timestamp{});
  for (const auto& [asset, change] : changes) shown.lines.push_back({asset, change, balances[asset]});
  if (asked.account.empty()) asked.account = shown.account;
  shown.request = std::make_shared<const request>(std::move(asked));
  return shown;
}

row read_row(std::string_view text) {
  msgpack::zone zone;
  const auto line = parse_json(text, zone);
  other_columns others;
  reader{unknown_fields::ignored}.object(line, [&](auto& v) { other_columns::fields(v, others); });
  if (!others.whole_row.empty()) return unpack_row(from_base64(others.whole_row));
  auto entry = read_event(line);
  const auto remarks = from_base64(others.remarks);
  if (!remarks.empty()) reader{}.read(parse_msgpack(remarks, zone), entry.remarks);
  auto stored = encode(entry);
  stored.notes = std::move(others.notes);
  stored.remarks = remarks;
  if (others.records != "")
    set_records(stored, others.records ? from_base64(*others.records) : std::string{no_records});
  return stored;
}

}  // namespace

std::string to_archive_line(const row& stored, const economy::entry* decoded) {
  if (decoded != nullptr) {
    other_columns others{stored.notes, absl::Base64Escape(stored.remarks)};
    if (const auto records = without_checksum(stored.records); records != no_records)
      others.records = absl::Base64Escape({records.data(), records.size()});
    if (auto line = write_line(stored, decoded, others); gives_back(line, stored)) return line;
  }
  const other_columns whole{.whole_row = absl::Base64Escape(pack(stored))};
  for (const auto* shown : {decoded, static_cast<const economy::entry*>(nullptr)}) {
    if (auto line = write_line(stored, shown, whole); gives_back(line, stored)) return line;
  }
  throw error{fmt::format("row {} of account {} can't be written as JSON", stored.sequence,
                          economy::in_quotes(stored.account))};
}

row from_archive_line(std::string_view text) {
  auto stored = read_row(text);
  // No line could be written for it again.
  if (const auto fault = economy::data_fault(stored.account)) throw decode_error{"its account " + *fault};
  return stored;
}

position place_of_archive_line(std::string_view line) {
  // Within text, the quotes would be escaped.
  constexpr std::string_view second_field = R"(","sequence":)";
  const auto at = line.find(second_field);
  if (at == std::string_view::npos) throw decode_error{"a line doesn't start with an account and a sequence"};
  msgpack::zone zone{1000};
  position place;
  const auto start = line.substr(0, line.find(',', at + second_field.size()));
  reader{}.read(parse_json(std::string{start} + '}', zone), place);
  return place;
}

std::string as_in_archive_line(const std::string& text) {
  return escape_controls(json_string(text));
}

bool may_hide_its_fields(std::string_view line) {
  return line.find(R"("stored_row":)") != std::string_view::npos;
}

std::int64_t digest_without_notes(row stored) {
  stored.notes.clear();
  return static_cast<std::int64_t>(
      boost::endian::load_big_u40(reinterpret_cast<const unsigned char*>(digest(pack(stored)).data())));
}

}  // namespace bursar::codec
