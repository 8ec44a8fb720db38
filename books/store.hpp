// All of this folder works on a store, and uses its names as its own.
#pragma once

#include "persistence/store/store.hpp"

namespace bursar::books {

using namespace persistence;

}  // namespace bursar::books
