// The stored form of each value. Every `decode` throws `decode_error`.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "codec/decode_error.hpp"
#include "economy/catalog/catalog.hpp"
#include "economy/log/entry.hpp"

namespace bursar::codec {

/// A row of `transactions`. Empty text is NULL there.
struct row {
  std::string account;
  economy::sequence_number sequence = 0;
  std::string transaction;
  std::int64_t version = 0;
  /// From `stored_key`. Empty for a periodic reward, and for the other party of a transfer.
  std::string key;
  timestamp time{};
  std::int64_t catalog_version = 0;
  /// msgpack, without the free text, and without the account and the key where the row has them.
  std::string request;
  /// JSON, `[[asset, change, balance after], ...]`, since the `ledger` view must read it. Empty for a
  /// refusal, and for a batch's own row.
  std::string lines;
  /// msgpack, or empty.
  std::string remarks;
  /// JSON of the operator, the reason and the metadata, with those of any steps, or empty.
  std::string notes;
  /// msgpack, and then the checksum that `is_intact` tests. Empty only in a row of schema 1.
  std::string records;
  /// For a step, its batch's transaction. For any other `ok` batch, its own.
  std::string batch;
  /// Copies from `request` for the `ledger` view. Only the audit reads them.
  std::string op, offer, reward, source;
  /// What a read has cut from the `long_columns`. Such a row can't be decoded.
  std::size_t bytes_clipped = 0;

  static constexpr std::array long_columns{&row::request, &row::lines, &row::remarks, &row::notes,
                                           &row::records};

  /// Of the long columns, when they are whole.
  [[nodiscard]] std::size_t bytes() const {
    auto sum = bytes_clipped;
    for (const auto column : long_columns) sum += (this->*column).size();
    return sum;
  }

  /// No column has it, so this is how it is stored. `is_of_kind` says the same in SQL.
  [[nodiscard]] economy::entry_kind kind() const {
    if (!lines.empty()) return economy::entry_kind::applied;
    return batch.empty() ? economy::entry_kind::refusal : economy::entry_kind::batch;
  }
  [[nodiscard]] bool is_applied() const { return kind() == economy::entry_kind::applied; }
  bool operator==(const row&) const = default;
};

row encode(const economy::entry&);
economy::entry decode(const row&);

/// Low byte first. It shows an edit, and is no defence against a forger.
std::string crc_32(std::span<const std::string_view> parts);
std::string_view without_checksum(std::string_view);

/// Sets `records` to these and the checksum, once the other columns are set.
void set_records(row&, std::string records);

/// A row's `notes`.
std::string encode_notes(request);

/// The bytes of an id, as they stand in a row's msgpack.
std::string encode_id(const std::string&);

/// False if `request`, `lines`, `remarks` or `records` was edited. A row of schema 1 can't tell, and passes.
bool is_intact(const row&);

/// Whether `op`, `offer`, `reward` and `source` agree with the request.
bool has_true_copies(const row&, const request&);

/// A row as one string, the smallest way to keep it in memory. Archives have this form, so it never changes.
std::string pack(const row&);
row unpack_row(std::string_view);

/// The key column for a unique key: a caller's key as it is, a reward claim's as a digest.
std::string stored_key(std::string unique_key);

/// SHA-256.
std::string digest(std::string_view);

std::string encode(const economy::mark&);
economy::mark decode_mark(std::string_view kind, std::string_view bytes);

std::string encode(const economy::catalog&);
economy::catalog decode_catalog(std::string_view);
/// The same fields, which leave out the secret.
std::string to_json(const economy::catalog&);

using economy::position;

/// The value of an outbox row.
std::string encode(std::span<const row* const> events);
std::vector<position> decode_positions(std::string_view);

}  // namespace bursar::codec
