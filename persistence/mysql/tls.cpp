#include "persistence/mysql/tls.hpp"

#include <array>
#include <csignal>

#include <absl/strings/escaping.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

namespace bursar::persistence::mysql {
namespace {

template <auto Free>
struct freed_by {
  void operator()(auto* made) const { Free(made); }
};

using socket_ptr = std::unique_ptr<BIO, freed_by<BIO_free>>;

[[noreturn]] void fail_to_verify(std::string_view cause) {
  ERR_clear_error();
  throw store_error{failure::connection, fmt::format("the server wasn't verified: {}", cause)};
}

socket_ptr open_socket(const server_address& address, std::size_t host, link_timeouts limits) {
  const bool is_local = !address.socket.empty();
  const auto& [name, port] = address.hosts.at(host);
  BIO_ADDRINFO* found = nullptr;
  if (BIO_lookup((is_local ? address.socket : name).c_str(), std::to_string(port).c_str(), BIO_LOOKUP_CLIENT,
                 is_local ? AF_UNIX : AF_UNSPEC, SOCK_STREAM, &found) != 1) {
    fail_to_verify("its name is unknown");
  }
  const std::unique_ptr<BIO_ADDRINFO, freed_by<BIO_ADDRINFO_free>> all{found};
  for (const auto* each = found; each != nullptr; each = BIO_ADDRINFO_next(each)) {
    const int fd = socket(BIO_ADDRINFO_family(each), SOCK_STREAM | SOCK_CLOEXEC, 0);
    socket_ptr link{BIO_new_socket(fd, BIO_CLOSE)};
    // The second also bounds the connecting.
    const timeval limit{limits.connect_seconds, 0};
    for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
      setsockopt(fd, SOL_SOCKET, option, &limit, sizeof limit);
    if (link && BIO_connect(fd, BIO_ADDRINFO_address(each), 0) == 1) return link;
  }
  fail_to_verify("it takes no connection");
}

std::string receive(BIO& link, std::size_t size) {
  std::string bytes(size, '\0');
  if (recv(static_cast<int>(BIO_get_fd(&link, nullptr)), bytes.data(), size, MSG_WAITALL) !=
      std::ssize(bytes))
    fail_to_verify("it sent no greeting");
  return bytes;
}

/// Reads the server's greeting, and answers with the protocol's SSLRequest.
void ask_for_tls(BIO& link) {
  const auto header = receive(link, 4);
  const auto greeting =
      receive(link, static_cast<unsigned char>(header[0]) + 256U * static_cast<unsigned char>(header[1]));
  if (greeting.starts_with('\xff'))
    fail_to_verify(greeting.substr(std::min<std::size_t>(greeting.size(), 3)));
  // A length of 32 and the number 1; the flags for protocol 4.1, TLS and its logins; a packet size; utf8mb4.
  constexpr std::array<unsigned char, 36> request{32, 0, 0, 1, 0x01, 0x8a, 0, 0, 0, 0, 0, 1, 45};
  BIO_write(&link, request.data(), request.size());
}

std::string verified_fingerprint(const server_address& address, std::size_t host, link_timeouts limits) {
  // Both connectors do the same as they start, which may be later than this.
  [[maybe_unused]] static const auto earlier_handler = std::signal(SIGPIPE, SIG_IGN);
  const std::unique_ptr<SSL_CTX, freed_by<SSL_CTX_free>> context{SSL_CTX_new(TLS_client_method())};
  if (!context || SSL_CTX_load_verify_file(context.get(), address.tls.ca.c_str()) != 1)
    fail_to_verify("the file of ssl-ca can't be read, or has no certificate");
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  const std::unique_ptr<SSL, freed_by<SSL_free>> session{SSL_new(context.get())};
  if (!session) throw std::bad_alloc{};
  auto* link = open_socket(address, host, limits).release();
  SSL_set_bio(session.get(), link, link);
  ask_for_tls(*link);
  if (SSL_connect(session.get()) != 1) {
    const auto verdict = SSL_get_verify_result(session.get());
    const auto* reason = ERR_reason_error_string(ERR_peek_last_error());
    fail_to_verify(verdict == X509_V_OK ? fmt::format("it doesn't offer TLS, or the handshake failed ({})",
                                                      reason != nullptr ? reason : "no answer")
                                        : fmt::format("its certificate isn't from ssl-ca: {}",
                                                      X509_verify_cert_error_string(verdict)));
  }
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  const auto* certificate = SSL_get0_peer_certificate(session.get());
  if (certificate == nullptr || X509_digest(certificate, EVP_sha1(), digest.data(), nullptr) != 1)
    fail_to_verify("it sent no certificate");
  return absl::BytesToHexString(std::string{digest.begin(), digest.end()});
}

/// A server counts each check as a broken connection, and bans a machine after 100 with no login between
/// them.
std::string known_fingerprint(const server_address& address, std::size_t host, link_timeouts limits) {
  auto& [mutex, fingerprints] = *address.verified;
  if (const std::scoped_lock lock{mutex}; fingerprints.contains(address.place(host)))
    return fingerprints.at(address.place(host));
  auto found = verified_fingerprint(address, host, limits);
  const std::scoped_lock lock{mutex};
  return fingerprints[address.place(host)] = std::move(found);
}

/// It is named to the connector, since with no file Connector/C 3.4 takes a certificate that signs itself.
std::string system_authorities() {
  const auto* chosen = std::getenv(X509_get_default_cert_file_env());
  return chosen != nullptr && *chosen != '\0' ? chosen : X509_get_default_cert_file();
}

}  // namespace

link_tls tls_for(const server_address& address, std::size_t host, link_timeouts limits) {
  const auto& [mode, ca, certificate, key] = address.tls;
  const bool is_near = !address.socket.empty() || address.hosts.at(host).is_loopback();
  if (mode == tls_mode::off || (mode == tls_mode::by_host && is_near)) return {};
  return {ca.empty() ? system_authorities() : ca,
          mode == tls_mode::any_name ? known_fingerprint(address, host, limits) : "", certificate, key};
}

void forget_certificate(const server_address& address, std::size_t host) {
  const std::scoped_lock lock{address.verified->mutex};
  address.verified->fingerprints.erase(address.place(host));
}

std::string advice_on_tls(const server_address& address) {
  if (address.tls.mode == tls_mode::any_name) return "";
  const std::string self_made = "a certificate that the server made itself";
  if (!address.tls.ca.empty()) return "; " + self_made + " needs ssl-mode=VERIFY_CA";
  return "; beyond loopback the server must prove who it is: name its authority with ?ssl-ca=FILE, and for " +
         self_made +
         " add &ssl-mode=VERIFY_CA. On a network that you trust, ?ssl-mode=DISABLED sends plain text";
}

}  // namespace bursar::persistence::mysql
