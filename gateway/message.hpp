#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace bursar::http {

/// It refers into the connection's buffers.
struct call {
  std::string_view method;
  std::string_view target;
  std::string_view authorization;
  /// Each `Idempotency-Key` header.
  std::vector<std::string> keys{};
  std::string_view body{};

  /// Whether it is a GET or a HEAD of `path`, with any query.
  [[nodiscard]] bool reads(std::string_view path) const {
    return (method == "GET" || method == "HEAD") && target.substr(0, target.find('?')) == path;
  }
};

struct header {
  std::string_view name;
  std::string_view value;
};

struct reply {
  unsigned status = 0;
  std::string body;
  std::string_view content_type = "application/json";
  /// For 405.
  std::string_view allow{};
  std::span<const header> headers{};
  /// In place of `body`: text that outlives the server, and so isn't copied for each caller.
  std::string_view fixed_body{};
  /// Kept until the reply has been sent or dropped.
  std::shared_ptr<void> reservation{};
};

}  // namespace bursar::http
