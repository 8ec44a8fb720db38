#include <mutex>
#include <span>

#include <absl/strings/match.h>
#include <fmt/format.h>
#include <hiredis/hiredis.h>

#include <bursar/redis.hpp>

#include "codec/address.hpp"
#include "metrics/log.hpp"

namespace bursar {
namespace {

constexpr std::uint16_t default_port = 6379;
constexpr timeval timeout{2, 0};

using reply_ptr = std::unique_ptr<redisReply, decltype(&freeReplyObject)>;

bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

class stream {
 public:
  stream(codec::url url, std::string database)
      : url_(std::move(url)),
        database_(std::move(database)),
        address_{url_.host, url_.port.value_or(default_port)} {}

  void append(const std::vector<event>& events) {
    if (!link_) connect();
    // Its answer first: were MULTI refused, each XADD behind it would run by itself and yet be sent again.
    send({"MULTI"});
    const auto answer = receive();
    const bool is_denied = answer->type == REDIS_REPLY_ERROR && is_denial(answer->str);
    if (!is_denied) check(*answer);
    // All or none, or else one at a time: were one XADD to fail and a later one not, a redelivery would come
    // out of order.
    for (const auto& each : events) {
      send({"XADD", url_.path.front(), "*", "id", each.id, "event", to_json(each)});
      if (is_denied) check(*receive());
    }
    if (is_denied) return;
    send({"EXEC"});
    for (std::size_t reply = 0; reply < events.size() + 1; ++reply) check(*receive());
  }

 private:
  static bool is_denial(std::string_view message) {
    return message.starts_with("NOPERM") || message.starts_with("ERR unknown command");
  }

  void connect() {
    link_.reset(redisConnectWithTimeout(address_.host.c_str(), address_.port, timeout));
    if (!link_) throw std::bad_alloc{};
    if (link_->err != 0 || redisSetTimeout(link_.get(), timeout) != REDIS_OK) fail(std::data(link_->errstr));
    if (!url_.password.empty()) {
      if (url_.user.empty()) {
        send({"AUTH", url_.password});
      } else {
        send({"AUTH", url_.user, url_.password});
      }
      check(*receive());
    }
    if (!database_.empty()) {
      send({"SELECT", database_});
      check(*receive());
    }
  }

  void send(std::initializer_list<std::string_view> words) {
    std::vector<const char*> starts;
    std::vector<std::size_t> sizes;
    for (const auto word : words) {
      starts.push_back(word.data());
      sizes.push_back(word.size());
    }
    if (redisAppendCommandArgv(link_.get(), static_cast<int>(words.size()), starts.data(), sizes.data()) !=
        REDIS_OK) {
      fail(std::data(link_->errstr));
    }
  }

  reply_ptr receive() {
    void* received = nullptr;
    if (redisGetReply(link_.get(), &received) != REDIS_OK) fail(std::data(link_->errstr));
    return {static_cast<redisReply*>(received), freeReplyObject};
  }

  void check(const redisReply& reply) {
    if (reply.type == REDIS_REPLY_ERROR) fail(reply.str);
    for (const auto* part : std::span{reply.element, reply.elements}) check(*part);
  }

  [[noreturn]] void fail(std::string_view cause) {
    const auto message = fmt::format("Redis at {}: {}", address_.text(), cause);
    link_.reset();
    throw error{message};
  }

  codec::url url_;
  /// Empty for the default one.
  std::string database_;
  codec::endpoint address_;
  std::unique_ptr<redisContext, decltype(&redisFree)> link_{nullptr, redisFree};
};

[[noreturn]] void reject_form() {
  throw settings_error{"the Redis stream must be redis://[[user]:password@]host[:port]/stream[?db=N]"};
}

struct url_options {
  std::string database{};
  bool allows_plain_text = false;
};

url_options options_of(const codec::url& url) {
  url_options found;
  for (const auto& [name, value] : url.query) {
    if (name == "db" && is_number(value) && found.database.empty()) {
      found.database = value;
    } else if (name == "ssl-mode" && absl::EqualsIgnoreCase(value, "DISABLED")) {
      found.allows_plain_text = true;
    } else {
      reject_form();
    }
  }
  return found;
}

}  // namespace

event_sink redis_sink(std::string_view text) {
  auto url = codec::parse_url(text, "the Redis stream");
  if (url.scheme == "rediss")
    throw settings_error{"rediss:// isn't supported: reach Redis through a local TLS proxy"};
  if (url.scheme != "redis" || url.host.empty() || url.path.size() != 1 || url.path[0].empty()) reject_form();
  const auto [database, allows_plain_text] = options_of(url);
  if (!url.password.empty() && !allows_plain_text && !codec::endpoint{url.host}.is_loopback()) {
    throw settings_error{
        "beyond loopback, Redis's password would travel in plain text: reach Redis through a local TLS proxy "
        "or, on a network that you trust, add ?ssl-mode=DISABLED"};
  }
  if (is_number(url.path[0]) && database.empty()) {
    metrics::log{{}}.write(
        log_level::warning, "redis",
        fmt::format("events go to the Redis stream named \"{0}\" in database 0; for database {0}, "
                    "write /STREAM?db={0}",
                    url.path[0]));
  }
  // Copies of the sink may go to several engines.
  return [target = std::make_shared<stream>(std::move(url), database),
          mutex = std::make_shared<std::mutex>()](const std::vector<event>& events) {
    const std::scoped_lock lock{*mutex};
    target->append(events);
  };
}

}  // namespace bursar
