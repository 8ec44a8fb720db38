#include "events/queue_reader.hpp"

#include <fmt/format.h>

#include "persistence/store/row_pages.hpp"

namespace bursar::events {
namespace {

std::vector<codec::position> positions_in(const persistence::outbox_row& row) {
  try {
    return codec::decode_positions(row.positions);
  } catch (const codec::decode_error& cause) {
    throw codec::decode_error{
        fmt::format("row {} of event_queues can't be decoded: {}. To go on without its {} events, run "
                    "DELETE FROM event_queues WHERE id = {}",
                    row.id, cause.what(), row.events, row.id)};
  }
}

std::string event_id(const codec::row& row) {
  return row.transaction + ":" + row.account;
}

}  // namespace

queue_reader::page queue_reader::read_after(persistence::store& db, std::int64_t id,
                                            const std::unordered_set<std::string>& given) {
  page found;
  std::vector<codec::row> rows;
  {
    const persistence::unit_of_work transaction{db, persistence::isolation::latest};
    std::vector<codec::position> positions;
    // The id of the row of the queue that lists each.
    std::vector<std::int64_t> listed_in;
    auto consumers = db.ask(persistence::query::consumers{});
    const auto queued = db.read(persistence::query::events{consumer_, id, rows_to_read_});
    if (!consumers.get().contains(consumer_))
      throw error{fmt::format("consumer {} has been dropped", economy::in_quotes(consumer_))};
    for (const auto& row : queued) {
      auto more = positions_in(row);
      if (!found.ids.empty() && positions.size() + more.size() > max_events) break;
      std::ranges::move(more, std::back_inserter(positions));
      listed_in.resize(positions.size(), row.id);
      found.ids.push_back(row.id);
    }
    std::map<codec::position, codec::row> stored;
    for (auto& row : db.read(persistence::query::rows{positions}))
      stored[{row.account, row.sequence}] = std::move(row);

    struct {
      std::size_t rows = 0;
      std::size_t given = 0;
    } of_earlier_ids;
    for (std::size_t index = 0, bytes = 0; index < positions.size(); ++index) {
      if (index != 0 && listed_in[index] != listed_in[index - 1])
        of_earlier_ids = {rows.size(), found.given.size()};
      if (bytes >= persistence::scanned_page_bytes) {
        found.ids.erase(std::ranges::find(found.ids, listed_in[index]), found.ids.end());
        if (!found.ids.empty()) rows.resize(of_earlier_ids.rows);
        found.given.resize(of_earlier_ids.given);
        break;
      }
      auto row = stored.extract(positions[index]);
      if (!row) {
        log_.write(log_level::error, "relay",
                   fmt::format("row {} of account {} is missing, so it has no event; run an audit",
                               positions[index].sequence, economy::in_quotes(positions[index].account)));
      } else if (!given.empty() && given.contains(event_id(row.mapped()))) {
        found.given.push_back(event_id(row.mapped()));
      } else {
        bytes += rows.emplace_back(std::move(row.mapped())).bytes();
      }
    }
    cut_to_a_page(db, rows);
  }
  rows_to_read_ = std::min(2 * found.ids.size() + 2, max_events);
  found.events.reserve(rows.size());
  for (const auto& row : rows)
    found.events.push_back({event_id(row), economy::to_transaction(codec::decode(row))});
  return found;
}

}  // namespace bursar::events
