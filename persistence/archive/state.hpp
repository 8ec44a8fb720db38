// The table `archive_state`, which has the values of economy/log/checkpoint.hpp. A row's name is the value's
// kind and its subject, such as "account:mira". A long value takes several rows. Each call belongs in a unit
// of work.
#pragma once

#include "codec/checkpoints.hpp"
#include "persistence/store/store.hpp"

namespace bursar::persistence {

/// Its holder alone may change the archive. It never expires: the next to come takes it over.
inline constexpr const char* archive_lease = "archive";

/// A value that is yet to be decoded.
struct archived_bytes {
  std::string bytes{};
  std::int64_t parts = 0;
};

/// By subject.
using archived_map = std::map<std::string, archived_bytes>;

archived_map read_archived(store&, std::string_view kind, const std::vector<std::string>& subjects);

struct archived_page {
  archived_map values{};
  /// Otherwise it has at least one.
  bool is_last = false;
};

/// The first few from the subject `first` on, and before `end`.
archived_page scan_archived(store&, std::string_view kind, const std::string& first,
                            const account_bound& end);

/// Replaces a value that has `old_parts`. Empty bytes delete it.
void put_archived_bytes(change_set&, const std::string& name, std::string_view bytes, std::int64_t old_parts);

/// A value that can't be read.
class archive_damage : public error {
 public:
  archive_damage(std::string_view name, const codec::decode_error&);
};

/// Throws `archive_damage`.
template <class Value>
Value decode_archived(const std::string& subject, const archived_bytes& stored) try {
  return codec::decode_checkpoint<Value>(stored.bytes);
} catch (const codec::decode_error& cause) {
  throw archive_damage{Value::kind + subject, cause};
}

/// Empty if it is damaged.
template <class Value>
std::optional<Value> readable_archived(const archived_bytes& stored) try {
  return codec::decode_checkpoint<Value>(stored.bytes);
} catch (const codec::decode_error&) {
  return std::nullopt;
}

template <class Value>
void put_archived(change_set& changes, const std::string& subject, const Value& value,
                  std::int64_t old_parts = 0) {
  put_archived_bytes(changes, Value::kind + subject, codec::encode_checkpoint(value), old_parts);
}

template <class Value>
void erase_archived(change_set& changes, const std::string& subject, std::int64_t old_parts) {
  put_archived_bytes(changes, Value::kind + subject, "", old_parts);
}

/// Calls `visit` with the subject and the bytes of each value of a kind, in order.
void for_each_archived(store&, std::string_view kind,
                       const std::function<void(const std::string&, const archived_bytes&)>& visit,
                       const std::string& first = {}, const account_bound& end = {});

/// Each of these may throw `archive_damage`.
later<economy::archive_summary> ask_archive_summary(store&);
inline economy::archive_summary read_archive_summary(store& db) {
  return ask_archive_summary(db).get();
}
/// Those from which rows have moved, oldest first. `wanted` may narrow them.
std::vector<economy::archive_file> read_archive_files(
    store&, const std::function<bool(const economy::archive_file&)>& wanted = {});

/// How far each of them is archived, by its row or its checkpoint. A repair may have to rebuild either.
std::map<std::string, economy::sequence_number> archived_ends(store&,
                                                              const std::vector<std::string>& accounts);

/// Drops the rows that are archived, of which the database keeps a few.
void drop_archived(store&, std::vector<codec::row>&);

}  // namespace bursar::persistence
