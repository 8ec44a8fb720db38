#include "persistence/mysql/connection.hpp"

#include <span>

#include "persistence/mysql/tls.hpp"

namespace bursar::persistence::mysql {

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
  undo();
  const auto seconds = static_cast<unsigned>(timeouts_.socket.count());
  // A silent host must leave time to try the others.
  const auto to_connect = std::min(seconds, address_.has_several_hosts ? 2U : 30U);
  const link_timeouts limits{to_connect, seconds};
  const auto tls = tls_for(address_, host, limits);
  try {
    link_ = connect(address_, host, tls, limits);
  } catch (const server_error& cause) {
    if (cause.code() == tls_failed) forget_certificate(address_, host);
    throw store_error{failure::connection, std::string{cause.what()} +
                                               (cause.code() == tls_failed ? advice_on_tls(address_) : "")};
  }
  server_ = set_up_session(*this, address_, timeouts_, policy);
  last_look_ = std::chrono::steady_clock::now();
}

void connection::look_for_semi_sync() {
  const auto now = std::chrono::steady_clock::now();
  if (server_.semi_sync != nullptr || now - last_look_ < std::chrono::seconds{1}) return;
  last_look_ = now;
  queue_semi_sync_search(*this, server_.semi_sync);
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
  if (!server_.read_only)
    throw store_error{failure::connection, "the database has become read-only, or a replica"};
}

void connection::make_room(std::size_t bytes) {
  if (packet_.size() + bytes >= std::min(max_statement_bytes(), max_packet_bytes)) send_queued();
}

void connection::queue(const sql_text& sql, row_reader read) {
  make_room(sql.size());
  if (failure_) return;
  if (sql.size() > max_statement_bytes()) {
    return fail(std::make_exception_ptr(store_error{
        failure::other,
        fmt::format("a statement of {} bytes is past the server's max_allowed_packet", sql.size())}));
  }
  packet_.append(packet_.empty() ? "" : ";").append(sql.str());
  queued_.push_back({std::move(read)});
}

void connection::queue_undo() {
  queue("ROLLBACK");
  if (!failure_) queued_.back().ends_transaction = true;
}

std::shared_ptr<const connection::queue_place> connection::end_of_queue(std::shared_ptr<void> answer) {
  auto made = std::make_shared<queue_place>(queue_place{queued_.empty() && !failure_, std::move(answer)});
  if (!queued_.empty()) queued_.back().places.push_back(made);
  return made;
}

void connection::await(const queue_place& place) {
  if (!place.is_reached) send_queued();
  if (place.is_reached) return;
  if (failure_) std::rethrow_exception(failure_);
  throw store_error{failure::other, "a statement was dropped before it was sent"};
}

// A driver says "no rows" both for a write that worked and past the last result, and it meets a failure
// only when asked for that statement's result. So results are counted, and a closing SELECT shows that no
// write's was missing.
void connection::send_queued() {
  if (queued_.empty()) return;
  if (const auto& last = queued_.back(); queued_.size() > 1 && !last.read && !last.ends_transaction) {
    packet_ += ";SELECT 1";
    auto places = std::move(queued_.back().places);
    queued_.push_back({[](fields&) {}, std::move(places)});
  }
  try {
    if (!link_) throw store_error{failure::connection, "the connection to the database is closed"};
    in_transaction_ = true;
    take_result(link_->execute(packet_), queued_.front());
    for (const auto& next : std::span{queued_}.subspan(1)) take_result(link_->next_result(), next);
    packet_.clear();
    queued_.clear();
  } catch (const server_error& cause) {
    if (cause.kind() == failure::connection) close();
    fail(std::current_exception());
  } catch (const std::exception&) {
    // Results may be left unread.
    close();
    fail(std::current_exception());
  }
}

void connection::take_result(bool has_rows, const queued_statement& asked) {
  if (has_rows != static_cast<bool>(asked.read))
    throw store_error{failure::connection, "the database didn't answer each statement of a packet"};
  if (has_rows) link_->read_rows(asked.read);
  for (const auto& place : asked.places) place->is_reached = true;
  in_transaction_ = !asked.ends_transaction;
}

void connection::fail(std::exception_ptr cause) {
  failure_ = std::move(cause);
  packet_.clear();
  queued_.clear();
}

void connection::make_durable() {
  acknowledge().get();
  if (!link_) throw store_error{failure::connection, "the connection to the database is closed"};
  try {
    link_->execute("COMMIT");
    in_transaction_ = false;
  } catch (const server_error& cause) {
    close();
    // A member that loses its cluster gives an error for a commit that the others may have got. Galera's is
    // that of a deadlock.
    const bool turned_down =
        is_read_only(cause.code()) || (cause.kind() == failure::deadlock && !server_.cluster);
    throw store_error{turned_down ? cause.kind() : failure::in_doubt, cause.what()};
  }
}

void connection::undo() noexcept {
  fail(nullptr);
  try {
    if (std::exchange(in_transaction_, false)) link_->execute("ROLLBACK");
    if (retired_) close();
  } catch (const std::exception&) {
    close();
  }
}

void connection::close() noexcept {
  link_.reset();
  in_transaction_ = false;
  retired_ = false;
}

}  // namespace bursar::persistence::mysql
