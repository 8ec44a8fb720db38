#pragma once

#include "cli/local_server.hpp"
#include "cli/settings_file.hpp"
#include "gateway/metrics_page.hpp"
#include "persistence/database.hpp"
#include "persistence/environment.hpp"

namespace bursar::cli {

class no_database : public error {
 public:
  using error::error;
};

/// A check couldn't be made, which says nothing of what it would have found.
class unfinished : public error {
 public:
  using error::error;
};

/// What a command may do to its database.
enum class purpose {
  /// Work on one that is there.
  use,
  /// The same, and also on a replica.
  audit,
  /// Only look at it, whatever state it is in.
  inspect,
  /// Make it, if it is missing.
  make,
  /// As `make`, but on the local server it has one to itself, since a catalog's assets can never be dropped.
  demo
};

/// What a command needs around an engine: its settings, the local server if no database is named, and the
/// metrics' listener. It must outlive the engine.
class setup {
 public:
  /// Throws `no_database` if the database is missing and not to be made, and `settings_error` if `--now`
  /// isn't allowed there.
  explicit setup(const database_options&, purpose = purpose::use, const engine_options& = {});

  /// For a command that ends soon, and so leaves the standing audit to others.
  [[nodiscard]] bursar::settings brief_settings() const;
  /// The same for one that draws nothing. Its engine gives the database no draw key.
  [[nodiscard]] bursar::settings drawless_settings() const;
  /// The same for one that comes to each account once, and so keeps few in memory.
  [[nodiscard]] bursar::settings one_pass_settings() const;
  /// For one that reads the whole log, where a statement may take long.
  [[nodiscard]] bursar::settings patient_settings() const;
  [[nodiscard]] const bursar::settings& settings() const { return settings_; }

  [[nodiscard]] bool is_local() const { return server_.has_value(); }

  /// Counts a request that never reached the engine, if it names an op. Thread-safe.
  void count_turned_away(const result&) const;

 private:
  void start_local_server(purpose, bool may_make);

  bursar::settings settings_;
  std::unique_ptr<metrics::instruments> instruments_;
  std::optional<http::metrics_page> metrics_page_;
  std::optional<local_server> server_;
};

/// The database without an engine, for administration.
struct administration : persistence::environment {
  explicit administration(const bursar::settings&, persistence::replica_reads = {});
};

}  // namespace bursar::cli
