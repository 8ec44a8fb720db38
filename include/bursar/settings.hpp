// How an engine is set up. Later releases add fields at the end.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <bursar/result.hpp>

namespace prometheus {
class Registry;
}

namespace bursar {

enum class log_level { info, warning, error };

/// Takes one line. It is called from the threads that serve requests, so it must not block.
using logger = std::function<void(log_level, std::string_view line)>;

/// Takes the next events, on a thread of its own, where it may block. Returning acknowledges them all. If it
/// throws, it is offered them again later.
using event_sink = std::function<void(const std::vector<event>&)>;

struct settings {
  /// `mysql://user:password@host:port/name`, or `memory:` for a game's unit tests.
  std::string database{};
  /// Each request is answered within this time. From 100 ms to 1 hour.
  std::chrono::milliseconds deadline = std::chrono::seconds{10};

  /// The time for every rule, for a catalog's publication and for the ledger. It is called from several
  /// threads. Empty means the system clock. While it is over 10 s from the database's, requests are
  /// `unavailable`, except on `memory:` and after `bursar migrate --rehearsal`.
  std::function<timestamp()> clock{};
  /// Empty means standard error.
  logger log{};
  /// Where to register the metrics, if anywhere.
  std::shared_ptr<prometheus::Registry> registry{};
  /// With a sink, this engine delivers the events of its `consumer` whenever no other process does.
  event_sink sink{};
  /// Whether writes leave events. They wait in the database until some process delivers them.
  bool events = true;
  /// How often one of the database's engines audits the books. Zero means that this one never does.
  std::chrono::milliseconds audit_interval = std::chrono::hours{24};

  /// Database connections for requests, each with a thread. From 2 to 64.
  std::size_t connections = 4;
  /// Threads that run the account actors, when the engine has its own actor system. From 1 to 64.
  std::size_t threads = 1;
  /// Past these numbers of unfinished requests, the next is `overloaded`.
  std::size_t max_pending = 65'536;
  std::size_t max_pending_per_account = 16'384;
  /// Past this number, accounts with no request under way leave memory.
  std::size_t max_resident_accounts = 200'000;
  /// An account leaves memory after this long without a request.
  std::chrono::milliseconds idle_timeout = std::chrono::minutes{10};
  /// Results that each resident account keeps for replays, up to 1,024. Older ones come from the database.
  std::size_t recent_keys = 4;

  /// Whether it releases the lapsed holds of accounts that nobody writes to. Some engine of a database must.
  bool sweep_holds = true;

  /// Only for `memory:`: any text, which makes draws repeat from run to run. A database keeps its own secret.
  std::string draw_seed{};

  /// Upgrades a database of an earlier release, which stops that release's engines. Without it, the engine
  /// refuses such a database.
  bool migrate = false;

  /// Text of at least 32 bytes that every roll depends on, and that the database never holds. All engines of
  /// a database need the same one to draw. Empty means the variable BURSAR_DRAW_KEY. `memory:` needs none.
  std::string draw_key{};

  /// Whose events the `sink` takes. Each name gets every event, and a new one starts with the next commit.
  std::string consumer = "default";
};

}  // namespace bursar
