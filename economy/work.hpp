// What deciding and storing a request takes, in units of about one plain transaction.
#pragma once

#include "economy/catalog/catalog.hpp"

namespace bursar::economy {

/// As far as the request and the catalog show it. A refund, for one, shows it only once its original is read.
std::size_t work_of(const request&, const catalog&);

/// Of keeping and printing it.
std::size_t work_of(const result&);

/// Each class waits in a line of its own, so that none delays a lighter one for long.
enum class work_class : std::uint8_t { light, medium, large };

constexpr work_class class_of(std::size_t work) {
  constexpr std::size_t most_light = 16;
  constexpr std::size_t least_large = 256;
  if (work <= most_light) return work_class::light;
  return work < least_large ? work_class::medium : work_class::large;
}

/// What a round takes of the engine.
struct work_share {
  /// Of its heaviest request.
  work_class kind = work_class::light;
  std::size_t work = 0;
};

}  // namespace bursar::economy
