#include "persistence/mysql/connection.hpp"

#include <cppconn/driver.h>
#include <cppconn/exception.h>
#include <cppconn/resultset.h>
#include <cppconn/statement.h>

#include "persistence/mysql/error_codes.hpp"

namespace bursar::persistence::mysql {
namespace {

std::string describe(const sql::SQLException& cause) {
  return fmt::format("{} (error {})", cause.what(), cause.getErrorCode());
}

sql::Driver& driver() {
  // The first call isn't thread-safe, but the initialization of a static is.
  static sql::Driver* const instance = get_driver_instance();
  return *instance;
}

sql::ConnectOptionsMap options_for(const server_address& address, std::size_t host, const timeouts& limits) {
  sql::ConnectOptionsMap options;
  options["hostName"] = sql::SQLString{(address.socket.empty() ? "tcp://" : "unix://") + address.place(host)};
  options["userName"] = sql::SQLString{address.user};
  options["password"] = sql::SQLString{address.password};
  options["OPT_CHARSET_NAME"] = sql::SQLString{"utf8mb4"};
  const auto seconds = static_cast<int>(limits.socket.count());
  // A silent host must leave time to try the others.
  options["OPT_CONNECT_TIMEOUT"] = address.hosts.size() > 1 ? std::min(seconds, 2) : seconds;
  options["OPT_READ_TIMEOUT"] = seconds;
  options["OPT_WRITE_TIMEOUT"] = seconds;
  const auto& tls = address.tls;
  if (!tls.ca.empty()) {
    options["sslCA"] = sql::SQLString{tls.ca};
    // Without this, the connector still checks the authority, but falls back to plain text.
    options["sslVerify"] = tls.verifies_name;
  }
  if (!tls.key.empty()) {
    options["sslCert"] = sql::SQLString{tls.certificate};
    options["sslKey"] = sql::SQLString{tls.key};
  }
  return options;
}

}  // namespace

std::string fields::text() {
  return rows_.getString(++column_).asStdString();
}

std::int64_t fields::number() {
  return rows_.getInt64(++column_);
}

connection::connection(server_address address, timeouts limits)
    : address_(std::move(address)), timeouts_(limits) {}

connection::~connection() {
  close();
}

void connection::open(missing_database policy) {
  if (link_) return;
  const auto hosts = address_.hosts.size();
  const std::size_t first = *address_.last_writer;
  std::vector<std::string> faults;
  for (std::size_t tried = 0; tried < hosts; ++tried) {
    const auto host = (first + tried) % hosts;
    try {
      open_at(host, policy);
      if (tried != 0) *address_.last_writer = host;
      return;
    } catch (const store_error& cause) {
      close();
      faults.push_back(fmt::format("{}: {}", address_.place(host), cause.what()));
    }
  }
  throw store_error{failure::connection,
                    fmt::format("can't connect to the database at {}", fmt::join(faults, "; or at "))};
}

void connection::open_at(std::size_t host, missing_database policy) {
  try {
    auto options = options_for(address_, host, timeouts_);
    link_.reset(driver().connect(options));
    statement_.reset(link_->createStatement());
  } catch (const sql::SQLException& cause) {
    constexpr int tls_failed = 2026;
    const bool name_may_differ =
        cause.getErrorCode() == tls_failed && address_.tls.verifies_name && !address_.tls.ca.empty();
    throw store_error{
        failure::connection,
        describe(cause) +
            (name_may_differ ? "; a certificate that the server made itself needs ssl-mode=VERIFY_CA" : "")};
  }
  server_ = set_up_session(*this, address_, timeouts_, policy);
}

void connection::upload(const char* variable, std::string_view bytes) {
  if (bytes.size() > server_.max_packet_bytes) {
    throw store_error{
        failure::other,
        fmt::format("a value of {} bytes is past the server's max_allowed_packet", bytes.size())};
  }
  run(sql_text{"SET "} << variable << " = x''");
  // Hex doubles the size.
  const auto piece_bytes = std::min(server_.max_packet_bytes / 3, std::size_t{1024} * 1024);
  for (std::size_t at = 0; at < bytes.size(); at += piece_bytes) {
    run(sql_text{"SET "} << variable << " = CONCAT(" << variable << ", " << bytes.substr(at, piece_bytes)
                         << ")");
  }
}

void connection::note_read_only() {
  retired_ = true;
  if (!server_.read_only) throw store_error{failure::connection, "the database has become read-only"};
}

void connection::run(const sql_text& sql, const row_reader& read) {
  if (!link_) throw store_error{failure::connection, "the connection to the database is closed"};
  if (sql.size() > max_statement_bytes()) {
    throw store_error{
        failure::other,
        fmt::format("a statement of {} bytes is past the server's max_allowed_packet", sql.size())};
  }
  try {
    in_transaction_ = true;
    send(sql.str(), read);
  } catch (const sql::SQLException& cause) {
    const auto kind = classify(cause.getErrorCode());
    if (kind == failure::connection) close();
    throw server_error{kind, describe(cause), cause.getErrorCode()};
  }
}

void connection::make_durable() {
  if (!link_) throw store_error{failure::connection, "the connection to the database is closed"};
  try {
    // Connection::commit() drops errors, so a lost COMMIT would pass for a success.
    send("COMMIT", {});
    in_transaction_ = false;
  } catch (const sql::SQLException& cause) {
    close();
    const auto code = cause.getErrorCode();
    // A member that loses its cluster gives an error for a commit that the others may have got. Galera's is
    // that of a deadlock.
    const bool turned_down =
        is_read_only(code) || (classify(code) == failure::deadlock && !server_.in_cluster);
    throw store_error{turned_down ? classify(code) : failure::in_doubt, describe(cause)};
  }
}

void connection::undo() noexcept {
  try {
    if (std::exchange(in_transaction_, false)) send("ROLLBACK", {});
    if (retired_) close();
  } catch (const std::exception&) {
    close();
  }
}

void connection::send(const std::string& sql, const row_reader& read) {
  if (!statement_->execute(sql)) return;
  const std::unique_ptr<sql::ResultSet> rows{statement_->getResultSet()};
  while (read && rows->next()) {
    fields row{*rows};
    read(row);
  }
}

void connection::close() noexcept {
  statement_.reset();
  link_.reset();
  in_transaction_ = false;
  retired_ = false;
}

}  // namespace bursar::persistence::mysql
