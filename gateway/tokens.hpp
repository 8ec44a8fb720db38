#pragma once

#include <memory>
#include <mutex>
#include <set>

#include "economy/request/form.hpp"
#include "metrics/log.hpp"

namespace bursar::http {

/// What a named token may do.
struct token_rights {
  std::string name;
  /// Names of ops, and the other rights.
  std::set<std::string, std::less<>> ops{};
  /// What its grants, adjusts and rewards may add in a calendar day. Null is unlimited.
  std::shared_ptr<const amounts> max{};

  [[nodiscard]] economy::fault lacks(std::string_view right) const;

  /// Why the request is outside its ops.
  [[nodiscard]] economy::fault forbids(const request&) const;

  /// Makes the token's name the operator of a write and of all its steps, and has the engine limit it to
  /// `max`.
  void sign(request&) const;
};

inline constexpr std::string_view force_right = "force";
/// To see the console's Economy page.
inline constexpr std::string_view economy_right = "economy";
/// To download a player's data.
inline constexpr std::string_view export_right = "export";
/// Those that are no op.
inline constexpr std::array other_rights{force_right, economy_right, export_right};

/// By each token's `codec::digest`.
using token_map = std::map<std::string, std::shared_ptr<const token_rights>>;

/// Throws `settings_error` if the file can't be opened, and `error` for a fault in it.
token_map read_tokens(const std::string& path);

/// The named tokens, as their file last gave them.
class token_file {
 public:
  /// The log must outlive it. Throws `settings_error`.
  token_file(std::string path, metrics::log&);

  /// By the token's `codec::digest`. Null if there is none. Thread-safe.
  [[nodiscard]] std::shared_ptr<const token_rights> find(const std::string& digest) const;

  /// Takes a change once two calls in a row have read the same, so that a file which is half written gives no
  /// token more than its rights. A broken or missing one keeps the old tokens for 10 s, and then none.
  void reread();

 private:
  static constexpr std::chrono::seconds grace{10};

  struct reading {
    std::string text{};
    std::string failure{};
    bool operator==(const reading&) const = default;
  };

  [[nodiscard]] reading read() const;
  /// Throws `error`.
  void adopt(const reading&);

  std::string path_;
  metrics::log& log_;
  reading last_;
  bool is_judged_ = true;
  /// Set from a change until the file is taken.
  std::optional<std::chrono::steady_clock::time_point> tokens_end_;
  mutable std::mutex mutex_;
  token_map tokens_;
};

/// A new secret.
std::string make_token();

/// The lines for the file, with the rights to read.
std::string token_entry(const std::string& name, const std::string& token);

}  // namespace bursar::http
