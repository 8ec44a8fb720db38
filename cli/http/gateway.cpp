#include "cli/http/gateway.hpp"

#include <thread>
#include <utility>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <fmt/format.h>
#include <openssl/crypto.h>

#include <bursar/error.hpp>

#include "cli/http/routes.hpp"
#include "codec/json.hpp"
#include "codec/stored.hpp"
#include "economy/requests.hpp"

namespace bursar::cli::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using namespace std::chrono_literals;
using asio::ip::tcp;
using beast::http::field;
using network_error = boost::system::error_code;

constexpr std::size_t max_connections = 4096;
constexpr std::size_t max_header_bytes = 8192;
/// For a whole call to arrive, counted from the last reply, and for a reply to be taken.
constexpr auto idle_limit = 30s;
constexpr auto linger_limit = 1s;

std::string_view view(beast::string_view text) {
  return {text.data(), text.size()};
}

}  // namespace

/// What the connections share, all on the gateway's thread.
struct site {
  service& target;
  std::string token_digest;
  service::callback on_unreadable;
  std::size_t connections = 0;

  [[nodiscard]] bool accepts(beast::string_view authorization) const {
    constexpr std::size_t scheme_size = 7;
    if (!beast::iequals(authorization.substr(0, scheme_size), "Bearer ")) return false;
    // Digests, so that not even the token's length shows in the time taken.
    const auto offered = codec::digest(view(authorization.substr(scheme_size)));
    return CRYPTO_memcmp(offered.data(), token_digest.data(), offered.size()) == 0;
  }
};

namespace {

class connection : public std::enable_shared_from_this<connection> {
 public:
  connection(tcp::socket socket, site& shared)
      : socket_(std::move(socket)), timer_(socket_.get_executor()), site_(shared) {
    ++site_.connections;
  }
  connection(const connection&) = delete;
  connection& operator=(const connection&) = delete;
  ~connection() { --site_.connections; }

  void start() {
    if (site_.connections <= max_connections) return read_header();
    send(to_reply(economy::plain_result(error_code::overloaded, "too many connections")));
  }

 private:
  /// A completion handler that keeps the connection alive. One type for all keeps the build short.
  std::function<void(network_error, std::size_t)> then(void (connection::*next)()) {
    return [self = shared_from_this(), next](network_error failure, std::size_t) {
      failure ? self->on_failure(failure) : ((*self).*next)();
    };
  }

  void close_after(std::chrono::seconds limit) {
    timer_.expires_after(limit);
    timer_.async_wait([weak = weak_from_this()](network_error cancelled) {
      if (const auto self = weak.lock(); self && !cancelled) self->socket_.close(cancelled);
    });
  }

  void on_failure(network_error failure) {
    using beast::http::error;
    if (failure == error::body_limit) return send(turn_away(413, "a body is at most 64 KiB"));
    if (failure == error::header_limit || failure == error::buffer_overflow)
      return send(turn_away(431, "the headers are at most 8 KiB"));
    const bool malformed = failure.category() == make_error_code(error::bad_method).category();
    if (malformed && failure != error::end_of_stream)
      send(turn_away(400, "this isn't HTTP: " + failure.message()));
  }

  void read_header() {
    parser_.emplace();
    parser_->header_limit(max_header_bytes);
    parser_->body_limit(codec::max_json_bytes);
    close_after(idle_limit);
    beast::http::async_read_header(socket_, buffer_, *parser_, then(&connection::on_header));
  }

  void on_header() {
    const auto& header = parser_.value().get();
    if (header.method() == beast::http::verb::get && header.target() == "/healthz") {
      return send({200, R"({"status":"ok"})"});
    }
    if (!site_.accepts(header[field::authorization]))
      return send(turn_away(401, "the bearer token is missing or wrong"));
    // Beast 1.74 loses its own check of this when the body's start arrives with the header.
    if (parser_->content_length().value_or(0) > codec::max_json_bytes)
      return on_failure(beast::http::error::body_limit);
    if (!beast::iequals(header[field::expect], "100-continue")) return read_body();
    write("HTTP/1.1 100 Continue\r\n\r\n", &connection::read_body);
  }

  void read_body() { beast::http::async_read(socket_, buffer_, parser_.value(), then(&connection::on_body)); }

  void on_body() {
    const auto& message = parser_.value().get();
    call made{view(message.method_string()), view(message.target()), {}, message.body()};
    for (auto [key, end] = message.equal_range("Idempotency-Key"); key != end; ++key)
      made.keys.emplace_back(view(key->value()));
    auto routed = route(made);
    if (const auto* refusal = std::get_if<reply>(&routed)) return send(*refusal);
    if (const auto* invalid = std::get_if<result>(&routed)) {
      site_.on_unreadable(*invalid);
      return send(to_reply(*invalid));
    }
    timer_.cancel();
    site_.target.submit(std::get<request>(std::move(routed)), [self = shared_from_this()](
                                                                  const result& outcome) mutable {
      // Moved, so that the connection always ends on the gateway's thread.
      const auto executor = self->socket_.get_executor();
      asio::post(executor, [owner = std::move(self), answer = to_reply(outcome)] { owner->send(answer); });
    });
  }

  void send(const reply& answer) {
    const bool keep_alive = parser_ && parser_->is_done() && parser_->get().keep_alive();
    auto text = fmt::format(
        "HTTP/1.1 {} {}\r\nContent-Type: application/json\r\nContent-Length: {}\r\nConnection: {}\r\n",
        answer.status, view(obsolete_reason(beast::http::int_to_status(answer.status))),
        answer.json.size() + 1, keep_alive ? "keep-alive" : "close");
    if (answer.status == 401) text += "WWW-Authenticate: Bearer\r\n";
    if (answer.status == 405) text += fmt::format("Allow: {}\r\n", answer.allow);
    if (answer.status == 503) text += "Retry-After: 1\r\n";
    text += "\r\n";
    if (!parser_ || parser_->get().method() != beast::http::verb::head) text += answer.json + "\n";
    close_after(idle_limit);
    write(std::move(text), keep_alive ? &connection::read_header : &connection::linger);
  }

  void write(std::string text, void (connection::*next)()) {
    outgoing_ = std::move(text);
    asio::async_write(socket_, asio::buffer(outgoing_), then(next));
  }

  /// Closing with input unread would reset the connection, and the caller might never see the reply.
  void linger() {
    network_error ignored;
    socket_.shutdown(tcp::socket::shutdown_send, ignored);
    close_after(linger_limit);
    buffer_.clear();
    discard_input();
  }

  void discard_input() {
    socket_.async_read_some(buffer_.prepare(max_header_bytes), then(&connection::discard_input));
  }

  tcp::socket socket_;
  asio::steady_timer timer_;
  site& site_;
  /// Bounded, since a chunk's extensions and trailers count against neither of the parser's limits.
  beast::flat_buffer buffer_{2 * max_header_bytes};
  std::optional<beast::http::request_parser<beast::http::string_body>> parser_;
  std::string outgoing_;
};

}  // namespace

class gateway::listener {
 public:
  listener(service& target, const gateway_settings& chosen)
      : site_{target, codec::digest(chosen.token), chosen.on_unreadable},
        acceptor_(
            io_,
            tcp::resolver{io_}.resolve(chosen.listen.host, std::to_string(chosen.listen.port))->endpoint()),
        address_{chosen.listen.host, acceptor_.local_endpoint().port()} {
    accept();
    thread_ = std::thread{[this] { io_.run(); }};
  }
  listener(const listener&) = delete;
  listener& operator=(const listener&) = delete;

  ~listener() {
    // Behind the replies that are already queued.
    asio::post(io_, [this] { io_.stop(); });
    thread_.join();
  }

  [[nodiscard]] const codec::endpoint& address() const { return address_; }

 private:
  void accept() {
    acceptor_.async_accept([this](network_error failure, tcp::socket socket) {
      if (failure) {
        // Out of descriptors, most likely. Accepting again at once would spin.
        pause_.expires_after(100ms);
        return pause_.async_wait([this](network_error) { accept(); });
      }
      socket.set_option(tcp::no_delay{true}, failure);
      std::make_shared<connection>(std::move(socket), site_)->start();
      accept();
    });
  }

  site site_;
  asio::io_context io_;
  tcp::acceptor acceptor_;
  codec::endpoint address_;
  asio::steady_timer pause_{io_};
  std::thread thread_;
};

gateway::gateway(service& target, const gateway_settings& chosen) {
  try {
    listener_ = std::make_unique<listener>(target, chosen);
  } catch (const boost::system::system_error& cause) {
    throw error{fmt::format("can't listen on {}: {}", chosen.listen.text(), cause.code().message())};
  }
}

gateway::~gateway() = default;

codec::endpoint gateway::address() const {
  return listener_->address();
}

}  // namespace bursar::cli::http
