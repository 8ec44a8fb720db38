// Each command returns its exit status. It throws `settings_error` for a wrong call, and `error` for a
// failure.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <bursar/nodes.hpp>

namespace bursar::cli {

/// Everything that the command line can say. Each command takes a part of it.
struct options {
  std::optional<std::string> database;
  std::optional<std::string> config;
  std::optional<double> deadline_seconds;
  std::optional<std::string> metrics;
  tls_files tls;

  /// Consent to what can't be undone.
  bool yes = false;
  bool rehearsal = false;
  bool old_key_lost = false;
  bool keep_staff_text = false;

  std::string file;
  bool in_order = true;
  std::optional<std::string> now;
  std::vector<std::string> nodes;

  std::string account;
  bursar::history history;
  std::optional<std::string> since;
  std::optional<std::string> until;
  bursar::balance balance;
  bool json = false;

  std::string key;
  bool dry_run = false;
  bool new_accounts = false;

  std::vector<std::string> transactions;
  bool plan = false;

  bool repair = false;
  std::optional<std::string> accept;
  std::string operator_name;
  std::string reason;

  std::optional<std::string> from;
  std::optional<std::string> to;
  bool csv = false;

  bool follow = false;
  std::optional<std::string> events_to;
  std::optional<std::string> consumer;

  std::optional<std::string> http;
  bool plain_http = false;
  std::optional<std::string> node;
  std::optional<std::string> tokens;
};

int run_demo(const options&);
int run_catalog_check(const options&);
int run_catalog_odds(const options&);
int run_catalog_publish(const options&);
int run_catalog_show(const options&);
int run_apply(const options&);
int run_balance(const options&);
int run_history(const options&);
int run_grant(const options&);
int run_trace(const options&);
int run_erase(const options&);
int run_token(const options&);
int run_audit(const options&);
int run_report_paid(const options&);
int run_report_refunds(const options&);
int run_events(const options&);
int run_migrate(const options&);
int run_replace_draw_key(const options&);
int run_serve(const options&);

}  // namespace bursar::cli
