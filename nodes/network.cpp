#include "nodes/network.hpp"

#include <thread>

#include <caf/io/middleman.hpp>
#include <caf/io/network/default_multiplexer.hpp>
#include <caf/io/network/scribe_impl.hpp>
#include <caf/openssl/manager.hpp>
#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

namespace bursar::nodes {
namespace {

/// Above the largest page of history.
constexpr std::size_t max_message_bytes = std::size_t{64} << 20;

/// CAF allocates whatever size a header claims, so a few stray bytes could take 4 GiB.
class bounded_connection final : public caf::io::network::scribe_impl {
 public:
  using scribe_impl::scribe_impl;

  void configure_read(caf::io::receive_policy::config wanted) override {
    if (wanted.second <= max_message_bytes) return scribe_impl::configure_read(wanted);
    ::shutdown(stream_.fd(), SHUT_RDWR);
  }
};

class bounded_multiplexer final : public caf::io::network::default_multiplexer {
 public:
  using default_multiplexer::default_multiplexer;

  caf::io::scribe_ptr new_scribe(caf::io::network::native_socket socket) override {
    return caf::make_counted<bounded_connection>(*this, socket);
  }

  /// With no descriptor left, CAF tries to accept the same connection again and again, and says nothing.
  void run() override {
    while (num_socket_handlers() > 0) {
      errno = 0;
      poll_once(true);
      if (errno != EMFILE && errno != ENFILE) continue;
      if (auto* out = log.load()) {
        out->write(log_level::warning, "descriptors",
                   "the node can't accept a connection: too many open files; raise `ulimit -n`");
      }
      std::this_thread::sleep_for(std::chrono::milliseconds{5});
    }
  }

  std::atomic<metrics::log*> log = nullptr;
};

/// CAF reads the files for each connection, and a bad one would end the process there.
void check(const tls_files& tls) {
  if (tls.certificate.empty() || tls.key.empty() || tls.ca.empty()) {
    throw settings_error{"TLS needs all three of a certificate, a key and a CA"};
  }
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> trial{SSL_CTX_new(TLS_method()), SSL_CTX_free};
  if (!trial) throw error{"OpenSSL gives no TLS: check its configuration"};
  const auto require = [](int outcome, std::string_view role, const std::string& file) {
    if (outcome == 1) return;
    std::array<char, 256> cause{};
    ERR_error_string_n(ERR_get_error(), cause.data(), cause.size());
    ERR_clear_error();
    throw settings_error{fmt::format("the TLS {} {:?} can't be used: {}", role, file, cause.data())};
  };
  SSL_CTX_set_default_passwd_cb(trial.get(), [](char*, int, int, void*) { return 0; });
  require(SSL_CTX_use_certificate_chain_file(trial.get(), tls.certificate.c_str()), "certificate",
          tls.certificate);
  require(SSL_CTX_use_PrivateKey_file(trial.get(), tls.key.c_str(), SSL_FILETYPE_PEM), "key", tls.key);
  require(SSL_CTX_check_private_key(trial.get()), "key", tls.key);
  require(SSL_CTX_load_verify_locations(trial.get(), tls.ca.c_str(), nullptr), "CA", tls.ca);
}

}  // namespace

std::string release_mismatch(std::string_view client, std::string_view node) {
  const auto name = [](std::string_view release) {
    return release.empty() ? "of an earlier release" : release.substr(0, 32);
  };
  return fmt::format("the client is {} and the node is {}: upgrade them together", name(client), name(node));
}

std::unique_ptr<actors::private_system> networked_system(const tls_files& tls) {
  using namespace std::chrono_literals;
  if (is_set(tls)) check(tls);
  return std::make_unique<actors::private_system>(1, [&](caf::actor_system_config& config) {
    config.load<caf::io::middleman, bounded_multiplexer>();
    config.set("middleman.heartbeat-interval", caf::timespan{500ms});
    config.set("middleman.connection-timeout", caf::timespan{3s});
    if (!is_set(tls)) return;
    config.load<caf::openssl::manager>();
    config.openssl_certificate = tls.certificate;
    config.openssl_key = tls.key;
    config.openssl_cafile = tls.ca;
  });
}

void report_to(actors::private_system& system, metrics::log& log) {
  dynamic_cast<bounded_multiplexer&>(system.get().middleman().backend()).log = &log;
}

}  // namespace bursar::nodes
