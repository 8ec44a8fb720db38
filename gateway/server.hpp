// HTTP connections and their bounds. The only code that touches Beast.
#pragma once

#include <functional>
#include <optional>

#include "codec/address.hpp"
#include "gateway/message.hpp"

namespace bursar::http {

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

/// Where tokens may travel in plain text. Throws `settings_error` beyond loopback, unless
/// `is_behind_a_proxy`.
codec::endpoint plain_endpoint(const std::string& listen, bool is_behind_a_proxy);

/// Serves a site on a thread of its own. At `max_connections`, or with no descriptor left, a new connection
/// takes the place of the one that has kept the server waiting for longest.
class server {
 public:
  /// The site must outlive it. Throws `error`.
  server(const codec::endpoint& listen, site&, std::size_t max_connections,
         const std::optional<certificate_files>& tls = {});
  server(const server&) = delete;
  server& operator=(const server&) = delete;
  ~server();

  [[nodiscard]] codec::endpoint address() const;

 private:
  class listener;
  std::unique_ptr<listener> listener_;
};

}  // namespace bursar::http
