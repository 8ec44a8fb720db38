#include "tests/fuzz/targets.hpp"

#include <absl/strings/str_split.h>

#include "cli/catalog/sheet.hpp"
#include "cli/payout/sheet.hpp"
#include "codec/account_line.hpp"
#include "codec/address.hpp"
#include "codec/archive_line.hpp"
#include "codec/catalog/document.hpp"
#include "codec/catalog_file.hpp"
#include "codec/json.hpp"
#include "codec/recent_balances.hpp"
#include "codec/time.hpp"
#include "codec/wire.hpp"
#include "economy/catalog/review.hpp"
#include "economy/catalog/succession.hpp"
#include "economy/log/account.hpp"
#include "economy/moves/arrival.hpp"
#include "economy/moves/faults.hpp"
#include "persistence/mysql/server_address.hpp"
#include "tests/support/workload.hpp"

namespace bursar::test {
namespace {

constexpr const char* between_columns = "\n|\n";
constexpr std::array fuzzed_columns{&codec::row::account, &codec::row::transaction, &codec::row::key,
                                    &codec::row::request, &codec::row::lines,       &codec::row::remarks,
                                    &codec::row::notes,   &codec::row::records,     &codec::row::batch};

void require_same(bool is_same) {
  if (!is_same) throw std::logic_error{"a value changed as it was written and read again"};
}

/// `use` gets what `parse` returns, and may not throw.
template <class Rejection = codec::decode_error>
bool if_parsed(const auto& parse, const auto& use) {
  std::optional<decltype(parse())> value;
  try {
    value.emplace(parse());
  } catch (const Rejection&) {
    return false;
  }
  use(*value);
  return true;
}

template <class Rejection = codec::decode_error>
bool parses(const auto& parse) {
  return if_parsed<Rejection>(parse, [](const auto& /*value*/) {});
}

bool fuzz_request(std::string_view bytes) {
  const auto parsed = codec::parse_request(bytes);
  if (const auto* invalid = std::get_if<result>(&parsed)) return to_json(*invalid).empty();
  const auto& asked = std::get<request>(parsed);
  if (codec::request_fault(asked)) return false;
  require_same(std::get<request>(codec::parse_request(codec::to_json(asked))) == asked);
  require_same(codec::request_from_wire(codec::to_wire(asked)) == asked);
  return true;
}

bool fuzz_wire(std::string_view bytes) {
  return if_parsed([&] { return codec::request_from_wire(bytes); },
                   [](const request& asked) {
                     if (!codec::request_fault(asked))
                       require_same(codec::request_from_wire(codec::to_wire(asked)) == asked);
                   }) ||
         if_parsed([&] { return codec::reply_from_wire(bytes); },
                   [](const codec::wire_reply& reply) { to_json(reply.result); });
}

bool fuzz_row(std::string_view bytes) {
  const std::vector<std::string> parts = absl::StrSplit(std::string{bytes}, between_columns);
  if (parts.size() != fuzzed_columns.size()) {
    const auto is_mark = [&](const char* kind) {
      return parses([&] { return codec::decode_mark(kind, bytes); });
    };
    return std::ranges::any_of(std::array{"limit", "draws", "lots", "paid", "time"}, is_mark) ||
           parses([&] { return codec::decode_positions(bytes); }) ||
           parses([&] { return codec::decode_recent(bytes); }) ||
           parses([&] { return codec::decode_catalog(bytes); });
  }
  codec::row row;
  row.sequence = 1;
  for (std::size_t column = 0; column < parts.size(); ++column)
    row.*fuzzed_columns.at(column) = parts[column];
  codec::is_intact(row);
  return if_parsed([&] { return codec::decode(row); },
                   [](const economy::entry& stored) {
                     to_json(to_result(stored));
                     economy::account_state state;
                     apply(state, stored);
                   });
}

bool fuzz_archive_line(std::string_view bytes) {
  parses([&] { return codec::place_of_archive_line(bytes); });
  return if_parsed([&] { return codec::from_archive_line(bytes); },
                   [](const codec::row& row) {
                     require_same(codec::from_archive_line(codec::to_archive_line(row, nullptr)) == row);
                   });
}

const economy::catalog& season_terms() {
  static const auto terms = [] {
    auto first =
        economy::succeed({}, codec::parse_catalog(workload::catalog_with_a_season(), "fuzz"), timestamp{});
    first.build_index();
    return first;
  }();
  return terms;
}

bool fuzz_account_line(std::string_view bytes) {
  return if_parsed([&] { return codec::from_account_line(std::string{bytes}); },
                   [](const auto& read) {
                     const auto* whole = std::get_if<economy::portable::account>(&read);
                     if (whole == nullptr || economy::account_fault(*whole, season_terms())) return;
                     const auto again = codec::from_account_line(codec::to_account_line(*whole));
                     const auto id = codec::digest_of(*whole);
                     require_same(codec::digest_of(std::get<economy::portable::account>(again)) == id);
                     economy::plan_opening(*whole, {id}, season_terms());
                   });
}

bool fuzz_catalog(std::string_view bytes) {
  const auto in_pieces = [&] { return codec::parse_catalog(bytes, "fuzz", 1); };
  parses(in_pieces);
  return if_parsed([&] { return codec::parse_catalog(bytes, "fuzz"); },
                   [&](const economy::catalog& terms) {
                     require_same(in_pieces() == terms);
                     economy::review(terms, {});
                     require_same(codec::decode_catalog(codec::encode(terms)) == terms);
                     require_same(codec::parse_catalog(codec::to_toml(terms), "fuzz") == terms);
                   });
}

/// As each kind of sheet in turn, beside a few assets, and as a payout.
bool fuzz_sheet(std::string_view bytes) {
  using enum cli::sheet_kind;
  bool is_taken = parses<error>([&] { return cli::read_sheet(bytes, season_terms()); });
  for (const auto kind : {assets, offers, rewards, entries}) {
    const auto read = [&] {
      codec::catalog_parts parts;
      parts.push_back(std::make_unique<codec::catalog_document>(
          "calendar.time_zone = 'Europe/Berlin'\nassets.gold = {}\nassets.sword = {}", "fuzz.toml"));
      parts.push_back(std::make_unique<cli::catalog_sheet>(bytes, "fuzz.csv", kind));
      return codec::read_catalog(parts);
    };
    is_taken |= if_parsed<codec::faulty_catalog>(read, [](const economy::catalog& terms) {
      require_same(codec::parse_catalog(codec::to_toml(terms), "fuzz") == terms);
    });
  }
  return is_taken;
}

bool fuzz_duration(std::string_view bytes) {
  const auto length = codec::parse_duration(bytes);
  if (length) require_same(codec::parse_duration(codec::format_duration(*length)) == length);
  const auto cycle = codec::parse_cycle(bytes);
  if (cycle) require_same(codec::parse_cycle(codec::format_cycle(*cycle)) == cycle);
  const auto time = codec::parse_time(bytes);
  if (time) require_same(codec::parse_time(codec::format_time(*time)) == time);
  return cycle || time;
}

bool fuzz_url(std::string_view bytes) {
  const std::array taken{parses<settings_error>([&] { return codec::parse_url(bytes, "fuzz"); }),
                         parses<settings_error>([&] { return codec::parse_endpoint(bytes); }),
                         parses<settings_error>([&] { return persistence::mysql::parse_address(bytes); })};
  return std::ranges::count(taken, true) != 0;
}

}  // namespace

const std::map<std::string, fuzz_target>& fuzz_targets() {
  static const std::map<std::string, fuzz_target> all{{"requests", fuzz_request},
                                                      {"wire", fuzz_wire},
                                                      {"rows", fuzz_row},
                                                      {"catalogs", fuzz_catalog},
                                                      {"durations", fuzz_duration},
                                                      {"urls", fuzz_url},
                                                      {"archives", fuzz_archive_line},
                                                      {"accounts", fuzz_account_line},
                                                      {"sheets", fuzz_sheet}};
  return all;
}

std::string as_fuzz_input(const codec::row& row) {
  std::string joined;
  for (const auto column : fuzzed_columns) joined += row.*column + between_columns;
  return joined.substr(0, joined.rfind(between_columns));
}

}  // namespace bursar::test
