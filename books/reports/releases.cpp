#include "books/reports/releases.hpp"

#include <fmt/format.h>

#include "codec/json.hpp"
#include "codec/time.hpp"

namespace bursar::books {
namespace {

std::string signature_json(const signature& said) {
  return fmt::format(R"("operator":{},"reason":{})", codec::json_string(said.operator_name),
                     codec::json_string(said.reason));
}

std::string release_json(const listed_release& listed) {
  const auto& row = listed.row;
  auto json = fmt::format(R"({{"version":{},"state":"{}","published_at":"{}","at":"{}",{})", row.version,
                          listed.state, codec::format_time(row.time),
                          codec::format_time(row.release.at.value_or(row.time)),
                          signature_json(row.release.signature));
  if (row.release.reverts != 0) json += fmt::format(R"(,"reverts":{})", row.release.reverts);
  if (const auto& cancelled = row.cancelled)
    json += fmt::format(R"(,"cancelled":{{"at":"{}",{}}})", codec::format_time(cancelled->time),
                        signature_json(cancelled->signature));
  return json + '}';
}

}  // namespace

release_page list_releases(store& db, const calendar_clock& now, std::size_t count, std::int64_t before) {
  const unit_of_work work{db, isolation::snapshot};
  const auto current = read_standing(db, now).version();
  release_page page;
  for (auto& row : db.read(query::publications{count + 1, before})) {
    if (page.versions.size() == count) {
      page.next = page.versions.back().row.version;
      break;
    }
    const auto* state = row.version == current ? "current" : row.version > current ? "scheduled" : "earlier";
    if (row.cancelled) state = "cancelled";
    page.versions.push_back({std::move(row), state});
  }
  return page;
}

std::string to_json(const release_page& page) {
  std::vector<std::string> versions;
  std::ranges::transform(page.versions, std::back_inserter(versions), release_json);
  return codec::escape_controls(fmt::format(R"({{"versions":[{}],"next":{}}})", fmt::join(versions, ","),
                                            page.next ? std::to_string(*page.next) : "null"));
}

std::vector<codec::catalog_change> changes_of_release(store& db, std::int64_t version) {
  const unit_of_work work{db, isolation::patient_snapshot};
  const auto terms = read_catalog_version(db, version);
  if (!terms) throw settings_error{fmt::format("there is no catalog version {}", version)};
  return codec::compare_catalogs(
      read_catalog_version(db, version_before(db, version)).value_or(economy::catalog{}), *terms);
}

}  // namespace bursar::books
