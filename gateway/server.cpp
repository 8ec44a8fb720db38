#include "gateway/server.hpp"

#include <future>
#include <list>
#include <thread>
#include <utility>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/span_body.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <fmt/format.h>

#include <bursar/error.hpp>

#include "codec/json.hpp"
#include "gateway/link.hpp"
#include "gateway/routes.hpp"
#include "metrics/log.hpp"

namespace bursar::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using namespace std::chrono_literals;
using asio::ip::tcp;
using beast::http::field;
using std::chrono::steady_clock;
using network_error = boost::system::error_code;

constexpr std::size_t max_header_bytes = 8192;
/// For a TLS handshake, for a body to arrive, and for a reply to be taken.
constexpr auto transfer_limit = 30s;
constexpr auto linger_limit = 1s;
/// A connection that has been idle for less may have a call on its way.
constexpr auto evictable_after = 500ms;

std::string_view view(beast::string_view text) {
  return {text.data(), text.size()};
}

std::optional<asio::ssl::context> tls_context(const std::optional<certificate_files>& files) {
  if (!files) return std::nullopt;
  asio::ssl::context made{asio::ssl::context::tls_server};
  SSL_CTX_set_min_proto_version(made.native_handle(), TLS1_2_VERSION);
  // OpenSSL would ask at the terminal.
  made.set_password_callback([](std::size_t, asio::ssl::context::password_purpose) { return std::string{}; });
  network_error failure;
  made.use_certificate_chain_file(files->certificate, failure);
  if (failure)
    throw settings_error{fmt::format("--tls-cert {} isn't a usable PEM certificate: {}", files->certificate,
                                     failure.message())};
  made.use_private_key_file(files->key, asio::ssl::context::pem, failure);
  if (failure || SSL_CTX_check_private_key(made.native_handle()) != 1)
    throw settings_error{
        fmt::format("--tls-key {} isn't that certificate's key, in PEM and with no passphrase", files->key)};
  return made;
}

/// Beast takes a body in any other coding for none, and would then read it as the next call.
bool has_clear_length(const beast::http::request_header<>& header) {
  constexpr unsigned first_with_chunks = 11;
  const auto codings = header.count(field::transfer_encoding);
  return codings == 0 || (codings == 1 && beast::iequals(header[field::transfer_encoding], "chunked") &&
                          header.count(field::content_length) == 0 && header.version() >= first_with_chunks);
}

}  // namespace

class connection;

/// What the connections share, all on the server's thread.
struct connections {
  struct idler {
    connection* idle;
    steady_clock::time_point since;
  };

  site& served;
  std::size_t max;
  std::optional<asio::ssl::context> tls;
  std::chrono::seconds idle_limit;
  bool is_shedding = false;
  std::size_t open = 0;
  /// Those that wait for their callers, the longest first.
  std::list<idler> idlers{};
};

class connection : public std::enable_shared_from_this<connection> {
 public:
  connection(tcp::socket socket, connections& all)
      : socket_(std::move(socket)),
        link_(socket_, all.tls ? &*all.tls : nullptr),
        timer_(socket_.get_executor()),
        all_(all) {
    ++all_.open;
  }
  connection(const connection&) = delete;
  connection& operator=(const connection&) = delete;
  ~connection() { close(); }

  void open() {
    wait_for_caller(transfer_limit);
    link_.async_open(then(&connection::read_header));
  }

  void close() {
    stop_waiting();
    if (socket_.is_open()) --all_.open;
    network_error ignored;
    socket_.close(ignored);
  }

 private:
  /// A completion handler that keeps the connection alive. One type for all keeps the build short.
  std::function<void(network_error, std::size_t)> then(void (connection::*next)()) {
    return [self = shared_from_this(), next](network_error failure, std::size_t) {
      if (self->socket_.is_open()) failure ? self->on_failure(failure) : ((*self).*next)();
    };
  }

  void wait_for_caller(std::chrono::seconds limit) {
    stop_waiting();
    idle_place_ = all_.idlers.insert(all_.idlers.end(), {this, steady_clock::now()});
    timer_.expires_after(limit);
    timer_.async_wait([weak = weak_from_this()](network_error cancelled) {
      if (const auto self = weak.lock(); self && !cancelled && self->has_waited_too_long()) self->close();
    });
  }

  /// A timer's handler that is already queued can't be cancelled.
  [[nodiscard]] bool has_waited_too_long() const {
    return idle_place_ && timer_.expiry() <= steady_clock::now();
  }

  void stop_waiting() {
    if (const auto place = std::exchange(idle_place_, std::nullopt)) all_.idlers.erase(*place);
  }

  void read_header() {
    parser_.emplace();
    parser_->header_limit(max_header_bytes);
    parser_->body_limit(codec::max_json_bytes);
    wait_for_caller(all_.idle_limit);
    beast::http::async_read_header(link_, buffer_, *parser_, then(&connection::on_header));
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

  [[nodiscard]] call so_far() const {
    const auto& message = parser_.value().get();
    return {view(message.method_string()), view(message.target()), view(message[field::authorization])};
  }

  void on_header() {
    if (!has_clear_length(parser_.value().get()))
      return send(turn_away(400, "a body needs either a Content-Length or Transfer-Encoding: chunked"));
    if (auto screened = all_.served.screen(so_far())) return send(std::move(*screened));
    // Beast 1.74 loses its own check of this when the body's start arrives with the header.
    if (parser_.value().content_length().value_or(0) > codec::max_json_bytes)
      return on_failure(beast::http::error::body_limit);
    if (!parser_->is_done()) wait_for_caller(transfer_limit);
    if (!beast::iequals(parser_->get()[field::expect], "100-continue")) return read_body();
    response_.result(beast::http::status::continue_);
    beast::http::async_write(link_, response_, then(&connection::read_body));
  }

  void read_body() { beast::http::async_read(link_, buffer_, parser_.value(), then(&connection::on_body)); }

  void on_body() {
    const auto& message = parser_.value().get();
    auto made = so_far();
    made.body = message.body();
    for (auto [key, end] = message.equal_range("Idempotency-Key"); key != end; ++key)
      made.keys.emplace_back(view(key->value()));
    stop_waiting();
    timer_.cancel();
    all_.served.serve(made, [self = shared_from_this()](reply answer) mutable {
      // Moved, so that the connection always ends on the server's thread.
      const auto executor = self->socket_.get_executor();
      asio::post(executor, [owner = std::move(self), answer = std::move(answer)]() mutable {
        owner->send(std::move(answer));
      });
    });
  }

  void send(reply answer) {
    if (!socket_.is_open()) return;
    const auto& asked = parser_.value().get();
    // At the bound, busy connections make room too.
    const bool keep_alive = parser_->is_done() && has_clear_length(asked) && asked.keep_alive() &&
                            all_.open < all_.max && !all_.is_shedding;
    response_.result(answer.status);
    response_.set(field::content_type, {answer.content_type.data(), answer.content_type.size()});
    response_.set(field::connection, keep_alive ? "keep-alive" : "close");
    body_ = std::move(answer.body);
    const std::string_view body = answer.fixed_body.empty() ? body_ : answer.fixed_body;
    response_.content_length(body.size());
    if (answer.status == 401) response_.set(field::www_authenticate, "Bearer");
    if (answer.status == 405) response_.set(field::allow, {answer.allow.data(), answer.allow.size()});
    if (answer.status == 503) response_.set(field::retry_after, "1");
    for (const auto& [name, value] : answer.headers)
      response_.set({name.data(), name.size()}, beast::string_view{value.data(), value.size()});
    if (asked.method() != beast::http::verb::head) response_.body() = {body.data(), body.size()};
    reservation_ = std::move(answer.reservation);
    wait_for_caller(transfer_limit);
    beast::http::async_write(link_, response_, then(keep_alive ? &connection::on_sent : &connection::linger));
  }

  void free_reply() {
    // Assigning an empty one would keep its memory.
    std::string{}.swap(body_);
    response_.body() = {};
    response_.clear();
    reservation_.reset();
  }

  void on_sent() {
    free_reply();
    read_header();
  }

  /// Closing with input unread would reset the connection, and the caller might never see the reply.
  void linger() {
    free_reply();
    wait_for_caller(linger_limit);
    link_.async_finish(then(&connection::stop_sending));
  }

  void stop_sending() {
    network_error ignored;
    socket_.shutdown(tcp::socket::shutdown_send, ignored);
    buffer_.clear();
    discard_input();
  }

  void discard_input() {
    socket_.async_read_some(buffer_.prepare(max_header_bytes), then(&connection::discard_input));
  }

  tcp::socket socket_;
  link link_;
  asio::steady_timer timer_;
  connections& all_;
  std::optional<std::list<connections::idler>::iterator> idle_place_;
  /// Bounded, since a chunk's extensions and trailers count against neither of the parser's limits.
  beast::flat_buffer buffer_{2 * max_header_bytes};
  std::optional<beast::http::request_parser<beast::http::string_body>> parser_;
  std::string body_;
  beast::http::response<beast::http::span_body<const char>> response_;
  std::shared_ptr<void> reservation_;
};

class server::listener {
 public:
  listener(const listener_settings& chosen, site& served, std::size_t max_connections)
      : all_{served, max_connections, tls_context(chosen.tls), chosen.idle_limit},
        address_(chosen.address),
        acceptor_(
            io_,
            tcp::resolver{io_}.resolve(address_.host, std::to_string(address_.port)).begin()->endpoint()) {
    address_.port = acceptor_.local_endpoint().port();
    acceptor_.non_blocking(true);
    wait_for_callers();
    thread_ = std::thread{[this] {
      const auto also_with_no_listener = asio::make_work_guard(io_);
      io_.run();
    }};
  }

  ~listener() {
    // Behind the replies that are already queued.
    asio::post(io_, [this] { io_.stop(); });
    thread_.join();
  }

  [[nodiscard]] const codec::endpoint& address() const { return address_; }

  void shed_connections() {
    asio::post(io_, [this] { all_.is_shedding = true; });
  }

  void stop_listening() {
    const auto close = std::make_shared<std::packaged_task<bool()>>([this] {
      all_.is_shedding = true;
      // Closing would reset those that wait in the kernel's queue.
      for (auto left = all_.max; left != 0 && accept() == arrival::taken;) --left;
      network_error ignored;
      acceptor_.close(ignored);
      return all_.open != 0;
    });
    auto has_callers = close->get_future();
    asio::post(io_, [close] { (*close)(); });
    if (has_callers.get()) std::this_thread::sleep_for(evictable_after);
  }

 private:
  enum class arrival { taken, none, no_room };

  void wait_for_callers() {
    acceptor_.async_wait(tcp::acceptor::wait_read, [this](network_error) {
      if (!acceptor_.is_open()) return;
      if (accept() != arrival::no_room) return wait_for_callers();
      // The caller stays in the kernel's queue, and trying again at once would spin.
      pause_.expires_after(20ms);
      pause_.async_wait([this](network_error) { wait_for_callers(); });
    });
  }

  arrival accept() {
    if (all_.open >= all_.max &&
        !make_room(fmt::format("has all {} connections that its bound and the limit on "
                               "open files allow",
                               all_.max))) {
      return arrival::no_room;
    }
    network_error failure;
    auto socket = acceptor_.accept(failure);
    if (failure == asio::error::would_block) return arrival::none;
    if (failure)
      return make_room("can't accept a connection: " + failure.message()) ? arrival::none : arrival::no_room;
    socket.set_option(tcp::no_delay{true}, failure);
    std::make_shared<connection>(std::move(socket), all_)->open();
    return arrival::taken;
  }

  bool make_room(std::string_view lack) {
    log_.write(log_level::warning, "descriptors",
               fmt::format("the listener on {} {}; it closes idle ones", address_.text(), lack));
    if (all_.idlers.empty() || all_.idlers.front().since > steady_clock::now() - evictable_after)
      return false;
    all_.idlers.front().idle->close();
    return true;
  }

  metrics::log log_{{}};
  connections all_;
  asio::io_context io_;
  codec::endpoint address_;
  tcp::acceptor acceptor_;
  asio::steady_timer pause_{io_};
  std::thread thread_;
};

codec::endpoint plain_endpoint(const std::string& listen, bool is_behind_a_proxy) {
  auto address = codec::parse_endpoint(listen);
  if (address.is_loopback() || is_behind_a_proxy) return address;
  throw settings_error{fmt::format(
      "HTTP on {} is beyond loopback, where tokens would travel in plain text: give `serve` --tls-cert "
      "and --tls-key, or --plain-http behind a proxy that has TLS",
      address.text())};
}

server::server(const listener_settings& chosen, site& served, std::size_t max_connections) {
  try {
    listener_ = std::make_unique<listener>(chosen, served, max_connections);
  } catch (const boost::system::system_error& cause) {
    throw error{fmt::format("can't listen on {}: {}", chosen.address.text(), cause.code().message())};
  }
}

server::~server() = default;

codec::endpoint server::address() const {
  return listener_->address();
}

void server::shed_connections() {
  listener_->shed_connections();
}

void server::stop_listening() {
  listener_->stop_listening();
}

}  // namespace bursar::http
