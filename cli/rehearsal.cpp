#include "cli/rehearsal.hpp"

#include "cli/setup.hpp"
#include "metrics/standard_error.hpp"

namespace bursar::cli {
namespace {

/// By a sample of its rows.
bool has_real_time(settings chosen) {
  constexpr std::size_t sampled = 1024;
  // What opening the database has to say has been said.
  chosen.log = [](log_level, std::string_view) {};
  chosen.registry = nullptr;
  const auto db = administration{chosen}.connect();
  const persistence::unit_of_work transaction{*db, persistence::isolation::latest};
  return std::ranges::any_of(db->scan_rows({}, sampled), [](const codec::row& row) {
    try {
      return !codec::decode(row).remarks.rehearsed;
    } catch (const codec::decode_error&) {
      return false;  // That is for the audit to name.
    }
  });
}

}  // namespace

void warn_of_real_time(const settings& chosen) {
  if (!has_real_time(chosen)) return;
  metrics::write_to_standard_error(
      "warning: this database has been written by the real clock, and what --now writes is just as final: "
      "a claim or a purchase at a later time bars the next until then (`reset` mends that), and what lapses "
      "is gone");
}

}  // namespace bursar::cli
