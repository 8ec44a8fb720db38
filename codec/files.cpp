#include "codec/files.hpp"

#include <array>
#include <filesystem>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bursar/error.hpp>

namespace bursar::codec {

std::string with_errno(std::string_view what) {
  return fmt::format("{}: {}", what, std::generic_category().message(errno));
}

descriptor::descriptor(int fd, std::string_view what) : fd_(fd) {
  if (fd < 0) throw error{with_errno(what)};
}

descriptor::~descriptor() {
  if (fd_ >= 0) close(fd_);
}

descriptor make_file(const std::string& path) {
  descriptor file{open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0640),
                  "can't make " + path};
  // Only root may, and only root's would shut the folder's owner out.
  if (struct stat folder{}; stat(std::filesystem::absolute(path).parent_path().c_str(), &folder) == 0)
    std::ignore = fchown(file.get(), folder.st_uid, folder.st_gid);
  return file;
}

void write_whole(const descriptor& file, std::string_view bytes, std::string_view path) {
  while (!bytes.empty()) {
    const auto count = ::write(file.get(), bytes.data(), bytes.size());
    if (count < 0) throw error{with_errno(fmt::format("can't write {}", path))};
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

void make_durable(const descriptor& file, const std::string& path) {
  if (fsync(file.get()) != 0) throw error{with_errno("can't sync " + path)};
}

descriptor open_input(const std::string& path) {
  // The message would show the password of a URL whose --db was left out.
  if (path.find("://") != std::string::npos)
    throw settings_error{"a file is needed, not a URL; a database goes after --db"};
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) throw settings_error{path + " is a directory"};
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) throw settings_error{with_errno("can't open " + path)};
  return {fd, path};
}

std::string read_file(const std::string& path, std::size_t max_bytes) {
  const auto file = open_input(path);
  std::string text;
  for (std::array<char, 65536> chunk{}; text.size() <= max_bytes;) {
    const auto count = read(file.get(), chunk.data(), chunk.size());
    if (count < 0) throw error{with_errno("can't read " + path)};
    if (count == 0) return text;
    text.append(chunk.data(), static_cast<std::size_t>(count));
  }
  const bool in_mib = max_bytes >> 20U != 0;
  throw error{fmt::format("{} is longer than {} {}", path, max_bytes >> (in_mib ? 20U : 10U),
                          in_mib ? "MiB" : "KiB")};
}

}  // namespace bursar::codec
