#pragma once

#include <memory>
#include <string>
#include <vector>

namespace bursar::cli::http {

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

struct reply {
  unsigned status = 0;
  std::string body;
  std::string_view content_type = "application/json";
  /// For 405.
  std::string_view allow{};
  /// Kept until the reply has been sent or dropped.
  std::shared_ptr<void> reservation{};
};

}  // namespace bursar::cli::http
