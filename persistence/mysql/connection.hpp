// A session on the URL's writer, and the packets that it sends.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <vector>

#include "persistence/mysql/driver.hpp"
#include "persistence/mysql/session.hpp"
#include "persistence/mysql/sql_text.hpp"
#include "persistence/store/later.hpp"
#include "persistence/store/store_error.hpp"

namespace bursar::persistence::mysql {

/// Throws `store_error`. It never reconnects by itself, which would go on with half a transaction.
///
/// Statements travel several to a packet. Once one has failed, nothing is sent until `undo`, and every wait
/// for it or a later one throws that failure.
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
  [[nodiscard]] const server_address& address() const { return address_; }

  /// MySQL's plugin can be installed at any time, and a statement can't name its settings before. So while
  /// the server lacks them, this has the next packet look again, about once a second.
  void look_for_semi_sync();

  /// Adds a statement to the next packet. One that has a result needs `read`, which gets each of its rows.
  void queue(const sql_text&, row_reader read = {});
  void queue(const char* sql, row_reader read = {}) { queue(sql_text{sql}, std::move(read)); }

  /// Queues `head`, a list with an item for each of `items`, and `tail`. A list that is too long for the
  /// server takes several statements, and an empty one none. `after_each` gets the number of items of each
  /// statement, once that is queued. It may queue one of up to 1 KiB, which the server then runs next.
  void queue_list(const char* head, const auto& items, const auto& write_item, const sql_text& tail = {},
                  const row_reader& read = {}, const std::function<void(std::size_t)>& after_each = {}) {
    for (auto next = items.begin(); next != items.end();) {
      list_.truncate(0);
      write_item(list_ << head, *next++);
      std::size_t count = 1;
      for (; next != items.end(); ++next, ++count) {
        const auto without = list_.size();
        write_item(list_ << ",", *next);
        if (list_.size() + tail.size() > std::min(max_statement_bytes(), max_list_bytes)) {
          list_.truncate(without);
          break;
        }
      }
      if (after_each) make_room(list_.size() + tail.size() + max_follower_bytes);
      queue(list_ << tail, read);
      if (after_each) after_each(count);
    }
  }

  /// `queue_reads` gets an empty answer, and queues statements whose readers fill it in.
  template <class Answer>
  later<Answer> ask(const auto& queue_reads) {
    const auto answer = std::make_shared<Answer>();
    queue_reads(*answer);
    return later<Answer>{[this, answer, place = end_of_queue(answer)] {
      await(*place);
      return std::move(*answer);
    }};
  }

  acknowledgement acknowledge() {
    return ask<std::monostate>([](std::monostate&) {});
  }

  /// These also send what is queued, and wait for all of it.
  void run(const sql_text& sql, const row_reader& read = {}) {
    queue(sql, read);
    acknowledge().get();
  }
  void run(const char* sql, const row_reader& read = {}) { run(sql_text{sql}, read); }
  /// Gives 0 for no row.
  std::int64_t run_for_number(const sql_text& sql) {
    std::int64_t value = 0;
    run(sql, [&](fields& row) { value = row.number(); });
    return value;
  }

  /// Sets a user variable, piece by piece, to a value that may be too long for a statement.
  void upload(const char* variable, std::string_view bytes);

  /// COMMIT travels alone, once all before it is known to have worked.
  void make_durable();

  /// Ends the transaction, if there is one, and drops what is queued.
  void undo() noexcept;
  /// Ends it with the next packet.
  void queue_undo();

  /// Closes the connection after this transaction, since its address may lead to a writer by then. If the
  /// server was the writer when it was opened, what it says now is stale, so this also throws.
  void note_read_only();

 private:
  struct queue_place {
    bool is_reached = false;
    /// What the readers before it write to.
    std::shared_ptr<void> answer;
  };

  struct queued_statement {
    row_reader read;
    std::vector<std::shared_ptr<queue_place>> places{};
    bool ends_transaction = false;
  };

  /// The parse tree of a longer statement falls out of the server's CPU cache.
  static constexpr std::size_t max_list_bytes = std::size_t{32} * 1024;
  /// Past a full group of plain purchases.
  static constexpr std::size_t max_packet_bytes = std::size_t{1} << 20;
  static constexpr std::size_t max_follower_bytes = 1024;
  /// The protocol's, and room for the last statement that `send_queued` adds.
  static constexpr std::size_t packet_overhead = 32;

  [[nodiscard]] std::size_t max_statement_bytes() const { return server_.max_packet_bytes - packet_overhead; }

  void open_at(std::size_t host, missing_database);
  std::shared_ptr<const queue_place> end_of_queue(std::shared_ptr<void> answer);
  void await(const queue_place&);
  /// Starts another packet, unless this one has room for so many more bytes.
  void make_room(std::size_t bytes);
  void send_queued();
  void take_result(bool has_rows, const queued_statement&);
  void fail(std::exception_ptr);
  void close() noexcept;

  server_address address_;
  timeouts timeouts_;
  std::unique_ptr<driver> link_;
  server_traits server_;
  std::chrono::steady_clock::time_point last_look_;
  bool in_transaction_ = false;
  bool retired_ = false;
  sql_text list_;
  std::string packet_;
  std::vector<queued_statement> queued_;
  std::exception_ptr failure_;
};

}  // namespace bursar::persistence::mysql
