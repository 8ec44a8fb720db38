#pragma once

#include "books/archive/folder.hpp"

namespace bursar::books {

/// Fills the rest of a history's page from the files, if it ends at the archive. Throws `error`.
void go_on_in_archive(store&, const archive_folder&, const history&, result& page);

}  // namespace bursar::books
