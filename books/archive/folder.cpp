#include "books/archive/folder.hpp"

#include <fstream>
#include <thread>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include "codec/zstd_lines.hpp"

namespace bursar::books {
namespace {

namespace fs = std::filesystem;

/// In the form of sha256sum.
constexpr const char* manifest_name = "manifest.sha256";
constexpr std::size_t checksum_digits = 64;
constexpr std::string_view file_prefix = "transactions-";
constexpr std::string_view file_suffix = ".jsonl.zst";
/// So that no pattern for the files takes a draft.
constexpr std::string_view draft_prefix = ".";
constexpr std::string_view draft_suffix = ".draft";

void sync_folder(const fs::path& path) {
  codec::make_durable({open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), "can't open " + path.string()},
                      path);
}

/// A URL's password would reach a message, or a folder's name.
void check_path(const fs::path& path) {
  if (path.empty()) throw settings_error{"the name of the archive's folder is empty"};
  if (path.string().find("://") != std::string::npos)
    throw settings_error{"the archive must be a folder of this machine, not a URL"};
}

}  // namespace

bad_archive_file::bad_archive_file(const fs::path& path, std::string_view fault)
    : error(fmt::format("archive file {} {}", path.string(), fault)) {}

bad_archive_file::bad_archive_file(const fs::path& path, const codec::decode_error& cause)
    : bad_archive_file(path, fmt::format("is damaged: {}; restore it from a backup", cause.what())) {}

archive_folder::archive_folder(fs::path path) : path_(std::move(path)) {
  check_path(path_);
  if (std::error_code ignored; !fs::is_directory(path_, ignored))
    throw settings_error{
        fmt::format("{} is no folder: give the one that `bursar archive --to` wrote", path_.string())};
}

archive_folder archive_folder::make(const fs::path& path) {
  check_path(path);
  fs::path part;
  for (const auto& name : fs::absolute(path)) {
    std::error_code failure;
    if (fs::create_directory(part /= name, failure)) sync_folder(part / "..");
    if (failure) throw settings_error{fmt::format("can't make {}: {}", part.string(), failure.message())};
  }
  return archive_folder{path};
}

void archive_folder::require_manifest_in(const fs::path& path) {
  check_path(path);
  if (fs::exists(path / manifest_name)) return;
  throw error{
      fmt::format("this database already has an archive, and {} lacks its {}: give the archive's "
                  "folder, or mount it. If that file is lost, run `bursar audit --repair --archive DIR`",
                  path.string(), manifest_name)};
}

std::string archive_folder::file_name(std::int64_t number, std::uint32_t random) {
  return fmt::format("{}{:08}-{:08x}{}", file_prefix, number, random, file_suffix);
}

fs::path archive_folder::draft_of(const std::string& name) const {
  return path_ / fmt::format("{}{}{}", draft_prefix, name, draft_suffix);
}

std::set<std::string> archive_folder::file_names() const {
  std::set<std::string> names;
  for (const auto& each : fs::directory_iterator{path_}) {
    if (auto name = each.path().filename().string();
        name.starts_with(file_prefix) && name.ends_with(file_suffix))
      names.insert(std::move(name));
  }
  return names;
}

std::string archive_folder::read_unlisted(const economy::archive_file& file,
                                          const std::function<void(std::string_view)>& visit) const {
  const auto path = path_ / file.name;
  if (!fs::exists(path)) throw bad_archive_file{path, "is missing: copy it back into this folder"};
  try {
    std::int64_t lines = 0;
    auto checksum = codec::read_zstd_lines(path, [&](std::string_view line) {
      if (++lines <= file.moved) visit(line);
      return true;
    });
    if (lines < file.moved || lines > file.rows)
      throw codec::decode_error{fmt::format("it has {} lines, not {}", lines, file.rows)};
    return checksum;
  } catch (const codec::decode_error& cause) {
    throw bad_archive_file{path, cause};
  }
}

void archive_folder::read(const economy::archive_file& file,
                          const std::function<void(std::string_view)>& visit) const {
  // Before it is opened, since a writer may replace it while it is read.
  if (!checksums_.contains(file.name)) checksums_ = read_manifest();
  if (!lists(file.name, read_unlisted(file, visit)))
    throw bad_archive_file{path_ / file.name, unlisted_fault};
}

bool archive_folder::lists(const std::string& name, const std::string& checksum) const {
  const auto is_listed = [&] {
    const auto [first, end] = checksums_.equal_range(name);
    return std::any_of(first, end, [&](const auto& each) { return each.second == checksum; });
  };
  if (is_listed()) return true;
  checksums_ = read_manifest();
  return is_listed();
}

archive_folder::manifest archive_folder::read_manifest() const {
  manifest listed;
  const auto path = path_ / manifest_name;
  std::ifstream text{path};
  if (!text && fs::exists(path)) throw error{codec::with_errno("can't open " + path.string())};
  for (std::string checksum, name; text >> checksum >> name;) {
    if (checksum.size() == checksum_digits) listed.emplace(name, checksum);
  }
  if (text.bad()) throw error{"can't read " + path.string()};
  return listed;
}

void archive_folder::write_manifest() const {
  const auto draft = draft_of(manifest_name);
  std::string text;
  for (const auto& [name, checksum] : checksums_) text += fmt::format("{}  {}\n", checksum, name);
  const auto file = codec::make_file(draft);
  codec::write_whole(file, text, draft.native());
  codec::make_durable(file, draft);
  fs::rename(draft, path_ / manifest_name);
  sync();
}

void archive_folder::sync() const {
  sync_folder(path_);
}

void archive_folder::lock() {
  using namespace std::chrono_literals;
  const auto path = path_ / ".lock";
  lock_ = codec::make_file(path);
  // One that was just killed may not have let go.
  for (const auto limit = std::chrono::steady_clock::now() + 3s;
       flock(lock_.get(), LOCK_EX | LOCK_NB) != 0;) {
    if (errno != EWOULDBLOCK) throw error{codec::with_errno("can't lock " + path.string())};
    if (std::chrono::steady_clock::now() > limit)
      throw error{
          fmt::format("another process is writing to {}: run this again once it has ended", path_.string())};
    std::this_thread::sleep_for(20ms);
  }
  checksums_ = read_manifest();
}

void archive_folder::install(const std::string& name, const std::string& checksum) {
  const bool replaces = checksums_.contains(name);
  checksums_.emplace(name, checksum);
  write_manifest();
  fs::rename(draft_of(name), path_ / name);
  sync();
  if (replaces) list(name, checksum);
}

void archive_folder::withdraw(const std::string& name) {
  if (fs::exists(path_ / name)) fs::rename(path_ / name, draft_of(name));
  sync();
  unlist({name});
}

std::set<std::string> archive_folder::listed_names() const {
  std::set<std::string> names;
  for (const auto& [name, checksum] : checksums_) names.insert(name);
  return names;
}

void archive_folder::unlist(const std::set<std::string>& names) {
  if (std::erase_if(checksums_, [&](const auto& each) { return names.contains(each.first); }) != 0)
    write_manifest();
}

void archive_folder::list(const std::string& name, const std::string& checksum) {
  checksums_.erase(name);
  checksums_.emplace(name, checksum);
  write_manifest();
}

void archive_folder::tidy() {
  for (const auto& each : fs::directory_iterator{path_}) {
    const auto name = each.path().filename().string();
    if (name.starts_with(draft_prefix) && name.ends_with(draft_suffix)) fs::remove(each.path());
  }
  sync();
  const auto name_of = [](const manifest::value_type& each) -> auto& {
    return each.first;
  };
  const auto twice = std::ranges::adjacent_find(checksums_, {}, name_of);
  if (twice == checksums_.end()) return;
  const auto name = twice->first;
  try {
    const auto checksum =
        codec::read_zstd_lines(path_ / name, [](std::string_view /*line*/) { return true; });
    if (lists(name, checksum)) list(name, checksum);
  } catch (const error&) {
    return;  // Its readers say what is wrong with it.
  }
}

}  // namespace bursar::books
