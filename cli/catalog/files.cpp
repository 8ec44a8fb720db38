#include "cli/catalog/files.hpp"

#include <deque>
#include <filesystem>

#include <fmt/format.h>

#include "cli/catalog/sheet.hpp"
#include "cli/cells.hpp"
#include "codec/catalog/document.hpp"
#include "codec/files.hpp"

namespace bursar::cli {
namespace {

/// Empty for TOML. A download may have more in its name, as in "Economy - Offers (2).csv".
std::optional<sheet_kind> kind_of_sheet(const std::filesystem::path& path) {
  const auto extension = folded(path.extension().string());
  if (extension == ".xlsx" || extension == ".xls" || extension == ".ods")
    throw settings_error{
        fmt::format("{} is a workbook: save each of its sheets as CSV in UTF-8", path.string())};
  if (extension != ".csv" && extension != ".tsv") return std::nullopt;
  const auto stem = folded(path.stem().string());
  std::vector<sheet_kind> named;
  for (const auto& [name, kind] : {std::pair{"assets", sheet_kind::assets},
                                   {"offers", sheet_kind::offers},
                                   {"rewards", sheet_kind::rewards},
                                   {"entries", sheet_kind::entries}}) {
    if (stem.ends_with(name)) return kind;
    if (stem.find(name) != std::string::npos) named.push_back(kind);
  }
  if (named.size() == 1) return named.front();
  throw settings_error{
      fmt::format("{}: name a sheet assets.csv, offers.csv, rewards.csv or entries.csv", path.string())};
}

}  // namespace

catalog_draft read_catalog_files(const std::vector<std::string>& paths) {
  std::deque<std::string> texts;
  std::size_t bytes = 0;
  codec::catalog_parts parts;
  for (const auto& path : paths) {
    const auto kind = kind_of_sheet(path);
    const auto& text =
        texts.emplace_back(codec::read_file(path, kind ? max_sheet_bytes : codec::max_catalog_bytes));
    if ((bytes += text.size()) > max_sheet_bytes) throw error{"a catalog's files are at most 64 MiB in all"};
    if (kind) {
      parts.push_back(std::make_unique<catalog_sheet>(text, path, *kind));
    } else {
      parts.push_back(std::make_unique<codec::catalog_document>(text, path));
    }
  }
  catalog_draft draft{paths.size() == 1 ? paths.front() : "the catalog", {}, codec::read_catalog(parts)};
  parts.clear();
  const bool is_one_document = paths.size() == 1 && !kind_of_sheet(paths.front());
  draft.source = is_one_document ? std::move(texts.front()) : codec::to_toml(draft.terms);
  return draft;
}

}  // namespace bursar::cli
