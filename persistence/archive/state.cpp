#include "persistence/archive/state.hpp"

#include <fmt/format.h>

namespace bursar::persistence {
namespace {

/// Well within any server's packets.
constexpr std::size_t archived_part_bytes = std::size_t{16} * 1024;
constexpr std::size_t archived_page_rows = 1024;

/// The rows are in key order.
void join_parts(std::span<const archive_row> rows, std::string_view kind, archived_map& into) {
  for (const auto& row : rows) {
    auto& value = into[row.name.substr(kind.size())];
    value.bytes += row.value;
    value.parts = std::max(value.parts, row.part + 1);
  }
}

later<archived_map> ask_archived(store& db, std::string_view kind, const std::vector<std::string>& subjects) {
  std::vector<std::string> names;
  names.reserve(subjects.size());
  std::vector<const std::string*> owners;
  owners.reserve(subjects.size());
  for (const auto& subject : std::set<std::string_view>{subjects.begin(), subjects.end()})
    owners.push_back(&names.emplace_back(std::string{kind}.append(subject)));
  return later<archived_map>{[kind, asked = db.ask(query::by_owner<archive_row>{owners})]() mutable {
    auto rows = asked.get();
    std::ranges::sort(rows, {}, key_of<archive_row>);
    archived_map found;
    join_parts(rows, kind, found);
    return found;
  }};
}

}  // namespace

archived_map read_archived(store& db, std::string_view kind, const std::vector<std::string>& subjects) {
  return ask_archived(db, kind, subjects).get();
}

archived_page scan_archived(store& db, std::string_view kind, const std::string& first,
                            const account_bound& end) {
  auto bound = std::string{kind} + end.value_or("");
  if (!end) ++bound.back();
  archived_page found;
  for (archive_row after{std::string{kind} + first, -1}; found.values.size() < 2;) {
    const auto page = db.read(query::scan<archive_row>{after, archived_page_rows, bound});
    join_parts(page, kind, found.values);
    found.is_last = page.size() < archived_page_rows;
    if (found.is_last) return found;
    after = {page.back().name, page.back().part};
  }
  // It may have more parts.
  found.values.erase(std::prev(found.values.end()));
  return found;
}

void for_each_archived(store& db, std::string_view kind,
                       const std::function<void(const std::string&, const archived_bytes&)>& visit,
                       const std::string& first, const account_bound& end) {
  for (auto next = first;;) {
    const auto page = scan_archived(db, kind, next, end);
    for (const auto& [subject, stored] : page.values) visit(subject, stored);
    if (page.is_last) return;
    next = page.values.rbegin()->first + '\0';
  }
}

void put_archived_bytes(change_set& changes, const std::string& name, std::string_view bytes,
                        std::int64_t old_parts) {
  std::int64_t part = 0;
  for (std::size_t at = 0; at < bytes.size(); at += archived_part_bytes)
    changes.put(archive_row{name, part++, std::string{bytes.substr(at, archived_part_bytes)}});
  for (; part < old_parts; ++part) changes.erase(archive_row{name, part});
}

archive_damage::archive_damage(std::string_view name, const codec::decode_error& cause)
    : error(fmt::format("{} in `archive_state` can't be read: {}; restore it from a backup",
                        economy::in_quotes(name), cause.what())) {}

later<economy::archive_summary> ask_archive_summary(store& db) {
  using economy::archive_summary;
  return later<archive_summary>{[asked = ask_archived(db, archive_summary::kind, {""})]() mutable {
    const auto found = asked.get();
    return found.empty() ? archive_summary{} : decode_archived<archive_summary>("", found.begin()->second);
  }};
}

std::vector<economy::archive_file> read_archive_files(
    store& db, const std::function<bool(const economy::archive_file&)>& wanted) {
  using economy::archive_file;
  std::vector<archive_file> found;
  for_each_archived(db, archive_file::kind, [&](const std::string& name, const archived_bytes& stored) {
    if (auto file = decode_archived<archive_file>(name, stored); file.moved != 0 && (!wanted || wanted(file)))
      found.push_back(std::move(file));
  });
  return found;
}

std::map<std::string, economy::sequence_number> archived_ends(store& db,
                                                              const std::vector<std::string>& accounts) {
  std::map<std::string, economy::sequence_number> ends;
  std::vector<const std::string*> each_once;
  for (const auto& account : accounts) {
    if (ends.try_emplace(account).second) each_once.push_back(&account);
  }
  for (const auto& row : db.read(query::by_owner<account_row>{each_once}))
    ends[row.account] = row.archived.sequence;
  std::vector<std::string> unlisted;
  for (const auto& [account, end] : ends) {
    if (end == 0) unlisted.push_back(account);
  }
  for (const auto& [account, stored] : read_archived(db, economy::checkpoint::kind, unlisted))
    ends[account] =
        readable_archived<economy::checkpoint>(stored).value_or(economy::checkpoint{}).end.sequence;
  return ends;
}

void drop_archived(store& db, std::vector<codec::row>& rows) {
  std::vector<std::string> accounts;
  for (const auto& row : rows) {
    if (accounts.empty() || accounts.back() != row.account) accounts.push_back(row.account);
  }
  const auto ends = archived_ends(db, accounts);
  std::erase_if(rows, [&](const codec::row& row) { return row.sequence <= ends.at(row.account); });
}

}  // namespace bursar::persistence
