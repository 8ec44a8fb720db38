// Reading rows back from an archive's files. Each call throws `error`.
#pragma once

#include "books/archive/folder.hpp"
#include "persistence/archive/state.hpp"
#include "persistence/sifting.hpp"

namespace bursar::books {

/// Throws `error`, naming the option, if there is no folder. `needed` is such as "this period".
const archive_folder& require_archive(const archive_folder*, std::string_view needed);

/// Inside a unit of work: those that may have rows of the period, oldest first.
std::vector<economy::archive_file> files_of_period(store&, report_period);
/// Likewise, of any of these accounts.
std::vector<economy::archive_file> files_of_accounts(store&, const std::set<std::string>&);

/// The line that a file has for the row.
std::string archive_line_of(const codec::row&);

/// Says whether a line may be wanted, before it is decoded.
using line_filter = std::function<bool(std::string_view line)>;

/// The rows that have moved, in the order of their accounts and then oldest first. If the file isn't what was
/// written, it throws no later than at its end.
void for_each_archived_row(const archive_folder&, const economy::archive_file&, const line_filter&,
                           const row_visitor&);

/// Those of the rows that the files have, which it takes out of `wanted`. It reads the newest file first, and
/// no more than it needs.
void for_each_archived_row(const archive_folder&, std::span<const economy::archive_file>,
                           std::set<codec::position>& wanted, const row_visitor&);

/// Inside a unit of work: those of the places that are archived, whether or not the database keeps them.
std::set<codec::position> archived_among(store&, std::span<const codec::position>);

}  // namespace bursar::books
