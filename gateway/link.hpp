#pragma once

#include <optional>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/stream.hpp>

namespace bursar::http {

/// An Asio stream over a socket, with TLS or without.
class link {
 public:
  using socket_type = boost::asio::ip::tcp::socket;
  using executor_type = socket_type::executor_type;

  /// Both must outlive it. `tls` is null for plain text.
  link(socket_type& socket, boost::asio::ssl::context* tls) : socket_(socket) {
    if (tls != nullptr) secured_.emplace(socket, *tls);
  }

  executor_type get_executor() { return socket_.get_executor(); }

  /// Calls `done` like the handler of a read, once the stream can be used.
  template <class Handler>
  void async_open(Handler done) {
    if (!secured_) return done({}, 0);
    secured_->async_handshake(boost::asio::ssl::stream_base::server,
                              [done](boost::system::error_code failure) { done(failure, 0); });
  }

  /// TLS tells its peer that nothing more will come. Calls `done` whatever the peer makes of that.
  template <class Handler>
  void async_finish(Handler done) {
    if (!secured_) return done({}, 0);
    secured_->async_shutdown([done](boost::system::error_code /*failure*/) { done({}, 0); });
  }

  template <class Buffers, class Handler>
  void async_read_some(const Buffers& into, Handler&& done) {
    if (secured_) return secured_->async_read_some(into, std::forward<Handler>(done));
    socket_.async_read_some(into, std::forward<Handler>(done));
  }

  template <class Buffers, class Handler>
  void async_write_some(const Buffers& from, Handler&& done) {
    if (secured_) return secured_->async_write_some(from, std::forward<Handler>(done));
    socket_.async_write_some(from, std::forward<Handler>(done));
  }

 private:
  socket_type& socket_;
  std::optional<boost::asio::ssl::stream<socket_type&>> secured_;
};

}  // namespace bursar::http
