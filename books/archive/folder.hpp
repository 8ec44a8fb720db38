// An archive's folder: its files, and the manifest of their checksums.
#pragma once

#include <filesystem>
#include <set>

#include "books/store.hpp"
#include "codec/decode_error.hpp"
#include "codec/files.hpp"
#include "economy/log/checkpoint.hpp"

namespace bursar::books {

/// A file is missing, or isn't what was written.
class bad_archive_file : public error {
 public:
  bad_archive_file(const std::filesystem::path&, std::string_view fault);
  bad_archive_file(const std::filesystem::path&, const codec::decode_error&);
};

inline constexpr std::string_view unlisted_fault =
    "isn't as the manifest lists it: restore both from a backup, or run `bursar audit --repair --archive "
    "DIR`";

/// Each call throws `error`.
class archive_folder {
 public:
  /// Throws `settings_error` unless it is a folder.
  explicit archive_folder(std::filesystem::path);
  /// Makes it if need be.
  static archive_folder make(const std::filesystem::path&);
  /// For a database that has archived before: a mistyped or unmounted folder would split its archive.
  static void require_manifest_in(const std::filesystem::path&);

  static std::string file_name(std::int64_t number, std::uint32_t random);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Where a file is written, until it is installed.
  [[nodiscard]] std::filesystem::path draft_of(const std::string& name) const;
  /// Of those that are installed.
  [[nodiscard]] std::set<std::string> file_names() const;

  /// Calls `visit` with each line whose row has moved. Throws `bad_archive_file`, at the latest after the
  /// last.
  void read(const economy::archive_file&, const std::function<void(std::string_view)>& visit) const;
  /// The same, without the manifest. Returns the file's checksum.
  std::string read_unlisted(const economy::archive_file&,
                            const std::function<void(std::string_view)>& visit) const;
  [[nodiscard]] bool lists(const std::string& name, const std::string& checksum) const;

  /// Keeps other writers out, for as long as it lives. The rest need that.
  void lock();

  /// Lists a finished draft, and puts it in the place of any file of its name. The manifest is right about
  /// that place throughout.
  void install(const std::string& name, const std::string& checksum);
  /// Makes a file a draft again, if it is installed.
  void withdraw(const std::string& name);
  [[nodiscard]] std::set<std::string> listed_names() const;
  void list(const std::string& name, const std::string& checksum);
  void unlist(const std::set<std::string>& names);
  /// After a writer that was stopped: deletes the drafts, and the checksums of files that were replaced.
  void tidy();

 private:
  using manifest = std::multimap<std::string, std::string>;

  [[nodiscard]] manifest read_manifest() const;
  void write_manifest() const;
  void sync() const;

  std::filesystem::path path_;
  codec::descriptor lock_;
  /// A reader's copy may be behind a writer.
  mutable manifest checksums_;
};

}  // namespace bursar::books
