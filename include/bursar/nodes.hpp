// Engines for other processes, over CAF's networking. Later releases add fields at the end of these structs.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <bursar/error.hpp>
#include <bursar/service.hpp>
#include <bursar/settings.hpp>

namespace bursar {

/// PEM files for mutual TLS: all three, or none. Host names aren't checked, so anyone with a certificate from
/// `ca` is trusted: use an authority that signs nothing else.
struct tls_files {
  std::string certificate{};
  std::string key{};
  std::string ca{};
};

struct node_settings {
  /// `HOST:PORT`. Port 0 takes any free one. Beyond loopback, `tls` is required.
  std::string listen = "127.0.0.1:0";
  tls_files tls{};
  /// Empty means standard error.
  logger log{};
};

/// Publishes a service to clients for as long as it lives. The service must outlive it.
class node {
 public:
  /// Throws `error`.
  node(service&, const node_settings&);
  node(const node&) = delete;
  node& operator=(const node&) = delete;
  ~node();

  [[nodiscard]] std::uint16_t port() const;

 private:
  class parts;
  std::unique_ptr<parts> parts_;
};

struct client_settings {
  /// `HOST:PORT` of 1 to 64 nodes on one database. Spell them the same in every client.
  std::vector<std::string> nodes{};
  tls_files tls{};
  std::chrono::milliseconds deadline = std::chrono::seconds{10};
  /// Past this number of unanswered requests, the next is `overloaded`.
  std::size_t max_pending = 65'536;
  /// Empty means standard error.
  logger log{};
};

/// Sends each account's requests to one of the nodes, and to the next when that one dies or freezes.
class client final : public service {
 public:
  /// Connects in the background. Throws `settings_error`.
  explicit client(client_settings);

  /// Gives open requests up to 3 s. The rest are `unknown` if they may have reached a node, else
  /// `unavailable`.
  ~client() override;

 private:
  void accept(request, callback) override;
  void accept_from(const actors::sender&, request, callback) override;

  class parts;
  std::unique_ptr<parts> parts_;
};

}  // namespace bursar
