// The driver for MySQL Connector/C++ 1.1.
#include <optional>

#include <cppconn/driver.h>
#include <cppconn/exception.h>
#include <cppconn/resultset.h>
#include <cppconn/statement.h>
#include <sys/mman.h>
#include <unistd.h>

#include "persistence/mysql/driver.hpp"

namespace bursar::persistence::mysql {
namespace {

auto translated(const auto& call) {
  try {
    return call();
  } catch (const sql::SQLException& cause) {
    throw server_error{cause.getErrorCode(), cause.what()};
  }
}

class row final : public fields {
 public:
  explicit row(sql::ResultSet& rows) : rows_(rows) {}
  std::string text() override { return rows_.getString(++column_).asStdString(); }
  std::int64_t number() override { return rows_.getInt64(++column_); }

 private:
  sql::ResultSet& rows_;
  std::uint32_t column_ = 0;
};

/// In memory. It is the only way to give Connector/C an option that Connector/C++ doesn't know.
class option_file {
 public:
  explicit option_file(const std::string& option) : fd_(memfd_create("options", MFD_CLOEXEC)) {
    const auto text = fmt::format("[client]\n{}\n", option);
    // Connector/C passes over a file that it can't read.
    if (write(fd_, text.data(), text.size()) == std::ssize(text) && access(path().c_str(), R_OK) == 0) return;
    close(fd_);
    throw server_error{tls_failed, "ssl-mode=VERIFY_CA needs a file in memory, and /proc"};
  }
  option_file(const option_file&) = delete;
  option_file& operator=(const option_file&) = delete;
  ~option_file() { close(fd_); }

  [[nodiscard]] std::string path() const { return fmt::format("/proc/self/fd/{}", fd_); }

 private:
  int fd_;
};

// COMMIT and ROLLBACK come as text, since Connection::commit() drops errors.
class connector_cpp final : public driver {
 public:
  explicit connector_cpp(sql::Connection* link) : link_(link), statement_(link_->createStatement()) {}

  bool execute(const std::string& statements) override {
    return translated([&] { return statement_->execute(statements); });
  }

  bool next_result() override {
    return translated([&] { return statement_->getMoreResults(); });
  }

  void read_rows(const row_reader& read) override {
    translated([&] {
      const std::unique_ptr<sql::ResultSet> rows{statement_->getResultSet()};
      while (rows->next()) {
        row next{*rows};
        read(next);
      }
    });
  }

 private:
  std::unique_ptr<sql::Connection> link_;
  std::unique_ptr<sql::Statement> statement_;
};

}  // namespace

std::unique_ptr<driver> connect(const server_address& address, std::size_t host, const link_tls& tls,
                                link_timeouts limits) {
  sql::ConnectOptionsMap options;
  options["hostName"] = sql::SQLString{(address.socket.empty() ? "tcp://" : "unix://") + address.place(host)};
  options["userName"] = sql::SQLString{address.user};
  options["password"] = sql::SQLString{address.password};
  options["OPT_CHARSET_NAME"] = sql::SQLString{"utf8mb4"};
  options["CLIENT_MULTI_STATEMENTS"] = true;
  options["OPT_CONNECT_TIMEOUT"] = static_cast<int>(limits.connect_seconds);
  options["OPT_READ_TIMEOUT"] = static_cast<int>(limits.transfer_seconds);
  options["OPT_WRITE_TIMEOUT"] = static_cast<int>(limits.transfer_seconds);
  if (!tls.ca.empty()) {
    options["sslCA"] = sql::SQLString{tls.ca};
    options["sslVerify"] = tls.fingerprint.empty();
  }
  std::optional<option_file> pin;
  if (!tls.fingerprint.empty())
    options["readDefaultFile"] = sql::SQLString{pin.emplace("ssl-fp=" + tls.fingerprint).path()};
  if (!tls.key.empty()) {
    options["sslCert"] = sql::SQLString{tls.certificate};
    options["sslKey"] = sql::SQLString{tls.key};
  }
  return translated([&] {
    // The first call isn't thread-safe, but the initialization of a static is.
    static sql::Driver* const library = get_driver_instance();
    return std::make_unique<connector_cpp>(library->connect(options));
  });
}

}  // namespace bursar::persistence::mysql
