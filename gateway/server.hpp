// HTTP connections and their bounds. The only code that touches Beast.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "codec/address.hpp"

namespace bursar::http {

/// It refers into the connection's buffers.
struct call {
  std::string_view method;
  std::string_view target;
  std::string_view authorization;
  /// Each `Idempotency-Key` header.
  std::vector<std::string> keys{};
  std::string_view body{};

  /// Whether it is a GET or a HEAD of `path`, with any query.
  [[nodiscard]] bool reads(std::string_view path) const {
    return (method == "GET" || method == "HEAD") && target.substr(0, target.find('?')) == path;
  }
};

struct header_line {
  std::string_view name;
  std::string_view value;
};

struct reply {
  unsigned status = 0;
  std::string body;
  std::string_view content_type = "application/json";
  /// For 405.
  std::string_view allow{};
  std::span<const header_line> headers{};
  /// In place of `body`: text that outlives the server, and so isn't copied for each caller.
  std::string_view fixed_body{};
  /// Kept until the reply has been sent or dropped.
  std::shared_ptr<void> reservation{};
};

/// What a server serves. It is called on the server's thread, and must not block.
class site {
 public:
  /// To be called once, from any thread, while the server lives.
  using responder = std::function<void(reply)>;

  site() = default;
  site(const site&) = delete;
  site& operator=(const site&) = delete;
  virtual ~site() = default;

  /// The reply to a call whose body needn't be read.
  virtual std::optional<reply> screen(const call& without_body) = 0;
  virtual void serve(const call&, responder) = 0;
};

/// PEM files.
struct certificate_files {
  /// With its chain.
  std::string certificate;
  std::string key;
};

/// Past that of common load balancers, at most 600 s, so that none sends a call on a connection that is just
/// being closed.
inline constexpr std::chrono::seconds default_idle_limit{620};

struct listener_settings {
  codec::endpoint address;
  std::optional<certificate_files> tls{};
  /// For the header of a connection's next call.
  std::chrono::seconds idle_limit = default_idle_limit;
};

/// Where tokens may travel in plain text. Throws `settings_error` beyond loopback, unless
/// `is_behind_a_proxy`.
codec::endpoint plain_endpoint(const std::string& listen, bool is_behind_a_proxy);

/// Serves a site on a thread of its own. At `max_connections`, or with no descriptor left, a new connection
/// takes the place of the one that has kept the server waiting for longest.
class server {
 public:
  /// The site must outlive it. Throws `error`.
  server(const listener_settings&, site&, std::size_t max_connections);
  server(const server&) = delete;
  server& operator=(const server&) = delete;
  ~server();

  [[nodiscard]] codec::endpoint address() const;

  /// From now on each reply closes its connection, so that callers move to another server.
  void shed_connections();

  /// The same, and it refuses new connections. It blocks for a moment, while a call may be on its way.
  void stop_listening();

 private:
  class listener;
  std::unique_ptr<listener> listener_;
};

}  // namespace bursar::http
