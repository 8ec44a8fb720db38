#include <fmt/format.h>

#include <bursar/engine.hpp>

#include "actors/engine_access.hpp"
#include "actors/service_handle.hpp"
#include "cli/commands/commands.hpp"
#include "cli/line_order.hpp"
#include "cli/line_reader.hpp"
#include "cli/progress.hpp"
#include "cli/result_printer.hpp"
#include "codec/json.hpp"
#include "metrics/standard_error.hpp"

namespace bursar::cli {
namespace {

struct apply_options {
  database_options database;
  engine_options engine;
  tls_files tls;
  std::string file;
  bool in_order = true;
  std::vector<std::string> nodes;
};

bool restores(const request& asked) {
  const auto* op = std::get_if<refund>(&asked.op);
  return op != nullptr ? op->restore : std::ranges::any_of(economy::steps_in(asked), restores);
}

/// A chargeback, or a lookup by source or item, names no account. So no account's queue keeps it in order
/// with the lines that do.
class lines_in_flight {
 public:
  /// Whether they must be answered first. The request is then among them.
  bool must_end_before(const request& next) {
    const bool stores = economy::may_store(next);
    const auto& others = next.account.empty() ? with_account_ : without_account_;
    const bool must_wait = others.stores || (stores && others.has_any);
    if (must_wait) *this = {};
    auto& own = next.account.empty() ? without_account_ : with_account_;
    own = {true, own.stores || stores};
    return must_wait;
  }

 private:
  struct group {
    bool has_any = false;
    bool stores = false;
  };

  group with_account_;
  group without_account_;
};

/// False if a signal cut it short.
bool send_lines(line_reader& lines, service& target, line_order& order, result_printer& printer,
                const setup* local) {
  const auto handle = service_handle::of(target);
  // On one terminal, the results would tear the bar, and show the progress anyway.
  progress bar{"requests", isatty(STDOUT_FILENO) == 0};
  lines_in_flight in_flight;
  // A node keeps its catalog to itself.
  const auto* own = dynamic_cast<const engine*>(&target);
  auto catalog = std::make_shared<const persistence::published_catalog>();
  for (std::int64_t sent = 0; const auto line = lines.next(); ++sent) {
    if (!printer.wait_for_room()) return false;
    if (own != nullptr) catalog = actors::engine_access::catalog_of(*own);
    auto parsed = codec::parse_request(*line);
    if (auto* asked = std::get_if<request>(&parsed)) {
      const bool must_wait = in_flight.must_end_before(*asked);
      const auto turn = order.turn_of(*asked);
      if ((must_wait || turn.must_wait) && !printer.wait_until_printed()) return false;
      // Another account's line may be meant to take the source or the stock that it frees.
      const bool must_land = restores(*asked);
      handle->submit(turn.from, *asked, order.begin(turn, printer.next_place(*asked, catalog->terms)));
      if (must_land && !printer.wait_until_printed()) return false;
    } else {
      if (local != nullptr) local->count_turned_away(std::get<result>(parsed));
      printer.next_place({}, catalog->terms)(std::get<result>(std::move(parsed)));
    }
    bar.update(sent, lines.fraction());
  }
  printer.wait_until_printed();
  return !lines.was_interrupted();
}

/// `local` is null for nodes.
int apply_to(std::unique_ptr<service> target, const settings& chosen, const apply_options& given, int input,
             const stop_signals& stop, const setup* local = nullptr) {
  const auto started = std::chrono::steady_clock::now();
  line_reader lines{input, codec::max_json_bytes, stop};
  using rule = line_order::rule;
  line_order order{!given.in_order        ? rule::none
                   : lines.reads_a_file() ? rule::until_the_end
                                          : rule::until_resent};
  result_printer printer{chosen, stop,
                         [](const result& reply, std::size_t /*number*/) { return to_json(reply) + '\n'; }};
  const bool whole = send_lines(lines, *target, order, printer, local);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - started;
  target.reset();

  const auto counts = printer.finish();
  std::vector<std::string> summary;
  bool all_settled = true;
  for (std::size_t index = 0; index < counts.size(); ++index) {
    const auto kind = static_cast<status>(index);
    summary.push_back(fmt::format("{} {}", counts.at(index), to_string(kind)));
    if (counts.at(index) != 0 && kind != status::ok && kind != status::refused) all_settled = false;
  }
  metrics::write_to_standard_error(
      fmt::format("{} in {:.2f} s{}", fmt::join(summary, ", "), elapsed.count(),
                  whole ? "" : "; stopped by a signal before the end of the input"));
  return whole && all_settled ? EXIT_SUCCESS : EXIT_FAILURE;
}

int run_apply(const apply_options& given) {
  const bool from_file = !given.file.empty() && given.file != "-";
  const auto file = from_file ? open_input(given.file) : descriptor{};
  const int input = from_file ? file.get() : STDIN_FILENO;

  const stop_signals stop;
  if (!given.nodes.empty()) {
    const auto chosen = read_settings(given.database, given.engine, has_database::no);
    return apply_to(std::make_unique<client>(client_settings{given.nodes, given.tls, chosen.deadline}),
                    chosen, given, input, stop);
  }
  reject_tls(given.tls, "--nodes");
  const setup around{given.database, purpose::use, given.engine};
  auto chosen = around.brief_settings();
  // A rehearsal mustn't end the holds of accounts that it doesn't write to.
  if (given.engine.now) chosen.sweep_holds = false;
  return apply_to(std::make_unique<engine>(chosen), chosen, given, input, stop, &around);
}

}  // namespace

void add_apply(command_group program) {
  auto [apply, given] =
      program.add("apply", "Run one JSON request a line, and print one result a line", run_apply);
  apply.add_option("FILE", given.file, "The requests (default: standard input)");
  apply.add_flag("--in-order,!--no-in-order", given.in_order,
                 "After a line fails, hold back later lines for its accounts (the default)");
  add_engine_options(apply, given.engine, given.tls);
  apply.add_option("--nodes", given.nodes, "Send the requests to running nodes")
      ->type_name("HOST:PORT,...")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->excludes("--db", "--now", "--metrics");
}

}  // namespace bursar::cli
