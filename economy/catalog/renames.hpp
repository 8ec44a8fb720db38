// Which offers, rewards and tables of a new version are those of the last, and which counts go on from which.
#pragma once

#include "economy/catalog/catalog.hpp"

namespace bursar::economy {

/// That of `next`, once it is published after `current`.
lineage lineage_after(const catalog& current, const catalog& next);

/// For each id of `later`, in a catalog with these `first_ids`: the one that it had in `earlier`, if any.
template <class Map>
std::map<std::string, std::string> earlier_ids(const Map& earlier, const Map& later,
                                               const first_ids& firsts) {
  std::map<std::string_view, const std::string*> by_first;
  for (const auto& [id, terms] : earlier) by_first[firsts.of(id)] = &id;
  std::map<std::string, std::string> found;
  for (const auto& [id, terms] : later) {
    if (const auto* same = find(by_first, firsts.of(id))) found.emplace_hint(found.end(), id, **same);
  }
  return found;
}

/// The rule of `earlier` whose count a rule of the table's new terms goes on from, or null.
const pity_rule* earlier_rule(const table_terms& earlier, const table_terms& later, const pity_rule&);

// In these two, `next` has that lineage.

/// Why `next` can't follow `current`: a rename that would mix up two counts.
std::vector<std::string> rename_faults(const catalog& current, const catalog& next);

/// Each that `next` drops with its counts, while it adds one of the same terms that has no `was`.
std::vector<std::string> unmarked_renames(const catalog& current, const catalog& next);

/// Each `was` of a new id that may be a typo: none of the versions seen so far has the id that it names.
class unknown_old_ids {
 public:
  unknown_old_ids(const catalog& current, const catalog& next);

  void see(const catalog& earlier);
  [[nodiscard]] bool empty() const { return offers_.empty() && rewards_.empty() && tables_.empty(); }
  [[nodiscard]] std::vector<std::string> faults() const;

 private:
  /// By the new id.
  using old_ids = std::map<std::string, std::string>;
  old_ids offers_;
  old_ids rewards_;
  old_ids tables_;
};

}  // namespace bursar::economy
