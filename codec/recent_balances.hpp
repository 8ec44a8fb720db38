// The column `recent_balances` of an account's row. Each balance is a line feed, the asset, a tab and the
// amount. No id has either character, so a write and the view `balances` can find an asset by its bytes.
#pragma once

#include <string>
#include <string_view>

#include <boost/container/flat_map.hpp>

#include <bursar/request.hpp>

namespace bursar::codec {

using recent_balances = boost::container::flat_map<std::string, amount>;

/// Replaces the asset's amount in a list, or adds the asset at the end.
void set_recent(std::string& list, std::string_view asset, amount units);

/// Throws `decode_error`.
recent_balances decode_recent(std::string_view list);

}  // namespace bursar::codec
