#pragma once

#include <condition_variable>
#include <thread>

#include "actors/engine_access.hpp"
#include "gateway/server.hpp"

namespace bursar::http {

/// The current catalog with its odds, as JSON. Exact odds can take seconds, so it has a thread of its own.
class catalog_page {
 public:
  /// The engine must outlive it.
  explicit catalog_page(engine& economy) : economy_(economy), thread_([this] { answer_callers(); }) {}
  catalog_page(const catalog_page&) = delete;
  catalog_page& operator=(const catalog_page&) = delete;
  ~catalog_page() { close(); }

  /// It doesn't block. Past 64 callers that wait, the answer is `overloaded`.
  void serve(site::responder);

  /// Returns once it has called its last responder.
  void close();

 private:
  void answer_callers();
  reply current();

  engine& economy_;
  persistence::catalog_cache::entry shown_;
  std::string json_;
  std::mutex mutex_;
  std::condition_variable called_;
  std::vector<site::responder> waiting_;
  bool is_closed_ = false;
  std::thread thread_;
};

}  // namespace bursar::http
