// `bursar export` and `bursar import`, for an engine in the test's own process.
#pragma once

#include <bursar/engine.hpp>

#include "books/moves/export.hpp"

namespace bursar::test {

/// The lines that an export of the order prints, with the notices last and in order.
std::vector<std::string> export_lines(persistence::store&, const books::export_order& = {},
                                      const books::archive_folder* = nullptr);
std::vector<std::string> export_lines(const engine&, const books::export_order& = {});

/// Of one line. It fails the test if the line has a fault.
std::vector<request> parts_to_import(const engine&, std::string_view line,
                                     std::vector<std::string> merged = {});

/// It fails the test unless all is `ok`.
void import_lines(engine&, std::span<const std::string> lines);

/// Without the ids of items and holds, which an import makes anew.
std::vector<std::string> without_ids(std::vector<std::string> lines);

}  // namespace bursar::test
