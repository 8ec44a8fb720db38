#pragma once

#include <array>
#include <condition_variable>
#include <deque>
#include <thread>

#include <bursar/service.hpp>
#include <bursar/settings.hpp>

#include "cli/posix.hpp"
#include "cli/request_window.hpp"

namespace bursar::cli {

/// Prints results in the order of their requests, each as soon as it can, and paces the requests.
class result_printer {
 public:
  using status_counts = std::array<std::int64_t, 6>;

  /// What to print for a result. It is called as results come, from any thread, with the number of the
  /// request from 0.
  using format = std::function<std::string(const result&, std::size_t number)>;

  /// At most 16,384 requests are sent and not yet printed, or as many as the settings admit.
  result_printer(const settings&, const stop_signals&, format);
  ~result_printer() { close(); }

  /// Waits until another request may be sent. False if a signal came first. Throws `error` once the output
  /// has failed.
  bool wait_for_room();

  /// Takes the next place in the output. The callback must be called once, from any thread.
  service::callback next_place(const request&, const economy::catalog&);

  /// False if a signal came first.
  bool wait_until_printed();

  /// Waits until all is printed. Throws `error` if the output has failed.
  status_counts finish();

 private:
  struct place {
    request_window::entry sent;
    std::size_t number = 0;
    std::optional<std::string> text{};
  };

  [[nodiscard]] bool has_room() const;
  void fill(place&, const result&);
  void print_in_order();
  void close();

  std::size_t max_lines_;
  const stop_signals& stop_;
  format format_;
  std::mutex mutex_;
  std::condition_variable head_ready_;
  std::condition_variable room_;
  std::deque<place> places_;
  request_window window_;
  std::size_t places_taken_ = 0;
  std::size_t unprinted_bytes_ = 0;
  bool closed_ = false;
  std::string failure_;
  status_counts counts_{};
  std::thread thread_;
};

}  // namespace bursar::cli
