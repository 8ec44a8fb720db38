// A row of schema 1 has no records. They follow from its request and its catalog, by the rules of release
// 1.0, so this file doesn't change when today's rules do.
#pragma once

#include "books/audit/catalog_parts.hpp"

namespace bursar::books {

/// The claim that such a row made, if its op and its catalog had it make one.
std::optional<std::string> possible_claim(const economy::entry&);

/// What it sold of a stock.
std::optional<economy::sale_record> old_sale(const economy::entry&);

class old_records {
 public:
  /// Gives a row of schema 1 its records. False if its catalog is lost, and some may be missing.
  bool fill_in(store&, economy::entry&, const economy::account_changes& before);

 private:
  /// The part of a catalog that bears on records.
  struct terms {
    economy::calendar calendar;
    std::map<std::string, economy::cycle> limits;
    std::map<std::string, economy::cycle> periodic;
    std::set<std::string> exclusive;
    bool operator==(const terms&) const = default;
  };

  /// With the number of its ids.
  static std::pair<terms, std::size_t> terms_in(const economy::catalog&);

  catalog_parts<terms, 200'000> catalogs_;
};

}  // namespace bursar::books
