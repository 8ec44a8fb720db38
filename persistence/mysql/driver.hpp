// All that Bursar needs of a client library. `drivers/` has one file for each, and a build links one.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include <fmt/format.h>

#include "persistence/mysql/error_codes.hpp"
#include "persistence/mysql/server_address.hpp"

namespace bursar::persistence::mysql {

/// With the code of the server or of the client library.
class server_error : public store_error {
 public:
  server_error(int code, std::string_view message)
      : store_error(classify(code), fmt::format("{} (error {})", message, code)), code_(code) {}

  [[nodiscard]] int code() const { return code_; }

 private:
  int code_;
};

/// One row of a result, read from left to right. NULL is empty or zero.
class fields {
 public:
  virtual ~fields() = default;
  virtual std::string text() = 0;
  /// One that doesn't fit becomes the nearest that does.
  virtual std::int64_t number() = 0;
};

using row_reader = std::function<void(fields&)>;

/// An open link to a server, in utf8mb4. It never reconnects. Each call throws `server_error`.
class driver {
 public:
  virtual ~driver() = default;

  /// Sends one statement or several, and waits for the first result. True if that has rows.
  virtual bool execute(const std::string& statements) = 0;
  /// The same for the next result. It is also false past the last.
  virtual bool next_result() = 0;
  /// Must follow each result that has rows.
  virtual void read_rows(const row_reader&) = 0;
};

struct link_timeouts {
  unsigned connect_seconds;
  /// For each read and each write.
  unsigned transfer_seconds;
};

/// How one link is secured. With no `ca`, it is plain text.
struct link_tls {
  std::string ca{};
  /// The SHA-1 of the only certificate to accept, in hex: Connector/C 3.3 takes no other digest. Without it,
  /// the certificate must have the host's name.
  std::string fingerprint{};
  std::string certificate{};
  std::string key{};
};

/// Given an authority, it sends no password until it has accepted the server's certificate.
std::unique_ptr<driver> connect(const server_address&, std::size_t host, const link_tls&, link_timeouts);

}  // namespace bursar::persistence::mysql
