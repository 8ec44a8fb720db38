#include "gateway/player_data.hpp"

#include "books/moves/export.hpp"
#include "codec/account_line.hpp"
#include "codec/address.hpp"
#include "gateway/routes.hpp"

namespace bursar::http {

reply player_data::operator()(const std::string& target) const {
  constexpr std::size_t max_bytes = std::size_t{32} << 20U;
  std::string account;
  for (const auto& [name, value] : codec::parse_url(target, "the path").query) {
    if (name == "account") account = value;
  }
  if (const auto fault = economy::id_fault(account, economy::max_id_bytes))
    return turn_away(400, "account " + *fault);
  std::string line;
  const auto keep = [&](books::exported_account&& each, const economy::catalog& /*terms*/) {
    line = codec::to_account_line(std::move(each.state), &each.history);
  };
  try {
    books::export_accounts(*shared_.connect(), {{account}, max_bytes}, folder_, {keep});
  } catch (const persistence::store_error&) {
    throw;
  } catch (const error& cause) {
    return turn_away(400, cause.what());
  }
  if (line.size() > max_bytes)
    return turn_away(400, "this account's data is past 32 MiB: use `bursar export --history`");
  return {200, std::move(line) + '\n'};
}

}  // namespace bursar::http
