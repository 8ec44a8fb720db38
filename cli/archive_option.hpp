#pragma once

#include <CLI/CLI.hpp>

#include "books/archive/folder.hpp"

namespace bursar::cli {

/// `--archive DIR`.
struct archive_option {
  std::optional<std::string> path;

  CLI::Option* add_to(CLI::App& command) {
    return command.add_option("--archive", path, "Take in the files that `bursar archive` wrote there")
        ->type_name("DIR");
  }

  /// Null if it wasn't given. Throws `settings_error`.
  [[nodiscard]] std::unique_ptr<books::archive_folder> open() const {
    return path ? std::make_unique<books::archive_folder>(*path) : nullptr;
  }
};

}  // namespace bursar::cli
