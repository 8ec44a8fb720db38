// The only code that touches Connector/C++.
#pragma once

#include <functional>
#include <memory>

#include "persistence/mysql/session.hpp"
#include "persistence/mysql/sql_text.hpp"
#include "persistence/store/store_error.hpp"

namespace sql {
class Connection;
class ResultSet;
class Statement;
}  // namespace sql

namespace bursar::persistence::mysql {

class server_error : public store_error {
 public:
  server_error(failure kind, const std::string& message, int code)
      : store_error(kind, message), code_(code) {}

  [[nodiscard]] int code() const { return code_; }

 private:
  int code_;
};

/// One row of a result, read from left to right. NULL is empty or zero.
class fields {
 public:
  explicit fields(sql::ResultSet& rows) : rows_(rows) {}
  std::string text();
  std::int64_t number();

 private:
  sql::ResultSet& rows_;
  std::uint32_t column_ = 0;
};

using row_reader = std::function<void(fields&)>;

/// Throws `store_error`. It never reconnects by itself, which would go on with half a transaction.
class connection {
 public:
  connection(server_address, timeouts);
  connection(const connection&) = delete;
  connection& operator=(const connection&) = delete;
  ~connection();

  /// Does nothing if it is open.
  void open(missing_database = missing_database::fail);

  /// As it was when the connection was opened.
  [[nodiscard]] const server_traits& server() const { return server_; }

  /// Gives each row of the result, if there is one, to `read`.
  void run(const sql_text&, const row_reader& read = {});
  void run(const char* sql, const row_reader& read = {}) { run(sql_text{sql}, read); }

  /// Runs `head`, a list with an item for each of `items`, and `tail`. A list that is too long for the server
  /// takes several statements, and an empty one none.
  void run_list(const char* head, const auto& items, const auto& write_item, const sql_text& tail = {},
                const row_reader& read = {}) {
    for (auto next = items.begin(); next != items.end();) {
      list_.truncate(0);
      write_item(list_ << head, *next++);
      for (; next != items.end(); ++next) {
        const auto without = list_.size();
        write_item(list_ << ",", *next);
        if (list_.size() + tail.size() > std::min(max_statement_bytes(), max_list_bytes)) {
          list_.truncate(without);
          break;
        }
      }
      run(list_ << tail, read);
    }
  }

  /// Sets a user variable, piece by piece, to a value that may be too long for a statement.
  void upload(const char* variable, std::string_view bytes);

  void make_durable();

  /// Ends the transaction, if there is one.
  void undo() noexcept;

  /// Closes the connection after this transaction, since its address may lead to a writer by then. If the
  /// server was the writer when it was opened, what it says now is stale, so this also throws.
  void note_read_only();

 private:
  /// The parse tree of a longer statement falls out of the server's CPU cache, which costs more than a round
  /// trip.
  static constexpr std::size_t max_list_bytes = std::size_t{32} * 1024;
  static constexpr std::size_t packet_overhead = 16;

  [[nodiscard]] std::size_t max_statement_bytes() const { return server_.max_packet_bytes - packet_overhead; }

  void open_at(std::size_t host, missing_database);
  void send(const std::string& sql, const row_reader& read);
  void close() noexcept;

  server_address address_;
  timeouts timeouts_;
  std::unique_ptr<sql::Connection> link_;
  std::unique_ptr<sql::Statement> statement_;
  server_traits server_;
  bool in_transaction_ = false;
  bool retired_ = false;
  sql_text list_;
};

}  // namespace bursar::persistence::mysql
