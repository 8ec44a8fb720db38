#include <mutex>
#include <span>

#include <fmt/format.h>
#include <hiredis/hiredis.h>

#include <bursar/redis.hpp>

#include "codec/address.hpp"

namespace bursar {
namespace {

constexpr std::uint16_t default_port = 6379;
constexpr timeval timeout{2, 0};

class stream {
 public:
  explicit stream(codec::url url)
      : url_(std::move(url)), address_{url_.host, url_.port.value_or(default_port)} {}

  void append(const std::vector<event>& events) {
    if (!link_) connect();
    // All or none: were one XADD to fail and a later one not, a redelivery would come out of order.
    send({"MULTI"});
    for (const auto& each : events)
      send({"XADD", url_.path.front(), "*", "id", each.id, "event", to_json(each)});
    send({"EXEC"});
    for (std::size_t reply = 0; reply < events.size() + 2; ++reply) expect_success();
  }

 private:
  void connect() {
    link_.reset(redisConnectWithTimeout(address_.host.c_str(), address_.port, timeout));
    if (!link_) throw std::bad_alloc{};
    if (link_->err != 0 || redisSetTimeout(link_.get(), timeout) != REDIS_OK) fail(std::data(link_->errstr));
    if (url_.password.empty()) return;
    if (url_.user.empty()) {
      send({"AUTH", url_.password});
    } else {
      send({"AUTH", url_.user, url_.password});
    }
    expect_success();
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

  void expect_success() {
    void* received = nullptr;
    if (redisGetReply(link_.get(), &received) != REDIS_OK) fail(std::data(link_->errstr));
    const std::unique_ptr<redisReply, decltype(&freeReplyObject)> reply{static_cast<redisReply*>(received),
                                                                        freeReplyObject};
    if (reply->type == REDIS_REPLY_ERROR) fail(reply->str);
    for (const auto* part : std::span{reply->element, reply->elements}) {
      if (part->type == REDIS_REPLY_ERROR) fail(part->str);
    }
  }

  [[noreturn]] void fail(std::string_view cause) {
    const auto message = fmt::format("Redis at {}: {}", address_.text(), cause);
    link_.reset();
    throw error{message};
  }

  codec::url url_;
  codec::endpoint address_;
  std::unique_ptr<redisContext, decltype(&redisFree)> link_{nullptr, redisFree};
};

}  // namespace

event_sink redis_sink(std::string_view text) {
  auto url = codec::parse_url(text, "the Redis stream");
  if (url.scheme != "redis" || url.host.empty() || url.path.size() != 1 || url.path[0].empty() ||
      !url.query.empty()) {
    throw settings_error{"the Redis stream must be redis://[[user]:password@]host[:port]/stream"};
  }
  // Copies of the sink may go to several engines.
  return [target = std::make_shared<stream>(std::move(url)),
          mutex = std::make_shared<std::mutex>()](const std::vector<event>& events) {
    const std::scoped_lock lock{*mutex};
    target->append(events);
  };
}

}  // namespace bursar
