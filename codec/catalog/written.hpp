// A catalog's terms with the fields of its file. A field that has its default is left out.
#pragma once

#include <toml++/toml.h>

#include "economy/catalog/catalog.hpp"

namespace bursar::codec {

toml::table as_written(const economy::calendar&);
toml::table as_written(const economy::asset_terms&, absl::TimeZone = absl::UTCTimeZone());
toml::table as_written(const economy::offer_terms&, absl::TimeZone = absl::UTCTimeZone());
toml::table as_written(const economy::reward_terms&, absl::TimeZone = absl::UTCTimeZone());
toml::table as_written(const economy::bag_terms&);
toml::table as_written(const economy::table_entry&, const economy::table_terms& of);
toml::table as_written(const economy::pity_rule&);
toml::date_time as_written(timestamp, absl::TimeZone = absl::UTCTimeZone());
toml::array as_written(const std::vector<std::string>&);

/// A value that is no table or list, as people read it.
std::string to_plain_text(const toml::node&);

std::string to_json(const toml::node&);

}  // namespace bursar::codec
