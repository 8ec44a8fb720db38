#pragma once

#include "cli/commands.hpp"
#include "cli/http/metrics_page.hpp"
#include "cli/local_server.hpp"
#include "persistence/environment.hpp"

namespace bursar::cli {

/// What a command needs around an engine: its settings, the local server if no database is named, and the
/// metrics' listener. It must outlive the engine.
class setup {
 public:
  explicit setup(const options&, std::string_view local_database = "bursar");
  setup(const setup&) = delete;
  setup& operator=(const setup&) = delete;
  ~setup() = default;

  /// For a command that ends soon, and so leaves the standing audit to others.
  [[nodiscard]] bursar::settings brief_settings() const;
  [[nodiscard]] const bursar::settings& settings() const { return settings_; }

  /// Counts a request that never reached the engine, if it names an op. Thread-safe.
  void count_turned_away(const result&) const;

 private:
  bursar::settings settings_;
  std::unique_ptr<metrics::instruments> instruments_;
  std::optional<http::metrics_page> metrics_page_;
  std::optional<local_server> server_;
};

/// The database without an engine, for administration.
struct administration : persistence::environment {
  explicit administration(const bursar::settings&);
};

/// For a command that only reads, and finds no catalog. Opening a mistyped database makes it, and all in it
/// is in order.
void warn_of_unused_database();

}  // namespace bursar::cli
