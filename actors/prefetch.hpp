#pragma once

#include <cstddef>

namespace bursar::actors {

/// Starts to bring an object into the processor's cache. Among many accounts, each has left the cache by its
/// next turn, and waiting for its lines one after another takes longer than deciding its request.
inline void prefetch(const void* object, std::size_t bytes) {
  constexpr std::size_t line_bytes = 64;
  for (std::size_t at = 0; at < bytes; at += line_bytes)
    __builtin_prefetch(static_cast<const char*>(object) + at);
}

template <class Object>
void prefetch(const Object& object) {
  prefetch(&object, sizeof object);
}

}  // namespace bursar::actors
