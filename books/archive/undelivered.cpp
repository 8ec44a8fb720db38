#include "books/archive/undelivered.hpp"

#include <fmt/format.h>

namespace bursar::books {

account_bound undelivered_events::catch_up(store& db, const std::string& first) {
  if (end_ && first >= *end_) *this = undelivered_events{max_accounts_};
  first_rows_.erase(first_rows_.begin(), first_rows_.lower_bound(first));
  read_queue(db, "", 0, first);
  for (const auto& name : db.read(query::consumers{}))
    read_to_[name] = read_queue(db, name, read_to_[name], first);
  return end_;
}

std::int64_t undelivered_events::read_queue(store& db, const std::string& consumer, std::int64_t after,
                                            const std::string& first) try {
  constexpr std::size_t page_rows = 256;
  while (true) {
    const auto page = db.read(query::events{consumer, after, page_rows});
    for (const auto& row : page) {
      after = row.id;
      for (auto& [account, sequence] : codec::decode_positions(row.positions)) {
        if (account < first || (end_ && account >= *end_)) continue;
        auto& known = first_rows_.try_emplace(std::move(account), sequence).first->second;
        known = std::min(known, sequence);
        if (first_rows_.size() > max_accounts_)
          end_ = first_rows_.extract(std::prev(first_rows_.end())).key();
      }
    }
    if (page.size() < page_rows) return after;
  }
} catch (const codec::decode_error& cause) {
  throw error{fmt::format("a row of events can't be decoded: {}; run `bursar audit`", cause.what())};
}

std::optional<economy::sequence_number> undelivered_events::first_of(const std::string& account) const {
  const auto* first = economy::find(first_rows_, account);
  return first != nullptr ? std::optional{*first} : std::nullopt;
}

}  // namespace bursar::books
