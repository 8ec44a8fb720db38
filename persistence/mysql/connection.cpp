#include "persistence/mysql/connection.hpp"

#include <absl/strings/str_replace.h>
#include <cppconn/driver.h>
#include <cppconn/exception.h>
#include <cppconn/resultset.h>
#include <cppconn/statement.h>

#include "persistence/session_limits.hpp"

namespace bursar::persistence::mysql {
namespace {

constexpr int unknown_database = 1049;

bool is_read_only(int code) {
  return code == 1290 || code == 1792 || code == 1836;
}

failure classify(int code) {
  switch (code) {
    case 1062: return failure::duplicate;
    case 1213: return failure::deadlock;
    case 1205:
    case 3572:  // NOWAIT (MySQL).
      return failure::lock_wait_timeout;
    case 1053:  // The server is shutting down.
    case 1317:  // The statement was killed.
    case 1927:  // The session was killed (MariaDB).
    case 3169:  // The session was killed (MySQL).
    case 4031:  // The session was idle for too long.
      return failure::connection;
    default: break;
  }
  const bool from_client_library = code >= 2000 && code < 3000;
  return from_client_library || is_read_only(code) ? failure::connection : failure::other;
}

std::string describe(const sql::SQLException& cause) {
  return fmt::format("{} (error {})", cause.what(), cause.getErrorCode());
}

sql::Driver& driver() {
  // The first call isn't thread-safe, but the initialization of a static is.
  static sql::Driver* const instance = get_driver_instance();
  return *instance;
}

sql::ConnectOptionsMap options_for(const server_address& address, const timeouts& limits) {
  sql::ConnectOptionsMap options;
  options["hostName"] = sql::SQLString{(address.socket.empty() ? "tcp://" : "unix://") + address.place()};
  options["userName"] = sql::SQLString{address.user};
  options["password"] = sql::SQLString{address.password};
  options["OPT_CHARSET_NAME"] = sql::SQLString{"utf8mb4"};
  for (const auto* name : {"OPT_CONNECT_TIMEOUT", "OPT_READ_TIMEOUT", "OPT_WRITE_TIMEOUT"}) {
    options[name] = static_cast<int>(limits.socket.count());
  }
  if (!address.ca_file.empty()) {
    options["sslCA"] = sql::SQLString{address.ca_file};
    // Without this, the connector falls back to plain text.
    options["sslVerify"] = true;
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
  try {
    auto options = options_for(address_, timeouts_);
    link_.reset(driver().connect(options));
    statement_.reset(link_->createStatement());
    set_up_session(policy);
  } catch (const sql::SQLException& cause) {
    close();
    throw store_error{failure::connection, fmt::format("can't connect to the database at {}: {}",
                                                       address_.place(), describe(cause))};
  }
}

void connection::set_up_session(missing_database policy) {
  // First, so that the server also drops a client that freezes during the rest.
  send(fmt::format("SET NAMES utf8mb4, autocommit = 0, completion_type = 0, unique_checks = 1, "
                   "sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', time_zone = '+00:00', "
                   "sql_select_limit = 18446744073709551615, "
                   "innodb_lock_wait_timeout = {0}, lock_wait_timeout = {0}, "
                   "wait_timeout = {1}, net_read_timeout = {1}, net_write_timeout = {1}",
                   timeouts_.lock_wait.count(), session_idle_limit.count()),
       {});
  send("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED", {});
  send("SELECT @@max_allowed_packet", [&](fields& row) {
    constexpr std::size_t packet_overhead = 16;
    max_statement_bytes_ = static_cast<std::size_t>(row.number()) - packet_overhead;
  });
  const auto name = absl::StrReplaceAll(address_.database, {{"`", "``"}});
  try {
    send(fmt::format("USE `{}`", name), {});
  } catch (const sql::SQLException& cause) {
    if (cause.getErrorCode() != unknown_database || policy == missing_database::fail) throw;
    send(fmt::format("CREATE DATABASE IF NOT EXISTS `{}` CHARACTER SET utf8mb4", name), {});
    send(fmt::format("USE `{}`", name), {});
  }
}

void connection::run(const sql_text& sql, const row_reader& read) {
  if (!link_) throw store_error{failure::connection, "the connection to the database is closed"};
  if (sql.size() > max_statement_bytes_) {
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
    throw store_error{kind, describe(cause)};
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
    const bool turned_down = is_read_only(code) || classify(code) == failure::deadlock;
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
