#include "persistence/mysql/account_filling.hpp"

#include "persistence/mysql/sql/keys.hpp"

namespace bursar::persistence::mysql {
namespace {

constexpr std::size_t accounts_in_a_page = 5000;
constexpr std::chrono::seconds between_reports{3};

/// Returns how many accounts it has filled in.
std::size_t fill_page(connection& server, const char* place) {
  std::optional<std::string> after;
  server.run(sql_text{"SELECT value FROM properties WHERE name = '"} << place << "' FOR UPDATE",
             [&](fields& row) { after = row.text(); });
  if (!after) return 0;
  // Where histories are long, the server jumps from one account's last row to the next's.
  std::vector<codec::position> heads;
  server.run(
      sql_text{"SELECT account, MAX(sequence) FROM transactions FORCE INDEX (PRIMARY) WHERE account > "}
          << *after << " GROUP BY account ORDER BY account LIMIT " << accounts_in_a_page,
      [&](fields& row) {
        heads.push_back({row.text(), row.number()});
      });
  if (heads.empty()) return 0;
  // Schema 2's `unsaved` has the form of `recent_balances`. Any commit id will do that tells one last row
  // from another, and a digest can be taken even of a damaged id.
  queue_for_keys(
      server,
      {sql_text{
           "REPLACE INTO accounts (account, nonce, sequence, version, time_ms, recent_balances) "
           "SELECT t.account, CONV(LEFT(SHA2(t.transaction_id, 256), 15), 16, 10), t.sequence, t.version, "
           "t.time_ms, COALESCE(t.unsaved, '')"},
       "transactions"},
      heads, position_key);
  server.queue(sql_text{"UPDATE properties SET value = "} << heads.back().account << " WHERE name = '"
                                                          << place << "'");
  server.make_durable();
  return heads.size();
}

}  // namespace

void fill_accounts(connection& server, const char* place, metrics::log& log, std::string_view doing) {
  std::size_t accounts = 0;
  auto next_report = std::chrono::steady_clock::now() + between_reports;
  for (std::size_t filled = 1; filled != 0; accounts += filled) {
    try_while_racing([&] {
      server.undo();
      filled = fill_page(server, place);
    });
    if (const auto now = std::chrono::steady_clock::now(); now >= next_report) {
      next_report = now + between_reports;
      log.write(log_level::info, doing, fmt::format("{}: {} accounts so far", doing, accounts + filled));
    }
  }
  server.undo();
  if (accounts != 0)
    log.write(log_level::info, doing, fmt::format("{}: done for {} accounts", doing, accounts));
}

}  // namespace bursar::persistence::mysql
