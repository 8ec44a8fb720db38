// The stored form of an archived key. Both digests are kept for ever, so their inputs never change.
#pragma once

#include "economy/log/entry.hpp"

namespace bursar::codec {

/// 16 bytes. The first four keep an account's keys together, and the rest are of a SHA-256.
std::string archived_key_name(std::string_view account, std::string_view stored_key);

economy::fingerprint fingerprint_of(const request&);

/// For an entry that has a key.
economy::archived_key archived_key_of(const economy::entry&);

}  // namespace bursar::codec
