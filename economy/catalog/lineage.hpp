// What the versions of a catalog remember of renames, so that a rename changes no account.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace bursar::economy {

/// For each id that came by a rename: the id that its offer, reward, table or entry had first.
struct first_ids {
  std::map<std::string, std::string> by_id{};

  [[nodiscard]] const std::string& of(const std::string& id) const;
  bool operator==(const first_ids&) const = default;
};

/// The names under which accounts keep one kind of count.
///
/// A count that takes over from others gets a new stored name, which follows theirs. Nothing counts under a
/// name again once it is followed, so it keeps what it had at that publication. That holds however counts are
/// joined, split or renamed back.
struct count_names {
  /// That one count follows. A request may read them all.
  static constexpr std::size_t max_followed = 256;

  /// By the catalog's name, unless that is the stored one.
  std::map<std::string, std::string> stored_as{};
  /// By stored name.
  std::map<std::string, std::vector<std::string>> follows{};
  /// For an offer or a rule that may leave and come back: the name that its count last had, if that follows
  /// others. The key is the name that it would have under its first id, with no counter.
  std::map<std::string, std::string> last_names{};

  [[nodiscard]] const std::string& stored(const std::string& name) const;

  /// Calls `visit` once with each name that this stored one follows, and goes on to those that that follows
  /// if it returns true.
  void walk_back(const std::string& from, const auto& visit) const {
    if (!follows.contains(from)) return;
    std::set<std::string_view> seen;
    for (std::vector<const std::string*> left{&from}; !left.empty();) {
      const auto found = follows.find(*left.back());
      left.pop_back();
      if (found == follows.end()) continue;
      for (const auto& earlier : found->second) {
        if (seen.insert(earlier).second && visit(earlier)) left.push_back(&earlier);
      }
    }
  }

  /// The stored name of a count, and then all that it follows.
  [[nodiscard]] std::vector<std::string> line_of(const std::string& name) const;

  /// `taken_over` has each count of a new version, with the other counts of the last that it goes on from.
  void carry_over(const std::map<std::string, std::set<std::string>>& taken_over);

  bool operator==(const count_names&) const = default;
};

/// The way back from stored names to the catalog's.
class count_heirs {
 public:
  count_heirs() = default;
  explicit count_heirs(const count_names&);

  /// The counts that include what is stored under this name.
  [[nodiscard]] std::vector<std::string> of(const std::string& stored) const;
  /// Whether other counts have taken over from it.
  [[nodiscard]] bool is_followed(const std::string& stored) const { return followed_.contains(stored); }

 private:
  std::set<std::string> followed_;
  std::map<std::string, std::vector<std::string>> by_stored_;
};

struct lineage {
  first_ids offers{};
  first_ids rewards{};
  first_ids tables{};
  /// Their names are those of `name_of_limit`.
  count_names limits{};
  count_names pity{};
  /// By the first id of each table that is or was a box: every entry that it has had, renamed or not.
  std::map<std::string, first_ids> boxes{};
  /// By the first ids of a box and of its entries: a checksum of the prize that each last had.
  std::map<std::string, std::map<std::string, std::int64_t>> box_prizes{};
  bool operator==(const lineage&) const = default;
};

/// No id has a `#`.
inline constexpr char shared_limit_suffix = '#';

/// The offer's id or, if it shares a counter, that with the suffix.
inline std::string name_of_limit(const std::string& offer, const std::string& counter) {
  return counter.empty() ? offer : counter + shared_limit_suffix;
}

}  // namespace bursar::economy
