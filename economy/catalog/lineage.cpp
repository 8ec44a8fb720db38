#include "economy/catalog/lineage.hpp"

#include "economy/catalog/catalog.hpp"

namespace bursar::economy {
namespace {

const std::string& mapped_or_same(const std::map<std::string, std::string>& names, const std::string& name) {
  const auto* other = find(names, name);
  return other != nullptr ? *other : name;
}

std::set<std::string> followed_names(const count_names& names) {
  std::set<std::string> followed;
  for (const auto& [name, earlier] : names.follows) followed.insert(earlier.begin(), earlier.end());
  return followed;
}

}  // namespace

const std::string& first_ids::of(const std::string& id) const {
  return mapped_or_same(by_id, id);
}

const std::string& count_names::stored(const std::string& name) const {
  return mapped_or_same(stored_as, name);
}

std::vector<std::string> count_names::line_of(const std::string& name) const {
  std::vector line{stored(name)};
  walk_back(stored(name), [&](const std::string& earlier) {
    line.push_back(earlier);
    return true;
  });
  return line;
}

void count_names::carry_over(const std::map<std::string, std::set<std::string>>& taken_over) {
  auto followed = followed_names(*this);
  for (const auto& [name, others] : taken_over) {
    for (const auto& other : others) followed.insert(stored(other));
  }
  std::map<std::string, std::string> renewed;
  for (const auto& [name, others] : taken_over) {
    if (others.empty() && !followed.contains(stored(name))) continue;
    std::set earlier{stored(name)};
    for (const auto& other : others) earlier.insert(stored(other));
    // Otherwise a count of pity could come back that a later one has since set to 0.
    for (const auto& each : std::set{earlier}) {
      walk_back(each, [&](const std::string& older) {
        earlier.erase(older);
        return true;
      });
    }
    const auto& own = renewed[name] = '#' + std::to_string(follows.size() + 1);
    follows[own].assign(earlier.begin(), earlier.end());
  }
  renewed.merge(stored_as);
  stored_as = std::move(renewed);
}

count_heirs::count_heirs(const count_names& names) : followed_(followed_names(names)) {
  for (const auto& [name, stored] : names.stored_as) {
    if (is_followed(stored)) continue;
    for (const auto& each : names.line_of(name)) by_stored_[each].push_back(name);
  }
}

std::vector<std::string> count_heirs::of(const std::string& stored) const {
  const auto* heirs = find(by_stored_, stored);
  return heirs != nullptr ? *heirs : std::vector{stored};
}

}  // namespace bursar::economy
