// Bursar, through its public API, with events on.
#pragma once

#include <array>
#include <functional>

#include <bursar/engine.hpp>

#include "bench/measure.hpp"

namespace bursar::bench {

/// Request number `index`, or nothing once there are no more.
using request_source = std::function<std::optional<request>(std::size_t index)>;

using observer = std::function<void(const result&)>;

inline constexpr std::size_t full_window = 4096;

/// Keeps `window` requests in flight. Throws unless each is `ok`.
measurement closed_loop(service&, const request_source&, std::size_t window = full_window, observer = {});

/// Sends at a steady rate whatever comes back, and counts latency from when each request was due.
measurement open_loop(service&, const request_source&, double per_second);

request_source for_duration(seconds, std::function<request()> make);
request_source for_each_account(std::size_t accounts, std::function<request(std::string account)> make);

/// With a new key.
request write_by(std::string account, operation);

/// Throws unless it is `ok`.
result ask(service&, request);

/// The median time of each of two acts, taken one at a time and in turn.
std::array<double, 2> medians_ms(const std::function<void(bool second)>& act);

/// Of a core, for a new engine with its gauges on.
double idle_cpu_percent(const std::string& url, seconds duration);

request purchase_by(std::string account);
request next_request(workload, std::size_t accounts);

/// Default settings but for the standing audit, which each run does afterwards.
settings settings_for(std::string url);

/// So that a stall of the machine slows a run, and doesn't end it as overloaded.
settings patient_settings_for(const std::string& url);

std::string shop_catalog();

/// Publishes that catalog, and gives each account gold and `assets - 1` more assets, a potion among them.
void open_shop(engine&, std::size_t accounts, std::size_t assets = 2);

/// Runs `body` on a new database with funded accounts, and audits it.
void in_new_shop(const testbed&, const std::function<void(const std::string& url)>& body);

/// On a new database, once each account has made the `first` request, or else one such request.
double rate_of(const testbed&, std::string_view more_catalog, request (*make)(std::string account),
               request (*first)(std::string account) = nullptr);

/// Loads every account.
void warm_up(engine&, std::size_t accounts, std::size_t window = 4096);

/// The limit: a client with no rules, checks or actors that writes Bursar's rows in full groups.
measurement run_bare_sql(const testbed&, const std::string& url, std::size_t connections);

}  // namespace bursar::bench
