#include "tests/simulation/archive_check.hpp"

#include <gtest/gtest.h>

#include "books/audit/archive.hpp"
#include "codec/archive_line.hpp"
#include "codec/zstd_lines.hpp"

namespace bursar::test {

std::vector<economy::entry> entries_of(const simulation_record& run) {
  std::map<codec::position, codec::row> rows;
  const books::archive_folder folder{run.archive->path()};
  for (const auto& name : folder.file_names()) {
    codec::read_zstd_lines(folder.path() / name, [&](std::string_view line) {
      EXPECT_FALSE(codec::may_hide_its_fields(line)) << line;
      EXPECT_TRUE(rows.emplace(codec::place_of_archive_line(line), codec::from_archive_line(line)).second)
          << line;
      return true;
    });
  }
  for (const auto& id : run.database->tables.logs.owners()) {
    for (const auto& [sequence, packed] : run.database->tables.logs.of(id).rows) {
      const auto row = codec::unpack_row(packed);
      EXPECT_TRUE(rows.try_emplace({id, sequence}, row).first->second == row);
    }
  }
  std::vector<economy::entry> entries;
  entries.reserve(rows.size());
  for (const auto& [place, row] : rows) entries.push_back(codec::decode(row));
  return entries;
}

void check_archive(const simulation_record& run) {
  EXPECT_EQ(run.false_alarms, std::vector<std::string>{});
  books::archive_folder folder{run.archive->path()};
  books::archive_audit files{[&] { return open_memory_store(run.database); },
                             folder,
                             [](const std::string& mismatch) { ADD_FAILURE() << mismatch; },
                             "",
                             nullptr,
                             3};
  while (files.step()) {
  }
}

}  // namespace bursar::test
