// The lists in an account's row. Each member is a line feed, an asset, a tab and a value. No id has either
// character, so a write and the view `balances` can find an asset by its bytes. Every `decode` throws
// `decode_error`.
#pragma once

#include <string>
#include <string_view>

#include <boost/container/flat_map.hpp>

#include "economy/log/marks.hpp"

namespace bursar::codec {

using recent_balances = boost::container::flat_map<std::string, amount>;
using recent_made = boost::container::flat_map<std::string, economy::marks::made>;

/// Each replaces the asset's value in a list, or adds the asset at the end.
void set_recent(std::string& list, std::string_view asset, amount units);
void set_recent(std::string& list, std::string_view asset, const economy::marks::made&);

recent_balances decode_recent(std::string_view list);
recent_made decode_recent_made(std::string_view list);

}  // namespace bursar::codec
