#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "cli/tables.hpp"
#include "codec/json.hpp"
#include "persistence/checkup/checkup.hpp"

namespace bursar::cli {
namespace {

struct doctor_options {
  database_options database;
  bool json = false;
};

int run_doctor(const doctor_options& given) {
  using persistence::health;
  const setup around{given.database, purpose::inspect};
  table rows{{"CHECK", "STATUS", "MESSAGE"}};
  std::string json;
  bool has_fault = false;
  for (const auto& [check, found, message] : persistence::check_deployment(around.patient_settings())) {
    const auto* status = found == health::ok ? "ok" : found == health::warning ? "warning" : "fault";
    has_fault = has_fault || found == health::fault;
    rows.push_back({std::string{check}, status, metrics::printable(message)});
    json += fmt::format(R"({{"check":"{}","status":"{}","message":{}}})", check, status,
                        codec::json_string(rows.back().back())) +
            '\n';
  }
  print(given.json ? json : lay_out(rows));
  return has_fault ? EXIT_FAILURE : EXIT_SUCCESS;
}

}  // namespace

void add_doctor(command_group program) {
  auto [doctor, given] =
      program.add("doctor", "Say what is wrong with a deployment, and how to mend it", run_doctor);
  doctor.add_flag("--json", given.json, "Print one JSON object a line");
}

}  // namespace bursar::cli
