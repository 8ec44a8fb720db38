#pragma once

#include "persistence/memory/memory_store.hpp"

namespace bursar::persistence {

void answer_from_memory(const memory_database&, const any_query&);

}  // namespace bursar::persistence
