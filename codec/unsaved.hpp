// The column `unsaved`: the balances of an account that the table `balances` may not have yet. Each is a line
// feed, the asset, a tab and the amount, so that the view `current_balances` can find one by its bytes.
#pragma once

#include <string>
#include <string_view>

#include <boost/container/flat_map.hpp>
#include <boost/container/small_vector.hpp>

#include <bursar/request.hpp>

namespace bursar::codec {

using unsaved_balances = boost::container::small_flat_map<std::string, amount, 4>;

std::string encode_unsaved(const unsaved_balances&);
/// Throws `decode_error`.
unsaved_balances decode_unsaved(std::string_view);

}  // namespace bursar::codec
