#pragma once

#include <memory>

#include "economy/catalog/catalog.hpp"
#include "economy/draft.hpp"

namespace bursar::economy {

/// What must happen before a result may be given, beside the commit of all that the draft held before it.
enum class condition {
  /// Nothing: it is a replay, or a read that allows for a stale answer.
  none,
  /// The commit of its own entries, which proves what it rests on.
  commit,
  /// The accounts and the catalog were read after the request arrived.
  fresh_read,
  /// It rests on a guess. Load the draft's accounts and questions, and decide again.
  more_facts,
  /// It has no result yet. Commit the draft without the later requests, and decide it in a new one.
  another_draft,
};

struct decision {
  condition needs = condition::none;
  /// Null for an `ok` write without steps. A result is large, so that one isn't made until it is due.
  std::unique_ptr<result> reply{};
  std::size_t own_entry = 0;

  /// `written` is the draft's entries.
  result take_result(std::span<const entry> written);
};

/// Decides a well-formed request, and records in the draft what is to be stored. It does no I/O. Throws
/// `broken_invariant`, and the draft is then of no use.
decision decide(const std::shared_ptr<const request>&, draft&, const catalog&, timestamp clock);

}  // namespace bursar::economy
