#pragma once

#include <absl/strings/str_replace.h>

#include "tests/economy/moves_fixture.hpp"

namespace bursar::test {

/// A game with a small catalog of its own, which a test may change. Each test ends with an audit.
class Season : public Moves {
 protected:
  explicit Season(std::string toml) : toml_(std::move(toml)) { open(toml_); }

  /// Publishes the catalog with each of these pieces of its text replaced.
  void change(std::initializer_list<std::pair<absl::string_view, absl::string_view>> edits) {
    const auto next = edited(edits);
    economy->publish_catalog(next);
    toml_ = next;
  }

  std::string edited(std::initializer_list<std::pair<absl::string_view, absl::string_view>> edits) {
    auto next = toml_;
    EXPECT_GE(absl::StrReplaceAll(edits, &next), std::ssize(edits));
    return next;
  }

  /// Into a new database.
  void move_everyone() {
    const auto lines = export_lines(*economy);
    audit_the_books();
    open(toml_);
    import_lines(*economy, lines);
    EXPECT_EQ(without_ids(export_lines(*economy)), without_ids(lines));
  }

 private:
  std::string toml_;
};

}  // namespace bursar::test
